//! A stand-in for the runtime: a few classes, a root table and an allocator.

use layout::ObjectAddress;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use heap::{Config, Goal, Heap, Host, Report, RootSet};
use layout::hub::{MIRROR_SIZE_OFFSET, MIRROR_STATIC_REFS_OFFSET, REFERENT_OFFSET};
use layout::{Hub, RefRun, Shape, ShapeKind, Strength, array, header};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Leaf,
    Pair,
    Aligned,
    Bytes,
    Objects,
    Flat,
    Mirror,
    Weak,
    Soft,
    Final,
    Phantom,
}

pub const CLASSES: [Class; 11] = {
    use Class::*;
    [Leaf, Pair, Aligned, Bytes, Objects, Flat, Mirror, Weak, Soft, Final, Phantom]
};

const MIRROR_SIZE: usize = 40;

impl Class {
    pub fn strength(self) -> Option<Strength> {
        match self {
            Self::Weak => Some(Strength::Weak),
            Self::Soft => Some(Strength::Soft),
            Self::Final => Some(Strength::Final),
            Self::Phantom => Some(Strength::Phantom),
            _ => None,
        }
    }

    fn shape(self, reference_shift: u8) -> Shape {
        let (kind, element_shift, size, references): (_, _, _, &[RefRun]) = match self {
            Self::Leaf => (ShapeKind::Instance, 0, 8, &[]),
            Self::Pair => (ShapeKind::Instance, 0, 24, &[RefRun { offset: 8, count: 2 }]),
            Self::Aligned => {
                (ShapeKind::Instance, 0, 72, &[RefRun { offset: 8, count: 1 }, RefRun { offset: 48, count: 3 }])
            }
            Self::Bytes => (ShapeKind::PrimitiveArray, 0, 0, &[]),
            Self::Objects => (ShapeKind::ReferenceArray, reference_shift, 0, &[]),
            Self::Flat => {
                (ShapeKind::FlatArray, 5, 0, &[RefRun { offset: 8, count: 1 }, RefRun { offset: 24, count: 1 }])
            }
            Self::Mirror => (ShapeKind::Mirror, 0, MIRROR_SIZE as u32, &[RefRun { offset: 32, count: 1 }]),
            _ => (ShapeKind::Reference(self.strength().unwrap()), 0, 24, &[RefRun { offset: 16, count: 1 }]),
        };
        Shape { kind, element_shift, align_16: matches!(self, Self::Aligned | Self::Flat), size, references }
    }
}

pub fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the tests pass addresses inside live objects and hubs.
    unsafe { (address as *const T).read() }
}

pub fn write<T>(address: usize, value: T) {
    // SAFETY: as for `read`.
    unsafe { (address as *mut T).write(value) }
}

/// The number that an object was given, which it keeps where the identity hash would be.
pub fn id_of(object: usize) -> usize {
    (read::<u32>(object) >> header::HASH_SHIFT) as usize
}

pub struct Mutator {
    pub heap: Arc<Heap>,
    pub roots: Vec<AtomicUsize>,
    pub weak_roots: Vec<AtomicUsize>,
    /// The ids of the references that the collector has enqueued.
    pub enqueued: Mutex<Vec<usize>>,
    pub clears_soft: bool,
    hubs: usize,
    buffer: Range<usize>,
}

impl Mutator {
    pub fn new(config: Config, roots: usize) -> Self {
        let heap = Arc::new(Heap::new(config).unwrap());
        let hubs = os::address_space::Mapping::low(CLASSES.len() * size_of::<Hub>())
            .unwrap()
            .committed()
            .unwrap()
            .leak()
            .start;
        for class in CLASSES {
            write(hubs + class as usize * size_of::<Hub>(), class.shape(heap.geometry().references.size_shift()));
        }
        let table = || (0..roots).map(|_| AtomicUsize::new(0)).collect();
        Self {
            heap,
            roots: table(),
            weak_roots: table(),
            enqueued: <_>::default(),
            clears_soft: false,
            hubs,
            buffer: 0..0,
        }
    }

    fn hub(&self, class: Class) -> usize {
        self.hubs + class as usize * size_of::<Hub>()
    }

    pub fn collect(&mut self, goal: Goal) -> Report {
        self.buffer = 0..0;
        self.heap.collect(goal, Duration::ZERO, self)
    }

