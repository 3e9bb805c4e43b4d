//! Makes objects, and reads and writes their fields.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use layout::{Hub, ShapeKind, header, hub};

use crate::handle::address_of;
use crate::{Class, Handle, JResult, Thread, gc, known_method};

/// A type for which every bit pattern in a field is a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(impl Plain for $type {})*};
}
plain!(u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

/// The hub whose address is `id`.
///
/// # Safety
/// `id` must come from an object's header, a hub or a profile.
#[inline]
pub unsafe fn hub_at(id: u32) -> &'static Hub {
    // SAFETY: a class id is the address of a hub, and hubs are never freed.
    unsafe { &*(id as usize as *const Hub) }
}

impl Handle {
    #[inline]
    pub fn hub(self) -> &'static Hub {
        // SAFETY: every object's header holds its class id.
        unsafe { hub_at(((self.address() + header::CLASS_OFFSET as usize) as *const u32).read()) }
    }

    #[inline]
    pub fn class(self) -> &'static Class {
        Class::of_hub(self.hub())
    }

    #[inline]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    /// The header's lock, age and hash bits. The borrow must not be held across a collection.
    #[inline]
    pub fn status(&self) -> &AtomicU32 {
        // SAFETY: every object starts with its status word, which is only accessed atomically.
        unsafe { AtomicU32::from_ptr((self.address() + header::STATUS_OFFSET as usize) as *mut u32) }
    }

    #[inline]
    pub fn is_value(self) -> bool {
        self.status().load(Relaxed) & header::VALUE_BIT != 0
    }

    /// The object's size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        let shape = &self.hub().shape;
        // SAFETY: the shape says that the word is there.
        let word = |offset: u32| unsafe { ((self.address() + offset as usize) as *const u32).read() };
        match shape.kind {
            ShapeKind::Instance | ShapeKind::Reference(_) => shape.size as usize,
            ShapeKind::Mirror => (word(hub::MIRROR_SIZE_OFFSET) as usize).max(shape.size as usize),
            ShapeKind::PrimitiveArray | ShapeKind::ReferenceArray | ShapeKind::FlatArray => {
                layout::array::size_in_bytes(word(layout::array::LENGTH_OFFSET), shape.element_shift)
            }
        }
    }

    /// The address of `bytes` bytes at `offset`, checked to lie inside the object.
    #[inline]
    pub(crate) fn inside(self, offset: usize, bytes: usize) -> usize {
        assert!(offset + bytes <= self.size(), "offset {offset} is outside a {}", self.class());
        self.address() + offset
    }

    /// Reads a primitive field. A `boolean` is a `u8`.
    #[inline]
    pub fn get<T: Plain>(self, offset: u32) -> T {
        // SAFETY: the bytes are inside the object, and fields are aligned.
        unsafe { (self.inside(offset as usize, size_of::<T>()) as *const T).read_volatile() }
    }

    #[inline]
    pub fn set<T: Plain>(self, offset: u32, value: T) {
        // SAFETY: the bytes are inside the object, and fields are aligned.
        unsafe { (self.inside(offset as usize, size_of::<T>()) as *mut T).write_volatile(value) }
    }
}

impl Thread {
    #[inline]
    pub fn get_ref(&self, object: Handle, offset: u32) -> Option<Handle> {
        // SAFETY: the slot is inside the object, and callers name a reference field.
        self.handle(unsafe { gc::load_ref(object.inside(offset as usize, size_of::<u32>())) })
    }

    #[inline]
    pub fn set_ref(&self, object: Handle, offset: u32, value: impl Into<Option<Handle>>) {
        // SAFETY: the slot is inside the object, and callers name a reference field.
        unsafe { gc::store_ref(object.inside(offset as usize, size_of::<u32>()), address_of(value.into())) }
    }

    /// A zeroed instance of a class that need not be initialized. No constructor runs.
    #[inline]
    pub fn allocate_instance(&mut self, class: &'static Class) -> JResult<Handle> {
        let address = gc::allocate(self, class.hub, class.hub.shape.size as usize, 0)?;
        Ok(self.handle(address).expect("a new object"))
    }

    /// Does what the `new` instruction does: checks and initializes the class, and returns a zeroed instance.
    #[inline]
    pub fn new_instance(&mut self, class: &'static Class) -> JResult<Handle> {
        if !class.is_instantiable() {
            return Err(self.throw("java/lang/InstantiationError", class.to_string()));
        }
        class.initialize(self)?;
        self.allocate_instance(class)
    }

    /// Has `finalize` called once the object is unreachable, if its class asks for that.
    #[inline]
    pub fn register_finalizer(&mut self, object: Handle) -> JResult<()> {
        if object.hub().flags & hub::flags::HAS_FINALIZER == 0 {
            return Ok(());
        }
        let register = known_method!(self, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V")?;
        self.call(register, &[object.into()])
    }
}
