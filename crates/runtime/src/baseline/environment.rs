//! Answers the baseline compiler from what is already loaded and resolved.

use classfile::Constant;
use classfile::bytecode::{Element, Insn, InvokeKind};
use codegen::baseline::{Call, Dispatch, Environment, KnownField};
use layout::{ClassId, LowId};
use model::{Baseline, Class, MethodBody, resolve};
use smallvec::SmallVec;

use crate::baseline::links;
use crate::baseline::links::Polymorphic;

pub(super) struct MethodEnvironment<'a> {
    body: &'a MethodBody,
    /// The compilation whose profile this one shares.
    earlier: Option<&'a Baseline>,
    records: SmallVec<[(u32, LowId); 32]>,
    /// The target of the call that was last asked about.
    last_call: Option<resolve::Call<'a>>,
    /// A cell or record got the address zero, so the code must be thrown away.
    is_out_of_room: bool,
}

impl<'a> MethodEnvironment<'a> {
    pub fn new(body: &'a MethodBody, earlier: Option<&'a Baseline>) -> Self {
        Self { body, earlier, records: SmallVec::new(), last_call: None, is_out_of_room: false }
    }

    pub fn into_records(mut self) -> Option<Box<[(u32, LowId)]>> {
        self.records.sort_unstable_by_key(|record| record.0);
        (!self.is_out_of_room).then(|| self.records.as_slice().into())
    }

    fn allocate(&mut self, bytes: u32) -> LowId {
        let address = self.body.version().arena().allocate(bytes as usize);
        self.is_out_of_room |= address.is_err();
        address.map_or(LowId(0), LowId::at)
    }

    fn class(&self, index: u16) -> Option<&'a Class> {
        resolve::peek_class(self.body.version(), index)
    }
}

impl Environment for MethodEnvironment<'_> {
    fn inspects_locks(&self) -> bool {
        crate::vm().options.diagnose_value_based_locks != 0
    }

    fn new_cell(&mut self) -> u32 {
        self.allocate(8).0
    }

    fn record(&mut self, bci: u32, bytes: u32) -> u32 {
        let record = self.earlier.and_then(|earlier| earlier.record_at(bci)).unwrap_or_else(|| {
            let record = self.allocate(bytes);
            self.records.push((bci, record));
            record
        });
        record.0
    }

    fn boolean_array(&mut self) -> ClassId {
        links::primitive_array(Element::Boolean).id()
    }

    fn resolved(&mut self, insn: &Insn) -> Option<u64> {
        let from = self.body.version();
        let new_object = match *insn {
            Insn::Ldc(index) => {
                return match from.pool().get(index) {
                    Constant::String { .. } => resolve::peek_string(from, index).map(|cell| LowId::of(cell).0.into()),
                    Constant::Class { .. } => self.class(index).map(links::mirror_word),
                    _ => None,
                };
            }
            Insn::New(index) => self
                .class(index)
                .filter(|class| class.is_instantiable() && links::is_ready(self.body.method(), class))?,
            Insn::NewArray(element) => links::primitive_array(element),
            Insn::NewReferenceArray(index) => self.class(index)?.known_array_class()?,
            Insn::NewMultiArray(index, _) => self.class(index)?,
            _ => return None,
        };
        Some(links::new_object_id(new_object))
    }

    fn link(&mut self, insn: &Insn, record: u32) -> bool {
        if self.is_out_of_room {
            return true;
        }
        // SAFETY: the compiler passes a type record that `record` allocated.
        let record = unsafe { links::type_record(LowId(record)) };
        match *insn {
            Insn::CheckCast(index) | Insn::InstanceOf(index) => {
                self.class(index).map(|class| links::link_cast(record, class)).is_some()
            }
            _ => self.last_call.map(|call| links::link_dispatch(record, &call)).is_some(),
        }
    }

    fn field(&mut self, insn: &Insn) -> Option<KnownField> {
        let (index, access) = resolve::FieldAccess::of(insn)?;
        links::known_field(self.body.method(), resolve::peek_field_for(self.body, index, access)?)
    }

    fn observed_arguments(&mut self, insn: &Insn) -> Option<codegen::baseline::records::ObservedArguments> {
        model::vectors::observed_arguments(self.body.version(), insn)
    }

    fn call(&mut self, insn: &Insn) -> Call {
        self.last_call = None;
        let Insn::Invoke(kind, index) = *insn else { return Call::Linked };
        match links::polymorphic(self.body.version(), index) {
            Some(Polymorphic::Linked) => return Call::Linked,
            Some(Polymorphic::Native) => return Call::Dispatch(Dispatch::ToStatic),
            Some(Polymorphic::Expanded(dispatch)) => return Call::Dispatch(dispatch),
            None => {}
        }
        self.last_call = resolve::peek_call(self.body.version(), index, kind);
        let is_dispatched = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        match self.last_call {
            Some(call) if call.receiver_check.is_some() => Call::Dispatch(Dispatch::Any),
            Some(call) => match call.dispatch {
                model::Dispatch::Direct
                    if kind == InvokeKind::Static && !links::is_ready(self.body.method(), call.method.class()) =>
                {
                    Call::Direct(None)
                }
                model::Dispatch::Direct => Call::Direct(Some(call.method.id().0)),
                model::Dispatch::Virtual(_) => Call::Dispatch(Dispatch::Virtual),
                model::Dispatch::Interface(_) => Call::Dispatch(Dispatch::Any),
            },
            None if is_dispatched || (kind == InvokeKind::Special && self.body.class().is_interface()) => {
                Call::Dispatch(Dispatch::Any)
            }
            None => Call::Direct(None),
        }
    }
}
