//! Lays out random hierarchies of classes and nested values, and checks what every layout must satisfy.

use layout::flat::{Encoding, Payload};
use layout::instance::{FieldRequest, Order};
use layout::{ClassId, Flat, FlatKind, InstanceLayout, Primitive, RefEncoding, Storage, header};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

#[derive(Clone)]
struct Class {
    layout: InstanceLayout,
    fields: Vec<(u32, Storage)>,
    references: Vec<u32>,
}

fn payload(values: &[Class], index: usize) -> Payload {
    let class = &values[index];
    Payload {
        class: ClassId::new(index as u32 + 1).unwrap(),
        size: class.layout.end() - header::SIZE,
        alignment: class.layout.alignment(),
        spare_byte: class.layout.first_unused_byte() - header::SIZE,
        has_references: !class.references.is_empty(),
        is_indivisible: matches!(class.fields[..], [] | [(_, Storage::Primitive(_) | Storage::Reference)]),
    }
}

fn extend(base: &Class, values: &[Class], order: Order, encoding: RefEncoding, random: &mut Random) -> Class {
    let mut requests = Vec::new();
    for _ in 0..random.below(6) {
        let (storage, inner_references) = match random.below(4) {
            0 => (Storage::Reference, &[][..]),
            1 if !values.is_empty() => {
                let index = random.below(values.len());
                let kind = FlatKind::new(random.below(2) == 0, order != Order::Densest && random.below(2) == 0);
                let Some(flat) = Flat::new(payload(values, index), kind, 8 << random.below(2)) else { continue };
                (Storage::Flat(flat), values[index].layout.references())
            }
            _ => (Storage::Primitive(Primitive::ALL[random.below(8)]), &[][..]),
        };
        requests.push(FieldRequest { storage, lanes: 1, inner_references, contended: false });
    }
    let mut class = base.clone();
    for (offset, request) in class.layout.add(&requests, order, encoding).into_iter().zip(&requests) {
        class.fields.push((offset, request.storage));
        match request.storage {
            Storage::Reference => class.references.push(offset),
            Storage::Flat(flat) => {
                let inner = &values[flat.class.get() as usize - 1].references;
                class.references.extend(inner.iter().map(|at| offset + flat.payload_offset() + at - header::SIZE));
            }
            _ => {}
        }
    }
    class
}

fn check(class: &Class, encoding: RefEncoding) {
    let mut owner = vec![None; class.layout.size() as usize];
    for (index, &(offset, storage)) in class.fields.iter().enumerate() {
        assert!(offset >= header::SIZE && offset.is_multiple_of(storage.alignment(encoding)));
        assert!(storage.alignment(encoding) <= class.layout.alignment());
        for byte in offset..offset + storage.size(encoding) {
            assert_eq!(owner[byte as usize].replace(index), None, "byte {byte} has two fields");
        }
    }
    assert!(owner.get(class.layout.first_unused_byte() as usize).is_none_or(Option::is_none));

    let runs = class.layout.references().iter();
    let mut traced: Vec<u32> = runs.flat_map(|run| (0..run.count).map(|i| run.offset + i * encoding.size())).collect();
    let mut expected = class.references.clone();
    traced.sort_unstable();
    expected.sort_unstable();
    assert_eq!(traced, expected);
    assert!(traced.iter().all(|offset| offset.is_multiple_of(encoding.size())));
}

#[test]
fn fields_are_aligned_disjoint_and_traced() {
    let object = Class { layout: InstanceLayout::empty(), fields: Vec::new(), references: Vec::new() };
    for seed in 0..400 {
        let random = &mut Random(seed);
        let encoding = if seed % 2 == 0 { RefEncoding::Narrow { shift: 3 } } else { RefEncoding::Wide };
        let mut values = Vec::new();
        let mut class = object.clone();
        for _ in 0..6 {
            let value = extend(&object, &values, Order::Densest, encoding, random);
            check(&value, encoding);
            values.push(value);
            class = extend(&class, &values, Order::ReferencesFirst, encoding, random);
            check(&class, encoding);
        }
        for index in 0..values.len() {
            let widest = 8 << random.below(2);
            for flat in FlatKind::ALL.into_iter().filter_map(|kind| Flat::new(payload(&values, index), kind, widest)) {
                assert!(flat.payload_offset() + flat.payload_size() <= flat.size());
                assert!(flat.marker().is_none_or(|marker| marker < flat.size()));
                if matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) {
                    assert!(flat.size() == flat.alignment() && flat.size() <= widest && !flat.has_references);
                }
            }
        }
    }
}

#[test]
fn common_values_are_dense_in_ordinary_arrays() {
    let element_size = |size, alignment| {
        let class = ClassId::new(8).unwrap();
        let payload =
            Payload { class, size, alignment, spare_byte: size, has_references: false, is_indivisible: false };
        Flat::new(payload, FlatKind::NullableAtomic, 16).map(|flat| 1 << flat.element_shift())
    };
    assert_eq!(element_size(3, 1), Some(4));
    assert_eq!(element_size(8, 4), Some(8));
    assert_eq!(element_size(12, 4), Some(16));
    assert_eq!(element_size(16, 8), Some(16));
    assert_eq!(element_size(24, 8), Some(32));
    assert_eq!(element_size(56, 8), Some(64));
    assert_eq!(element_size(57, 8), None);
}
