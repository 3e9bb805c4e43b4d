//! Answers the baseline compiler from what is already loaded and resolved.

use classfile::Constant;
use classfile::bytecode::{Element, Insn, InvokeKind};
use codegen::baseline::{Call, Dispatch, Environment, KnownField};
use layout::ClassId;
use smallvec::SmallVec;

use super::BaselineCode;
use super::linkage::{self, Polymorphic};
use crate::{Class, Method, resolve};

pub(super) struct MethodEnvironment {
    method: &'static Method,
    /// The compilation whose profile this one shares.
    earlier: Option<&'static BaselineCode>,
    records: SmallVec<[(u32, u32); 32]>,
    /// The target of the call that was last asked about.
    last_call: Option<resolve::Call>,
    /// A cell or record got the address zero, so the code must be thrown away.
    is_out_of_room: bool,
}

impl MethodEnvironment {
    pub fn new(method: &'static Method, earlier: Option<&'static BaselineCode>) -> Self {
        Self { method, earlier, records: SmallVec::new(), last_call: None, is_out_of_room: false }
    }

    pub fn into_records(mut self) -> Option<Box<[(u32, u32)]>> {
        self.records.sort_unstable_by_key(|record| record.0);
        (!self.is_out_of_room).then(|| self.records.as_slice().into())
    }

    fn allocate(&mut self, bytes: u32) -> u32 {
        let address = self.method.class.arena.allocate(bytes as usize);
        self.is_out_of_room |= address.is_err();
        address.unwrap_or(0) as u32
    }

    fn class(&self, index: u16) -> Option<&'static Class> {
        resolve::peek_class(self.method.class, index)
    }
}

impl Environment for MethodEnvironment {
    fn new_cell(&mut self) -> u32 {
        self.allocate(8)
    }

    fn record(&mut self, bci: u32, bytes: u32) -> u32 {
        self.earlier.and_then(|earlier| earlier.record_at(bci)).unwrap_or_else(|| {
            let record = self.allocate(bytes);
            self.records.push((bci, record));
            record
        })
    }

    fn boolean_array(&mut self) -> ClassId {
        linkage::primitive_array(Element::Boolean).id()
    }

    fn resolved(&mut self, insn: &Insn) -> Option<u64> {
        let from = self.method.class;
        let new_object = match *insn {
            Insn::Ldc(index) => {
                return match from.file.pool.get(index) {
                    Constant::String { .. } => resolve::peek_string(from, index).map(|root| root.address() as u64),
                    Constant::Class { .. } => self.class(index).map(linkage::mirror_word),
                    _ => None,
                };
            }
            Insn::New(index) => {
                self.class(index).filter(|class| class.is_instantiable() && linkage::is_ready(self.method, class))?
            }
            Insn::NewArray(element) => linkage::primitive_array(element),
            Insn::NewReferenceArray(index) => self.class(index)?.known_array_class()?,
            Insn::NewMultiArray(index, _) => self.class(index)?,
            _ => return None,
        };
        Some(linkage::new_object_id(new_object))
    }

    fn link(&mut self, insn: &Insn, record: u32) -> bool {
        if self.is_out_of_room {
            return true;
        }
        // SAFETY: the compiler passes a type record that `record` allocated.
        let record = unsafe { linkage::type_record(record) };
        match *insn {
            Insn::CheckCast(index) | Insn::InstanceOf(index) => {
                self.class(index).map(|class| linkage::link_cast(record, class)).is_some()
            }
            _ => self.last_call.map(|call| linkage::link_dispatch(record, &call)).is_some(),
        }
    }

    fn field(&mut self, insn: &Insn) -> Option<KnownField> {
        let (index, access) = linkage::field_access(insn)?;
        linkage::known_field(self.method, resolve::peek_field_for(self.method, index, access)?)
    }

    fn observed_arguments(&mut self, insn: &Insn) -> Option<codegen::baseline::records::ObservedArguments> {
        crate::vectors::profile::observed_arguments(self.method.class, insn)
    }

    fn call(&mut self, insn: &Insn) -> Call {
        self.last_call = None;
        let Insn::Invoke(kind, index) = *insn else { return Call::Linked };
        match linkage::polymorphic(self.method.class, index) {
            Some(Polymorphic::Linked) => return Call::Linked,
            Some(Polymorphic::Native) => return Call::Dispatch(Dispatch::ToStatic),
            Some(Polymorphic::Expanded(dispatch)) => return Call::Dispatch(dispatch),
            None => {}
        }
        self.last_call = resolve::peek_call(self.method.class, index, kind);
        let is_dispatched = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        match self.last_call {
            Some(call) if call.receiver_check.is_some() => Call::Dispatch(Dispatch::Any),
            Some(call) => match call.dispatch {
                crate::Dispatch::Direct
                    if kind == InvokeKind::Static && !linkage::is_ready(self.method, call.method.class) =>
                {
                    Call::Direct(None)
                }
                crate::Dispatch::Direct => Call::Direct(Some(call.method.cell_address())),
                crate::Dispatch::Virtual(_) => Call::Dispatch(Dispatch::Virtual),
                crate::Dispatch::Interface(_) => Call::Dispatch(Dispatch::Any),
            },
            None if is_dispatched || (kind == InvokeKind::Special && self.method.class.is_interface()) => {
                Call::Dispatch(Dispatch::Any)
            }
            None => Call::Direct(None),
        }
    }
}
