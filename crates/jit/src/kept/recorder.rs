//! Stands between the optimizer and the VM, and notes each question whose answer the code may rely on.
//!
//! An answer that something has not happened yet is left out, since code that is made from it stays right. So are
//! profiles, which are only guesses.

use std::cell::RefCell;

use classfile::MethodDescriptor;
use codec::Writer;
use hashbrown::HashSet;
use layout::ClassId;
use layout::kernel::Kernel;
use optimizer::interface::*;
use optimizer::ir::Access;

use super::questions::{self, ACCESSES, Arguments, Question, Sort};
use super::transcript::{Answer, Transcript};
use crate::environment::Compilation;
use crate::past::PastClass;

/// Fields that only say which instance this is, in the order of their making, each with its class.
const SERIAL_NUMBERS: [(&str, &str); 2] =
    [("java/lang/Enum", "ordinal"), ("java/lang/ThreadLocal", "threadLocalHashCode")];

pub(crate) struct Recorder<'a, 't, 's> {
    env: &'a Compilation<'t, 's>,
    notes: RefCell<Notes<'s>>,
}

pub(super) struct Notes<'s> {
    pub transcript: Transcript<'s>,
    /// Each with its arguments and the start of the hash after it, so that a later run stops at the first wrong answer.
    pub questions: Writer,
    pub count: u32,
    pub names: Vec<String>,
    asked: HashSet<(Question, Arguments)>,
    /// What has been read, since a field may change between two questions.
    values: Vec<(Arguments, Constant)>,
    /// String literals, and their arrays.
    literals: Vec<ObjectId>,
}

impl Notes<'_> {
    fn number(&self, sort: Sort, argument: u32) -> Option<u32> {
        match sort {
            Sort::Class | Sort::Method => self.transcript.number_of(argument.into()),
            Sort::Object => self.transcript.objects.iter().position(|it| it.0 == argument).map(|it| it as u32),
            Sort::Plain => Some(argument),
        }
    }

    fn add(&mut self, question: Question, arguments: Arguments, tell: impl FnOnce(&mut Transcript)) {
        if self.transcript.is_spoilt || !self.asked.insert((question, arguments)) {
            return;
        }
        self.questions.number(question as u8);
        for (&sort, argument) in question.sorts().iter().zip(arguments) {
            let number = self.number(sort, argument);
            self.transcript.is_spoilt |= number.is_none();
            self.questions.number(number.unwrap_or(0));
        }
        tell(&mut self.transcript);
        self.questions.array(&(self.transcript.close() as u32).to_le_bytes());
        self.count += 1;
    }
}

fn known_classes<'f>(fields: impl IntoIterator<Item = &'f FieldInfo>) -> u32 {
    fields.into_iter().zip(0..u32::BITS).map(|(field, index)| u32::from(field.class.is_some()) << index).sum()
}

impl<'a, 't, 's> Recorder<'a, 't, 's> {
    pub fn new(env: &'a Compilation<'t, 's>, root: MethodId) -> Self {
        let mut transcript = Transcript::new(env.names());
        root.tell(&mut transcript);
        let (questions, names, asked, values, literals) = Default::default();
        Self { env, notes: RefCell::new(Notes { transcript, questions, count: 0, names, asked, values, literals }) }
    }

