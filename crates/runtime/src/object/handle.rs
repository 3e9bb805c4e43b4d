//! Handles: names for objects that stay good when the collector moves them.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use layout::hub::flags;
use layout::{Hub, ObjectWord};
use model::Class;

use crate::{Plain, Ref};

/// Points at a root that holds an object for as long as `'s` lasts, which for a local handle is its thread's scope.
/// `Option<Handle>` is a JNI `jobject`.
///
/// It is not `Send`, so it cannot get into code that runs outside the VM.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle<'s>(&'s ObjectWord, PhantomData<*const ()>);

impl<'s> Handle<'s> {
    /// `None` if the word is null.
    ///
    /// # Safety
    /// During `'s` the word must keep its object alive, and follow it when it moves.
    #[inline]
    pub unsafe fn of_root(word: &'s ObjectWord) -> Option<Self> {
        (!word.is_null()).then_some(Self(word, PhantomData))
    }

    #[inline]
    pub fn root(self) -> &'s ObjectWord {
        self.0
    }

    /// # Safety
    /// Nothing may collect during `'t`.
    #[inline]
    pub(crate) unsafe fn resolve<'t>(self) -> Ref<'t> {
        // SAFETY: a root is current while its thread is inside the VM, and the caller vouches for the time.
        unsafe { Ref::new(self.0.load(Relaxed).expect("a handle that native code has not deleted")) }
    }

    #[inline]
    fn look<R>(self, question: impl FnOnce(Ref) -> R) -> R {
        // SAFETY: the questions below have no thread to collect with.
        question(unsafe { self.resolve() })
    }

    /// Pointer equality, which for value objects is stricter than Java's `==`.
    #[inline]
    pub fn is_same(self, other: Handle) -> bool {
        self.0.load(Relaxed) == other.0.load(Relaxed)
    }

    #[inline]
    pub fn hub(self) -> &'s Hub {
        // SAFETY: only the hub is kept, which does not move, and lives as long as the object.
        unsafe { self.resolve() }.hub()
    }

    #[inline]
    pub fn class(self) -> &'s Class {
        Class::of_hub(self.hub())
    }

    /// The class for which this `java.lang.Class` stands.
    #[inline]
    pub fn mirrored_class(self) -> &'s Class {
        // SAFETY: only the class is kept, which lives as long as its mirror.
        unsafe { self.resolve() }.mirrored_class()
    }

    #[inline]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    #[inline]
    pub fn is_value(self) -> bool {
        self.look(|object| object.is_value())
    }

    /// In bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.look(|object| object.size())
    }

    /// Of an array.
    #[inline]
    pub fn length(self) -> u32 {
        self.look(|array| array.length())
    }

    pub fn is_special_array(self) -> bool {
        self.hub().flags & flags::SPECIAL_ARRAY != 0
    }

    pub fn is_null_restricted_array(self) -> bool {
        self.hub().flags & flags::NULL_RESTRICTED_ARRAY != 0
    }

    /// Reads a primitive field. A `boolean` is a `u8`.
    #[inline]
    pub fn get<T: Plain>(self, offset: u32) -> T {
        self.look(|object| object.get(offset))
    }

    #[inline]
    pub fn set<T: Plain>(self, offset: u32, value: T) {
        self.look(|object| object.set(offset, value));
    }
}

pub trait Mirrored {
    /// The `java.lang.Class`, which also holds the static fields.
    fn mirror(&self) -> Handle<'_>;
}

impl Mirrored for Class {
    #[inline]
    fn mirror(&self) -> Handle<'_> {
        // SAFETY: a mirror never moves, and lives for as long as its class is borrowed.
        unsafe { Handle::of_root(&self.hub().mirror) }.expect("the class has a mirror")
    }
}
