//! Writes classes and objects.
//!
//! An object's id is its address. The format knows nothing that lies in place, so a flat value appears as an instance
//! of its class and a vector's lanes as an array, each under an id that is made up.

use runtime::values;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use layout::{FieldSlot, Primitive, ShapeKind, Storage};
use model::{Class, Field, field_offset, loaded_class};
use runtime::values::DetachedValue;
use runtime::{Mirrored, Ref, Thread};

use super::records::{ID_BYTES, Id, Item, MAX_ITEM_BYTES, Record, Records};

const CLASS: &str = "java/lang/Class";
/// Every object names the stack that allocated it. This one is empty.
pub(super) const NO_TRACE: u32 = 1;
/// Above every address.
const FIRST_MADE_UP_ID: Id = 1 << 48;
const OBJECT_TYPE: u8 = 2;

pub(super) struct Dump<'a, 't> {
    pub t: &'t Thread<'t>,
    pub records: Records<'a>,
    pub shortened_arrays: usize,
    next_id: Id,
    serial_numbers: HashMap<&'t Class, u32>,
    written_classes: HashSet<&'t Class>,
    instance_fields: HashMap<&'t Class, Rc<[FieldSlot]>>,
}

/// What a field holds in place. It is written after the field's holder.
enum Part<'t> {
    Value(DetachedValue<'t>),
    Lanes(Primitive, Vec<u8>),
}

pub(super) fn id_of(object: Ref) -> Id {
    object.address().get() as Id
}

fn id_or_null(object: Option<Ref>) -> Id {
    object.map_or(0, id_of)
}

fn type_code(primitive: Primitive) -> u8 {
    use Primitive::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    let order = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
    4 + order.iter().position(|&other| other == primitive).unwrap_or_default() as u8
}

/// The type's code, and the size of a value.
fn type_of(slot: &FieldSlot) -> (u8, usize) {
    match slot.storage {
        Storage::Primitive(primitive) if slot.lanes == 1 => (type_code(primitive), primitive.size() as usize),
        _ => (OBJECT_TYPE, ID_BYTES),
    }
}

fn own_fields(class: &Class, are_static: bool) -> impl Iterator<Item = &Field> {
    class.fields().iter().filter(move |field| field.is_static() == are_static)
}

/// With slashes between packages, and so a plus before the suffix of a hidden class.
fn name_in_dump(class: &Class) -> Vec<u8> {
    let convert = |byte| match byte {
        b'/' => b'+',
        b'.' => b'/',
        other => other,
    };
    class.java_name().into_iter().map(convert).collect()
}

/// The mirror's own fields that lead to objects, and that the format has no place for.
fn extras_of(mirror: Ref<'_>) -> Vec<(Vec<u8>, Ref<'_>)> {
    let has_place =
        |field: &&Field| ["classLoader", "signers", "protectionDomain"].iter().any(|it| field.name() == *it);
    let fields = own_fields(mirror.class(), false).filter(|field| field.slot.storage == Storage::Reference);
    let extra = |field: &Field| Some((format!("<{}>", field.name()).into(), mirror.field(field.slot.offset).load()?));
    fields.filter(|field| !has_place(field)).filter_map(extra).collect()
}

impl<'a, 't> Dump<'a, 't> {
    pub fn new(t: &'t Thread, mut records: Records<'a>) -> Self {
        records.record(Record::StackTrace, 12).int(NO_TRACE).int(0).int(0);
        Self {
            t: t.while_borrowed(),
            records,
            shortened_arrays: 0,
            next_id: FIRST_MADE_UP_ID,
            serial_numbers: HashMap::new(),
            written_classes: HashSet::new(),
            instance_fields: HashMap::new(),
        }
    }

    /// The first of `count` ids, which are spaced like addresses.
    pub fn make_up_ids(&mut self, count: usize) -> Id {
        let first = self.next_id;
        self.next_id += (count * ID_BYTES) as Id;
        first
    }

    fn id_of_class(&self, class: &Class) -> Id {
        id_of(self.t.raw(class.mirror()))
    }

