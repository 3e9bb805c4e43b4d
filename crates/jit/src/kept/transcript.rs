//! The answers that one compilation has got, in a form that does not depend on addresses.
//!
//! Classes, methods and objects are numbered in the order in which answers name them. So two runs have the same
//! transcript exactly if they get the same facts about things that are the same in the same places.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;
use layout::ClassId;
use model::Class;
use optimizer::interface::*;

use crate::observation::Names;

pub(super) struct Transcript<'a> {
    names: Names<'a>,
    /// Of hubs, cells and pinned objects.
    pub addresses: Vec<u64>,
    address_numbers: HashMap<u64, u32>,
    pub objects: Vec<ObjectId>,
    /// The answer at hand.
    pending: Bytes,
    /// Of all answers before it.
    hash: u64,
    /// An answer has had something that another run could not compare.
    pub is_spoilt: bool,
}

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

impl<'a> Transcript<'a> {
    pub fn new(names: Names<'a>) -> Self {
        let (addresses, address_numbers, objects, pending) = Default::default();
        Self { names, addresses, address_numbers, objects, pending, hash: 0, is_spoilt: false }
    }

    pub fn fact(&mut self, fact: impl Hash) {
        fact.hash(&mut self.pending);
    }

    /// Ends an answer, and gives the hash of all so far.
    pub fn close(&mut self) -> u64 {
        self.fact(self.hash);
        self.hash = self.pending.finish();
        self.pending.0.clear();
        self.hash
    }

    pub fn number_of(&self, address: u64) -> Option<u32> {
        self.address_numbers.get(&address).copied()
    }

    /// Says whether it is new.
    fn address(&mut self, address: u64) -> bool {
        let next = self.addresses.len() as u32;
        let number = *self.address_numbers.entry(address).or_insert(next);
        self.addresses.extend((number == next).then_some(address));
        self.fact(number);
        number == next
    }

    pub fn file(&mut self, digest: Option<&model::Digest>) {
        self.is_spoilt |= digest.is_none();
        self.fact(digest);
    }

    fn identify(&mut self, class: &Class) {
        let innermost = class.innermost();
        self.fact((class.dimensions() as u8, innermost.loader().is_boot(), innermost.is_hidden));
        if innermost.is_primitive() {
            self.fact(innermost.name().0);
        } else {
            self.file(innermost.first_version().digest.get());
        }
    }
}

/// What a question may give. The impls take their structs apart, so that a new field cannot be overlooked.
pub(super) trait Answer {
    fn tell(&self, to: &mut Transcript);
}

impl<T: Answer> Answer for Option<T> {
    fn tell(&self, to: &mut Transcript) {
        to.fact(self.is_some());
        self.as_ref().inspect(|answer| answer.tell(to));
    }
}

impl<T: Answer> Answer for Vec<T> {
    fn tell(&self, to: &mut Transcript) {
        to.fact(self.len());
        self.iter().for_each(|answer| answer.tell(to));
    }
}

impl Answer for bool {
    fn tell(&self, to: &mut Transcript) {
        to.fact(self);
    }
}

impl Answer for ClassId {
    fn tell(&self, to: &mut Transcript) {
        if to.address(self.get().into()) {
            let class = to.names.class(*self);
            to.is_spoilt |= class.id() != *self;
            to.identify(class);
        }
    }
}

impl Answer for MethodId {
    fn tell(&self, to: &mut Transcript) {
        if to.address(self.0.into()) {
            let method = to.names.method(*self);
            to.fact((method.index, method.failure.is_some()));
            method.class().id().tell(to);
        }
    }
}

impl Answer for ObjectId {
    fn tell(&self, to: &mut Transcript) {
        let number = to.objects.iter().position(|known| known == self);
        to.objects.extend(number.is_none().then_some(*self));
        to.fact(number);
    }
}

impl Answer for ObjectLocation {
    fn tell(&self, to: &mut Transcript) {
        let (is_root, address) = match *self {
            Self::Root(cell) => (true, cell.into()),
            Self::Fixed(address) => (false, address),
        };
        to.fact(is_root);
        to.address(address);
    }
}

impl Answer for Constant {
    fn tell(&self, to: &mut Transcript) {
        to.fact(std::mem::discriminant(self));
        match *self {
            Self::Int(number) => to.fact(number),
            Self::Long(number) => to.fact(number),
            Self::Float(number) => to.fact(number.to_bits()),
            Self::Double(number) => to.fact(number.to_bits()),
            Self::Null => {}
            Self::Object(object) => object.tell(to),
        }
    }
}

impl Answer for MethodInfo<'_> {
    fn tell(&self, to: &mut Transcript) {
        // The file has the name and the descriptor, and the last two only guide inlining.
        let Self { holder, access, annotations, code, name: _, descriptor: _, never_inline: _, optimized_size: _ } =
            self;
        holder.tell(to);
        to.fact((access.bits(), annotations.bits(), code.is_some()));
    }
}

impl Answer for ClassInfo<'_> {
    fn tell(&self, to: &mut Transcript) {
        // The question says how far the initialization must have come.
        let Self {
            type_id,
            superclass,
            access,
            flags,
            check_offset,
            instance_size,
            element,
            is_reference,
            is_sealed,
            flat,
            align_16,
            vector,
            name: _,
            initialization: _,
        } = self;
        type_id.tell(to);
        superclass.tell(to);
        to.is_spoilt |= flat.is_some();
        to.fact((access.bits(), flags, check_offset, instance_size, is_reference, align_16, vector, element.is_some()));
        to.fact(is_sealed);
        if let Some(ElementInfo { storage, class, shift }) = element {
            to.fact((storage, shift));
            class.tell(to);
        }
    }
}

impl Answer for FieldInfo {
    fn tell(&self, to: &mut Transcript) {
        let Self { holder, slot, class, is_final, is_trusted, stable_depth, id: _ } = self;
        // Code names only such a field by its id.
        to.is_spoilt |= slot.is_special();
        holder.tell(to);
        class.tell(to);
        to.fact((slot, is_final, is_trusted, stable_depth));
    }
}

impl Answer for &[layout::FieldSlot] {
    fn tell(&self, to: &mut Transcript) {
        to.is_spoilt |= self.iter().any(|slot| slot.is_special());
        to.fact(self);
    }
}

impl Answer for (MethodId, Dispatch) {
    fn tell(&self, to: &mut Transcript) {
        self.0.tell(to);
        to.fact(match self.1 {
            Dispatch::Direct => (0, 0),
            Dispatch::Virtual(index) => (1, index),
            Dispatch::Interface(index) => (2, index),
        });
    }
}

impl Answer for CallSite {
    fn tell(&self, to: &mut Transcript) {
        let Self { method, dispatch, appendix, receiver_check } = *self;
        (method, dispatch).tell(to);
        appendix.tell(to);
        receiver_check.tell(to);
    }
}

impl Answer for LinkerOffsets {
    fn tell(&self, to: &mut Transcript) {
        let Self { form, entry, target, index, class } = self;
        to.fact((form, entry, target, index, class));
    }
}