    /// Fails with the collection that is needed first.
    pub fn allocate(&mut self, class: Class, length: usize, id: usize, retry: bool) -> Result<usize, Goal> {
        let shape: Shape = read(self.hub(class));
        let bytes = match shape.kind {
            ShapeKind::Instance | ShapeKind::Reference(_) => shape.size as usize,
            ShapeKind::Mirror => MIRROR_SIZE + 8 * length,
            _ => array::size_in_bytes(length as u32, shape.element_shift),
        };
        let object = if class == Class::Mirror || bytes > 1024 && self.heap.is_large(bytes) {
            let allocation =
                self.heap.allocate_old(bytes, layout::Alignment::of(&shape, bytes), retry).ok_or(Goal::Room(bytes))?;
            assert!((allocation.stale_bytes..bytes).step_by(8).all(|at| read::<u64>(allocation.address + at) == 0));
            allocation.address
        } else {
            if self.buffer.len() < bytes + 8 {
                self.buffer = self.heap.allocate_young(bytes + 8, 16 << 10).ok_or(Goal::Young)?;
            }
            let object = self.buffer.start.next_multiple_of(if shape.align_16 { 16 } else { 8 });
            self.buffer.start = object + bytes;
            object
        };
        (0..bytes).step_by(8).for_each(|at| write(object + at, 0u64));
        self.heap.dirty_range(object, bytes);
        write(object, (self.hub(class) as u64) << 32 | (id as u64) << header::HASH_SHIFT);
        match shape.kind {
            ShapeKind::Instance | ShapeKind::Reference(_) => {}
            ShapeKind::Mirror => {
                write(object + MIRROR_SIZE_OFFSET as usize, bytes as u32);
                write(object + MIRROR_STATIC_REFS_OFFSET as usize, length as u32);
            }
            _ => write(object + array::LENGTH_OFFSET as usize, length as u32),
        }
        Ok(object)
    }

    /// The offsets of an object's references, with the referent of a `Reference` first.
    pub fn slots(&self, class: Class, length: usize) -> Vec<usize> {
        let size = self.heap.geometry().references.size() as usize;
        let run = |offset: usize, count: usize| (0..count).map(move |index| offset + index * size);
        match class {
            Class::Leaf | Class::Bytes => Vec::new(),
            Class::Pair => run(8, 2).collect(),
            Class::Aligned => run(8, 1).chain(run(48, 3)).collect(),
            Class::Objects => run(16, length).collect(),
            Class::Flat => (0..length).flat_map(|index| [24 + 32 * index, 40 + 32 * index]).collect(),
            Class::Mirror => run(32, 1).chain(run(MIRROR_SIZE, length)).collect(),
            _ => vec![REFERENT_OFFSET as usize, 16],
        }
    }

    pub fn load(&self, slot: usize) -> usize {
        // SAFETY: the tests pass slots of live objects.
        unsafe { self.heap.load(slot) }
    }

    pub fn store(&self, slot: usize, object: usize) {
        // SAFETY: as for `load`.
        unsafe { self.heap.store(slot, object) }
    }

    pub fn root(&self, index: usize) -> usize {
        self.roots[index].load(Relaxed)
    }

    pub fn set_root(&self, index: usize, object: usize) {
        self.roots[index].store(object, Relaxed);
    }
}

// SAFETY: the tests run one thread, and keep addresses across a collection only in these tables.
unsafe impl Host for Mutator {
    fn visit_roots(&self, _: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        self.roots.iter().for_each(|root| visit(root.as_ptr()));
    }

    fn take_dependent_roots(&self, _: &dyn Fn(ObjectAddress) -> bool) -> Vec<*mut usize> {
        Vec::new()
    }

    fn drop_dependent_roots(&self) {}

    fn visit_weak_roots(&self, _: bool, visit: &mut dyn FnMut(*mut usize)) {
        self.weak_roots.iter().for_each(|root| visit(root.as_ptr()));
    }

    fn reference_rule(&self) -> heap::ReferenceRule {
        let clears_soft = self.clears_soft;
        Box::new(move |_, strength| strength == Strength::Soft && !clears_soft)
    }

    fn enqueue(&self, reference: ObjectAddress, _: Strength) {
        self.enqueued.lock().unwrap().push(id_of(reference.get()));
    }

    fn is_class_id(&self, id: u32) -> bool {
        CLASSES.iter().any(|&class| self.hub(class) == id as usize)
    }

    fn describe_class(&self, id: u32) -> String {
        format!("{:?}", CLASSES[(id as usize - self.hubs) / size_of::<Hub>()])
    }
}