    /// Writes the class's name and all texts that its item needs, unless that is done. Returns its serial number.
    pub fn declare(&mut self, class: &'t Class) -> u32 {
        if let Some(&serial) = self.serial_numbers.get(class) {
            return serial;
        }
        let (serial, id) = (self.serial_numbers.len() as u32 + 1, self.id_of_class(class));
        self.serial_numbers.insert(class, serial);
        let name = self.records.text(&name_in_dump(class));
        self.records.record(Record::LoadClass, 8 + 2 * ID_BYTES).int(serial).long(id).int(NO_TRACE).long(name);
        class.fields().iter().for_each(|field| _ = self.records.text(field.name().0));
        extras_of(self.t.raw(class.mirror())).iter().for_each(|(name, _)| _ = self.records.text(name));
        self.records.text(CONSTANTS);
        serial
    }

    /// `constants` are the objects that the class keeps alive in no field.
    pub fn class(&mut self, class: &'t Class, constants: &[Ref]) {
        if !self.written_classes.insert(class) {
            return;
        }
        self.declare(class);
        let mirror = self.t.raw(class.mirror());
        let mut extras: Vec<_> =
            extras_of(mirror).iter().map(|(name, to)| (self.records.text(name), id_of(*to))).collect();
        let constants_id = (!constants.is_empty()).then(|| self.make_up_ids(1));
        extras.extend(constants_id.map(|id| (self.records.text(CONSTANTS), id)));
        let mut named = |are_static| -> Vec<_> {
            own_fields(class, are_static).map(|field| (self.records.text(field.name().0), field.slot)).collect()
        };
        let (statics, fields) = (named(true), named(false));
        // The count has 16 bits.
        extras.truncate(usize::from(u16::MAX).saturating_sub(statics.len()));
        let value_bytes = statics.iter().map(|(_, slot)| type_of(slot).1).sum::<usize>() + extras.len() * ID_BYTES;
        let length = 7 * ID_BYTES + 14 + (statics.len() + extras.len() + fields.len()) * (ID_BYTES + 1) + value_bytes;

        let superclass = class.superclass().map_or(0, |superclass| self.id_of_class(superclass));
        self.records.item(Item::Class, length).long(id_of(mirror)).int(NO_TRACE).long(superclass);
        let loader = class.loader().object.and_then(|root| self.t.peek(root));
        let others = [field_offset!(CLASS, "signers"), field_offset!(CLASS, "protectionDomain")];
        let [signers, domain] = others.map(|offset| mirror.field(offset).load());
        [loader, signers, domain, None, None].into_iter().for_each(|object| _ = self.records.long(id_or_null(object)));
        let instance_bytes = if class.is_array() { 0 } else { class.layout.size() };
        self.records.int(instance_bytes).short(0).short((statics.len() + extras.len()) as u16);
        let mut parts = Vec::new();
        for (name, slot) in &statics {
            self.records.long(*name).byte(type_of(slot).0);
            self.field(mirror, slot, &mut parts);
        }
        extras.into_iter().for_each(|(name, id)| _ = self.records.long(name).byte(OBJECT_TYPE).long(id));
        self.records.short(fields.len() as u16);
        fields.iter().for_each(|(name, slot)| _ = self.records.long(*name).byte(type_of(slot).0));

        self.parts(parts);
        if let (Some(id), Some(array)) = (constants_id, loaded_class!("java/lang/Object").known_array_class()) {
            self.object_array(id, array, constants.len(), |index| id_of(constants[index]));
        }
    }

    /// For each object of the heap.
    pub fn reachable(&mut self, object: Ref<'t>) {
        if self.records.has_failed() || values::is_storage(object) {
            return;
        }
        let (id, class, storage) = (id_of(object), object.class(), values::storage_of(object));
        match storage.hub().shape.kind {
            ShapeKind::Mirror if !object.mirrored_class().is_primitive() => self.class(object.mirrored_class(), &[]),
            ShapeKind::Instance | ShapeKind::Reference(_) | ShapeKind::Mirror => self.instance(id, class, object),
            ShapeKind::PrimitiveArray => {
                if let Some(Storage::Primitive(element)) = class.element().map(Class::storage) {
                    self.primitive_array(id, element, object.elements());
                }
            }
            ShapeKind::ReferenceArray => {
                let element = |index| id_or_null(storage.element(index as u32).load());
                self.object_array(id, class, object.length() as usize, element);
            }
            ShapeKind::FlatArray => self.flat_array(object),
        }
    }