    /// `None` if no other run may have the code.
    pub(super) fn finish(self) -> Option<Notes<'s>> {
        Some(self.notes.into_inner()).filter(|notes| !notes.transcript.is_spoilt)
    }

    fn spoil(&self) {
        self.notes.borrow_mut().transcript.is_spoilt = true;
    }

    /// A class that the code tests for. A later run need only have it.
    fn note_guess(&self, hub: ClassId) {
        if self.notes.borrow().transcript.number_of(hub.get().into()).is_none() {
            match PastClass::of(self.env.names().class(hub), hub) {
                Some(past) => _ = self.note(Question::Profiled, [past.innermost.0, past.dimensions.into(), 0], hub),
                None => self.spoil(),
            }
        }
    }

    fn note<A: Answer>(&self, question: Question, arguments: Arguments, answer: A) -> A {
        self.notes.borrow_mut().add(question, arguments, |to| answer.tell(to));
        answer
    }

    fn note_if_any<A: Answer>(&self, question: Question, arguments: Arguments, answer: Option<A>) -> Option<A> {
        answer.map(|answer| self.note(question, arguments, answer))
    }

    /// A question about a method's bytecode makes sense only once that is known to be the same.
    fn in_code(&self, method: MethodId) -> u32 {
        if !self.notes.borrow().asked.contains(&(Question::Method, [method.0, 0, 0])) {
            self.method(method);
        }
        method.0
    }

    /// Likewise for an object and its class.
    fn in_object(&self, object: ObjectId) -> u32 {
        self.class(self.class_of(object));
        object.0
    }

    fn name(&self, name: &str) -> u32 {
        let names = &mut self.notes.borrow_mut().names;
        let index = names.iter().position(|known| known == name).unwrap_or(names.len());
        names.extend((index == names.len()).then(|| name.to_owned()));
        index as u32
    }

    /// The cache holds none of a program's data, so code that has some built in is not kept. Flags and lengths are
    /// allowed, as are what class files say and what the JDK has worked out for itself.
    fn may_keep(&self, object: ObjectId, offset: u32, value: Constant) -> bool {
        let is_literal = self.notes.borrow().literals.contains(&object);
        match value {
            Constant::Object(part) if is_literal => self.notes.borrow_mut().literals.push(part),
            Constant::Object(_) | Constant::Null | Constant::Int(-1..=1) | Constant::Long(-1..=1) => {}
            _ if is_literal => {}
            _ => {
                let (hub, names) = (self.env.class_of(object), self.env.names());
                let class = names.class(hub);
                let is_serial_number = |&(holder, name): &(&str, &str)| {
                    let field = self.env.field_named(hub, name);
                    field.is_some_and(|it| it.slot.offset == offset && names.class(it.holder).is_boot_class(holder))
                };
                return match self.env.mirrored_class(object) {
                    Some(mirrored) => offset < class.layout.size() || names.class(mirrored).loader().is_boot(),
                    None if class.is_array() => offset == layout::array::LENGTH_OFFSET,
                    None if class.extends_boot_class("java/lang/invoke/BoundMethodHandle") => false,
                    None if class.package() == "java/lang/invoke" && !class.is_hidden => true,
                    None => SERIAL_NUMBERS.iter().any(is_serial_number),
                };
            }
        }
        true
    }
}

