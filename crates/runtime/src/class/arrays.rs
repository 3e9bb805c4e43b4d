//! Creates array classes.

use classfile::{Access, Name};
use layout::hub::flags;
use layout::{Shape, ShapeKind, Storage};

use super::hub::HubPlan;
use super::{Form, MirrorContents, State, create_mirror};
use crate::metadata::{Arena, OrThrow};
use crate::{Class, JResult, Thread, loaded_class, vm};

const MAX_DIMENSIONS: usize = 255;

impl Class {
    /// The class of arrays of this class, if it has been created.
    pub fn known_array_class(&self) -> Option<&'static Class> {
        self.array_class.get().copied()
    }

    /// The class of arrays of this class, which must not be `void`.
    #[inline]
    pub fn array_class(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        match self.known_array_class() {
            Some(class) => Ok(class),
            None => self.create_array_class(t),
        }
    }

    pub fn dimensions(&self) -> usize {
        std::iter::successors(self.element(), |element| element.element()).count()
    }

    #[cold]
    fn create_array_class(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        if self.dimensions() == MAX_DIMENSIONS {
            return Err(t.throw("java/lang/IllegalArgumentException", "an array class has at most 255 dimensions"));
        }
        let object = loaded_class!("java/lang/Object");
        let interfaces = [loaded_class!("java/lang/Cloneable"), loaded_class!("java/io/Serializable")];
        // Every supertype is created first, so that the hub's tables are complete and never change.
        let lacking: Vec<_> = std::iter::successors(self.supertypes.parent, |class| class.supertypes.parent)
            .take_while(|class| class.known_array_class().is_none())
            .collect();
        for ancestor in lacking.into_iter().rev() {
            ancestor.array_class(t)?;
        }
        let parent = self.supertypes.parent.and_then(Class::known_array_class).unwrap_or(object);
        let mut secondary = interfaces.to_vec();
        for supertype in &self.supertypes.secondary {
            secondary.push(supertype.array_class(t)?);
        }

        let (kind, kind_flags) = match self.storage() {
            Storage::Primitive(_) => (ShapeKind::PrimitiveArray, 0),
            _ => (ShapeKind::ReferenceArray, flags::REFERENCE_ARRAY),
        };
        let element_shift = self.storage().size(vm().geometry.references).ilog2() as u8;
        let arena = Arena::new(self.is_unloadable());
        let hub = HubPlan {
            arena,
            shape: Shape { kind, element_shift, align_16: false, size: 0, references: &[] },
            flags: flags::ARRAY | flags::CLONEABLE | kind_flags,
            parent: Some(parent),
            secondary,
            is_secondary: self.is_secondary(),
            element: Some(self),
            vtable_length: object.vtable_length,
        };
        let name = Name(arena.keep([b"[", &*self.descriptor()].concat().into()));
        let class = Class {
            access: self.access & Access::PUBLIC | Access::FINAL | Access::ABSTRACT,
            superclass: Some(object),
            interfaces: interfaces.into(),
            ..Class::new(name, self.loader, Form::Array { element: self }, hub.build().or_throw(t)?)
        }
        .settle();
        class.set_state(State::Initialized);
        create_mirror(t, class, MirrorContents::default())?;
        class.choose_array_layout().or_throw(t)?;
        let class = *self.array_class.get_or_init(|| class);
        if !self.is_primitive() && !self.is_concrete_value_class() {
            self.hub.array.store(class.id().get(), std::sync::atomic::Ordering::Release);
        }
        Ok(class)
    }
}