    fn instance(&mut self, id: Id, class: &'t Class, object: Ref) {
        let list = || class.ancestry().flat_map(|class| own_fields(class, false)).map(|field| field.slot).collect();
        let slots = self.instance_fields.entry(class).or_insert_with(list).clone();
        let (bytes, class) = (slots.iter().map(|slot| type_of(slot).1).sum::<usize>(), self.id_of_class(class));
        self.records
            .item(Item::Instance, 2 * ID_BYTES + 8 + bytes)
            .long(id)
            .int(NO_TRACE)
            .long(class)
            .int(bytes as u32);
        let mut parts = Vec::new();
        slots.iter().for_each(|slot| self.field(object, slot, &mut parts));
        self.parts(parts);
    }

    #[inline]
    fn field<'h>(&mut self, holder: Ref<'h>, slot: &FieldSlot, parts: &mut Vec<(Id, Part<'h>)>) {
        let part = match slot.storage {
            Storage::Reference => {
                self.records.long(id_or_null(holder.field(slot.offset).load()));
                return;
            }
            Storage::Primitive(primitive) if slot.lanes == 1 => return self.number(holder, slot.offset, primitive),
            Storage::Primitive(lane) => {
                let offsets = slot.offset..slot.offset + lane.size() * u32::from(slot.lanes);
                Some(Part::Lanes(lane, offsets.map(|offset| holder.get(offset)).collect()))
            }
            Storage::Flat(flat) => DetachedValue::of_field(holder, slot.offset, flat).map(Part::Value),
        };
        let part = part.map(|part| (self.make_up_ids(1), part));
        self.records.long(part.as_ref().map_or(0, |part| part.0));
        parts.extend(part);
    }

    #[inline]
    fn number(&mut self, holder: Ref, offset: u32, primitive: Primitive) {
        match primitive.size() {
            1 => self.records.byte(holder.get(offset)),
            2 => self.records.short(holder.get(offset)),
            4 => self.records.int(holder.get(offset)),
            _ => self.records.long(holder.get(offset)),
        };
    }

    fn parts(&mut self, parts: Vec<(Id, Part)>) {
        for (id, part) in parts {
            match part {
                Part::Value(value) => self.value(id, &value),
                Part::Lanes(lane, bytes) => self.primitive_array(id, lane, &bytes),
            }
        }
    }

    fn value(&mut self, id: Id, value: &DetachedValue) {
        let class = self.t.raw(value.as_object().class().mirror()).mirrored_class();
        self.instance(id, class, value.as_object());
    }

    /// How many of an array's elements fit in an item.
    fn fitting(&mut self, length: usize, element_bytes: usize) -> usize {
        const HEADER_BYTES: usize = 32;
        let most = (MAX_ITEM_BYTES - HEADER_BYTES) / element_bytes;
        self.shortened_arrays += usize::from(length > most);
        length.min(most)
    }

    fn primitive_array(&mut self, id: Id, element: Primitive, bytes: &[u8]) {
        let size = element.size() as usize;
        let length = self.fitting(bytes.len() / size, size);
        let (records, bytes) = (&mut self.records, &bytes[..length * size]);
        records.item(Item::PrimitiveArray, ID_BYTES + 9 + bytes.len());
        records.long(id).int(NO_TRACE).int(length as u32).byte(type_code(element));
        match size {
            1 => records.numbers::<1>(bytes),
            2 => records.numbers::<2>(bytes),
            4 => records.numbers::<4>(bytes),
            _ => records.numbers::<8>(bytes),
        }
    }

    /// Returns how many elements it has written.
    fn object_array(&mut self, id: Id, class: &Class, length: usize, element: impl Fn(usize) -> Id) -> usize {
        let (length, class) = (self.fitting(length, ID_BYTES), self.id_of_class(class));
        self.records.item(Item::ObjectArray, (2 + length) * ID_BYTES + 8);
        self.records.long(id).int(NO_TRACE).int(length as u32).long(class);
        (0..length).for_each(|index| _ = self.records.long(element(index)));
        length
    }

    fn flat_array(&mut self, array: Ref) {
        let first = self.make_up_ids(array.length() as usize);
        let element = |index: usize| {
            DetachedValue::of_element(array, index as u32).map(|value| (first + (index * ID_BYTES) as Id, value))
        };
        let id_at = |index| element(index).map_or(0, |(id, _)| id);
        let length = self.object_array(id_of(array), array.class(), array.length() as usize, id_at);
        (0..length).filter_map(element).for_each(|(id, value)| self.value(id, &value));
    }
}

/// Analysers know this name for the static field that leads to a class's constants.
const CONSTANTS: &[u8] = b"<resolved_references>";
