//! Frame states: all that deoptimization needs to rebuild baseline frames.

use super::encoding::Addresses;
use layout::{ClassId, Primitive, Storage};

use super::encoding::{Reader, fold_sign, fold_slot, put, unfold_sign};
use crate::abi::SLOT_SIZE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    /// From the compiled method itself to the innermost inlined one.
    pub frames: Vec<Frame>,
    /// Objects that were never allocated. They may refer to each other, in cycles too.
    pub objects: Vec<VirtualObject>,
}

/// A place in a method's bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The address of the method's cell.
    pub method: u32,
    pub bci: u32,
    /// The instruction at `bci` is a call in progress, and its arguments have left the operand stack.
    /// Otherwise that instruction has not begun.
    pub in_call: bool,
}

/// Locals and operands are in bytecode slots: a `long` or `double` is followed by a dead one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub scope: Scope,
    /// Oldest first.
    pub locks: Vec<Lock>,
    pub locals: Vec<Value>,
    /// Bottom first.
    pub stack: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    pub object: Value,
    /// The code never took the lock, so deoptimization must.
    pub elided: bool,
}

/// How to read a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An `int` or `float`, in the slot's low four bytes.
    Bits32,
    Bits64,
    Reference,
    /// The lanes of a vector, from the slot's offset upwards.
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Dead,
    /// A primitive constant.
    Bits(i64),
    Null,
    /// The object in the root cell at this address.
    Root(u32),
    /// The object at this address, which never moves.
    Pinned(u64),
    /// What lies at this offset from the frame pointer.
    Slot(i32, Kind),
    /// An index into `FrameState::objects`.
    Virtual(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualObject {
    pub class: ClassId,
    /// Present for an array.
    pub length: Option<u32>,
    /// An `int`, if the object may stand for null: it does so when that is zero.
    pub present: Option<Value>,
    /// For a box: if its number has a place here, the object is the one in that place.
    pub cache: Option<BoxCache>,
    /// Fields and elements that are not listed are zero.
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// From the start of the object.
    pub offset: u32,
    pub storage: Storage,
    /// More than one only if the value is a vector: it fills this many adjacent fields or elements.
    pub lanes: u8,
    pub value: Value,
}

/// Element `i` of `array` is the box for `low + i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxCache {
    pub array: Value,
    pub low: i64,
}

const TAG_BITS: u32 = 3;
const KINDS: [Kind; 4] = [Kind::Bits32, Kind::Bits64, Kind::Reference, Kind::Vector];

impl Value {
    #[inline]
    pub(super) fn write(self, bytes: &mut Vec<u8>, addresses: &mut Addresses) {
        let mut tagged = |tag: u64, payload: u64| put(bytes, payload << TAG_BITS | tag);
        match self {
            Value::Slot(offset, kind) => tagged(kind as u64, fold_slot(offset)),
            Value::Virtual(index) => tagged(4, index.into()),
            Value::Root(cell) => tagged(5, addresses.number(cell).into()),
            Value::Bits(bits) if i32::try_from(bits).is_ok() => tagged(6, fold_sign(bits)),
            Value::Dead => tagged(7, 0),
            Value::Null => tagged(7, 1),
            Value::Bits(bits) => {
                tagged(7, 2);
                put(bytes, fold_sign(bits));
            }
            Value::Pinned(address) => {
                tagged(7, 3);
                put(bytes, addresses.number(address));
            }
        }
    }

    fn read(reader: &mut Reader) -> Value {
        let word = reader.u64();
        match (word as usize & ((1 << TAG_BITS) - 1), word >> TAG_BITS) {
            (kind @ 0..4, slot) => Value::Slot(unfold_sign(slot) as i32 * SLOT_SIZE, KINDS[kind]),
            (4, index) => Value::Virtual(index as u32),
            (5, cell) => Value::Root(reader.address_numbered(cell) as u32),
            (6, bits) => Value::Bits(unfold_sign(bits)),
            (_, 0) => Value::Dead,
            (_, 1) => Value::Null,
            (_, 2) => Value::Bits(unfold_sign(reader.u64())),
            _ => {
                let number = reader.u64();
                Value::Pinned(reader.address_numbered(number))
            }
        }
    }
}

impl Scope {
    pub(super) fn write(self, bytes: &mut Vec<u8>, addresses: &mut Addresses) {
        put(bytes, addresses.number(self.method));
        put(bytes, self.bci << 1 | u32::from(self.in_call));
    }

    pub(super) fn read(reader: &mut Reader) -> Scope {
        let (method, place) = (reader.low_address(), reader.u32());
        Scope { method, bci: place >> 1, in_call: place & 1 != 0 }
    }
}

impl Frame {
    pub(super) fn write_values(
        locks: &[Lock],
        locals: &[Value],
        stack: &[Value],
        bytes: &mut Vec<u8>,
        addresses: &mut Addresses,
    ) {
        put(bytes, locks.len() as u64);
        for lock in locks {
            lock.object.write(bytes, addresses);
            put(bytes, lock.elided);
        }
        for values in [locals, stack] {
            put(bytes, values.len() as u64);
            values.iter().for_each(|value| value.write(bytes, addresses));
        }
    }

    pub(super) fn read(scope: Scope, reader: &mut Reader) -> Frame {
        let locks = reader.list(|reader| Lock { object: Value::read(reader), elided: reader.u32() != 0 });
        Frame { scope, locks, locals: reader.list(Value::read), stack: reader.list(Value::read) }
    }
}

impl VirtualObject {
    pub(super) fn write(&self, bytes: &mut Vec<u8>, addresses: &mut Addresses) {
        put(bytes, addresses.number(self.class.get()));
        put(bytes, self.length.map_or(0, |length| length + 1));
        self.present.unwrap_or(Value::Dead).write(bytes, addresses);
        self.cache.map_or(Value::Dead, |cache| cache.array).write(bytes, addresses);
        if let Some(cache) = self.cache {
            put(bytes, fold_sign(cache.low));
        }
        put(bytes, self.fields.len() as u64);
        for field in &self.fields {
            let storage = match field.storage {
                Storage::Flat(_) => unreachable!("a flat value is described by its parts"),
                Storage::Primitive(primitive) => primitive as u32,
                Storage::Reference => Primitive::ALL.len() as u32,
            };
            put(bytes, field.offset);
            put(bytes, u32::from(field.lanes) << 4 | storage);
            field.value.write(bytes, addresses);
        }
    }

    pub(super) fn read(reader: &mut Reader) -> VirtualObject {
        let class = ClassId::new(reader.low_address()).expect("a class id was written");
        let length = reader.u32().checked_sub(1);
        let mut optional = || match Value::read(reader) {
            Value::Dead => None,
            value => Some(value),
        };
        let (present, array) = (optional(), optional());
        let cache = array.map(|array| BoxCache { array, low: unfold_sign(reader.u64()) });
        let fields = reader.list(|reader| {
            let (offset, shape) = (reader.u32(), reader.u32());
            let storage =
                Primitive::ALL.get(shape as usize & 15).map_or(Storage::Reference, |&p| Storage::Primitive(p));
            Field { offset, storage, lanes: (shape >> 4) as u8, value: Value::read(reader) }
        });
        VirtualObject { class, length, present, cache, fields }
    }
}