/// A question that is added to the trait must be noted here, or must spoil the notes.
#[deny(clippy::missing_trait_methods)]
impl Environment for Recorder<'_, '_, '_> {
    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let info = self.env.method(method);
        // It may be linked between two questions.
        let arguments = [method.0, u32::from(info.code.is_none() && self.env.body(method).has_code()), 0];
        self.notes
            .borrow_mut()
            .add(Question::Method, arguments, |to| questions::tell_method(self.env, method, &info, to));
        info
    }

    fn signature_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let arguments = [method.0, parameter.map_or(0, |index| index as u32 + 1), 0];
        self.note_if_any(Question::SignatureClass, arguments, self.env.signature_class(method, parameter))
    }

    fn linker(&self, method: MethodId) -> Option<Linker> {
        self.env.linker(method).inspect(|linker| {
            if let Linker::Native { .. } = linker {
                self.spoil()
            }
        })
    }

    fn linker_offsets(&self) -> LinkerOffsets {
        self.note(Question::LinkerOffsets, [0; 3], self.env.linker_offsets())
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let info = self.env.class(class);
        self.note(Question::Class, [class.get(), questions::progress(&info), 0], info)
    }

    fn boot_class(&self, name: &str) -> Option<ClassId> {
        self.env.boot_class(name).map(|class| self.note(Question::BootClass, [self.name(name), 0, 0], class))
    }

    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        self.note(Question::IsSubtype, [class.get(), of.get(), 0], self.env.is_subtype(class, of))
    }

    fn array_of(&self, element: ClassId) -> Option<ClassId> {
        self.note_if_any(Question::ArrayOf, [element.get(), 0, 0], self.env.array_of(element))
    }

    fn least_adaptive_length(&self, array: ClassId) -> Option<u32> {
        self.env.least_adaptive_length(array).inspect(|_| self.spoil())
    }

    fn packed_storage(&self, element: ClassId) -> Option<ClassId> {
        self.env.packed_storage(element).inspect(|_| self.spoil())
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.note(Question::Mirror, [class.get(), 0, 0], self.env.mirror(class))
    }

    fn field_at(&self, class: ClassId, offset: u32) -> Option<FieldInfo> {
        let field = self.env.field_at(class, offset);
        self.note(Question::FieldAt, [class.get(), offset, known_classes(&field)], field)
    }

    fn field_named(&self, class: ClassId, name: &str) -> Option<FieldInfo> {
        let field = self.env.field_named(class, name);
        self.note(Question::FieldNamed, [class.get(), self.name(name), known_classes(&field)], field)
    }

    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo> {
        let mut fields = self.env.instance_fields(class);
        // The question has no bit for these.
        fields.iter_mut().skip(u32::BITS as usize).for_each(|field| field.class = None);
        self.note(Question::InstanceFields, [class.get(), known_classes(&fields), 0], fields)
    }

    fn value_leaves(&self, class: ClassId) -> &[layout::FieldSlot] {
        self.note(Question::ValueLeaves, [class.get(), 0, 0], self.env.value_leaves(class))
    }

    fn constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        let constant = self.note_if_any(
            Question::Constant,
            [self.in_code(method), index.into(), 0],
            self.env.constant(method, index),
        )?;
        match (self.env.body(method).version().pool().get(index), constant) {
            (classfile::Constant::String { .. }, Constant::Object(string)) => {
                self.notes.borrow_mut().literals.push(string)
            }
            (classfile::Constant::Dynamic { .. }, Constant::Object(_) | Constant::Null) => {}
            // The program has computed that number.
            (classfile::Constant::Dynamic { .. }, _) => self.spoil(),
            _ => {}
        }
        Some(constant)
    }

    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.note_if_any(Question::ClassAt, [self.in_code(method), index.into(), 0], self.env.class_at(method, index))
    }

    fn field_site(&self, method: MethodId, bci: u32) -> Option<FieldInfo> {
        let field = self.env.field_site(method, bci);
        self.note_if_any(Question::FieldSite, [self.in_code(method), bci, known_classes(&field)], field)
    }

    fn call_descriptor(&self, method: MethodId, bci: u32) -> MethodDescriptor<'_> {
        self.in_code(method);
        self.env.call_descriptor(method, bci)
    }

    fn call_site(&self, method: MethodId, bci: u32) -> Option<CallSite> {
        self.note_if_any(Question::CallSite, [self.in_code(method), bci, 0], self.env.call_site(method, bci))
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.note_if_any(Question::Select, [receiver.get(), method.0, 0], self.env.select(receiver, method))
    }

    fn assume_unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.note_if_any(
            Question::UniqueTarget,
            [receiver.get(), method.0, 0],
            self.env.assume_unique_target(receiver, method),
        )
    }

    fn assume_unique_class(&self, class: ClassId) -> Option<ClassId> {
        self.note_if_any(Question::UniqueClass, [class.get(), 0, 0], self.env.assume_unique_class(class))
    }

    fn assume_no_finalizer(&self, class: ClassId) -> bool {
        self.env.assume_no_finalizer(class) && self.note(Question::NoFinalizer, [class.get(), 0, 0], true)
    }

    fn assume_writers(&self, class: ClassId) -> Writers {
        self.spoil();
        self.env.assume_writers(class)
    }

    fn assume_mask_key(&self, class: ClassId) -> u128 {
        self.spoil();
        self.env.assume_mask_key(class)
    }

    fn assume_call_site_target(&self, object: ObjectId, offset: u32) -> Option<ObjectId> {
        self.note_if_any(
            Question::CallSiteTarget,
            [object.0, offset, 0],
            self.env.assume_call_site_target(object, offset),
        )
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.note(Question::ClassOf, [object.0, 0, 0], self.env.class_of(object))
    }

    fn read(&self, object: ObjectId, offset: u32, access: Access) -> Constant {
        // An identity hash differs in each run. Code that is told of none yet loads it.
        if offset == layout::header::STATUS_OFFSET {
            return Constant::Int(0);
        }
        let value = self.env.read(object, offset, access);
        let access = ACCESSES.iter().position(|&known| known == access).unwrap_or(ACCESSES.len());
        let arguments = [self.in_object(object), offset, access as u32];
        // A mirror's size depends on its class.
        self.mirrored_class(object);
        let earlier = self.notes.borrow().values.iter().find(|read| read.0 == arguments).map(|read| read.1);
        if earlier.is_some_and(|earlier| earlier != value) || !self.may_keep(object, offset, value) {
            self.spoil();
        }
        self.notes.borrow_mut().values.extend(earlier.is_none().then_some((arguments, value)));
        self.note(Question::Read, arguments, value)
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.note(Question::MirroredClass, [object.0, 0, 0], self.env.mirrored_class(object))
    }

    fn linker_target(&self, linker: MethodId, object: ObjectId) -> Option<(MethodId, Dispatch)> {
        self.note_if_any(
            Question::LinkerTarget,
            [linker.0, self.in_object(object), 0],
            self.env.linker_target(linker, object),
        )
    }

    fn locate(&self, object: ObjectId) -> ObjectLocation {
        self.note(Question::Locate, [object.0, 0, 0], self.env.locate(object))
    }

    fn invocations(&self, method: MethodId) -> u64 {
        self.env.invocations(method)
    }

    fn branch_profile(&self, method: MethodId, bci: u32) -> Option<(u32, u32)> {
        self.env.branch_profile(method, bci)
    }

    fn switch_profile(&self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.env.switch_profile(method, bci)
    }

    fn type_profile(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let profile = self.env.type_profile(method, bci)?;
        profile.classes.iter().for_each(|&(hub, _)| self.note_guess(hub));
        Some(profile)
    }

    fn caller_profile(&self, place: u64) -> CallerProfile {
        let profile = self.env.caller_profile(place);
        if let CallerProfile::Sampled(sampled) = &profile {
            sampled.classes.iter().for_each(|&(hub, _)| self.note_guess(hub));
        }
        profile
    }

    fn few_subclasses(&self, class: ClassId, most: usize) -> Vec<ClassId> {
        let classes = self.env.few_subclasses(class, most);
        classes.iter().for_each(|&class| self.note_guess(class));
        classes
    }

    fn species_profiles(&self, method: MethodId, bci: u32) -> Vec<(usize, TypeProfile)> {
        let profiles = self.env.species_profiles(method, bci);
        if !profiles.is_empty() {
            self.spoil();
        }
        profiles
    }

    fn exception_seen(&self, method: MethodId, bci: u32) -> bool {
        self.env.exception_seen(method, bci)
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        self.env.has_failed(speculation)
    }

    fn request_lending(&self, method: MethodId, lending: &Lending, is_virtual: bool) -> u32 {
        self.spoil();
        self.env.request_lending(method, lending, is_virtual)
    }

    fn lending(&self, key: u32) -> Lending {
        self.spoil();
        self.env.lending(key)
    }

    fn example(&self) -> Option<&optimizer::example::Example> {
        self.env.example().inspect(|_| self.spoil())
    }

    fn observer(&self) -> Option<&dyn optimizer::remarks::Observer> {
        self.env.observer().inspect(|_| self.spoil())
    }

    fn allows_intrinsic(&self, method: MethodId) -> bool {
        self.env.allows_intrinsic(method) && self.note(Question::AllowsIntrinsic, [self.in_code(method), 0, 0], true)
    }

    fn reports_exceptions(&self) -> bool {
        self.env.reports_exceptions()
    }

    fn new_counter(&self) -> u64 {
        self.spoil();
        self.env.new_counter()
    }

    // These two follow from the build and from what `surroundings` covers.
    fn leaf(&self, leaf: Leaf) -> u64 {
        self.env.leaf(leaf)
    }

    fn kernel(&self, kernel: Kernel) -> Option<u64> {
        self.env.kernel(kernel)
    }
}
