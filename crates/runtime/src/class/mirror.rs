//! A class's `java.lang.Class` object, which also holds its static fields.

use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::Access;
use layout::hub::{MIRROR_CLASS_OFFSET, MIRROR_HUB_OFFSET, MIRROR_SIZE_OFFSET, MIRROR_STATIC_REFS_OFFSET};
use layout::{OBJECT_ALIGNMENT, ShapeKind, Storage};

use super::Form;
use crate::{Class, Handle, JResult, Thread, field_offset, gc, loaded_class, modules, vm};

#[derive(Clone, Copy, Default)]
pub(crate) struct MirrorContents {
    pub protection_domain: Option<Handle>,
    pub class_data: Option<Handle>,
    pub stands_alone: bool,
}

pub(crate) fn create_mirror(t: &mut Thread, class: &'static Class, contents: MirrorContents) -> JResult<()> {
    t.scope(|t| {
        let mirror_class = loaded_class!("java/lang/Class");
        let statics = || class.fields().iter().filter(|field| field.is_static()).map(|field| field.slot);
        let ends = statics().map(|slot| slot.offset + slot.storage.size(vm().geometry.references));
        let size = ends.max().unwrap_or(mirror_class.layout.size()).next_multiple_of(OBJECT_ALIGNMENT);

        let address = gc::allocate_pinned(t, mirror_class.hub, size as usize)?;
        let mirror = t.handle(address).expect("a new mirror");
        mirror.set(MIRROR_SIZE_OFFSET, size);
        mirror
            .set(MIRROR_STATIC_REFS_OFFSET, statics().filter(|slot| slot.storage == Storage::Reference).count() as u32);
        mirror.set(MIRROR_CLASS_OFFSET, std::ptr::from_ref(class).expose_provenance());
        mirror.set(MIRROR_HUB_OFFSET, class.id().get());

        let module = match class.element() {
            Some(element) => t.get_ref(element.mirror(), field_offset!("java/lang/Class", "module")),
            None => modules::module_of(t, class.loader, class.package()),
        };
        t.set_ref(mirror, field_offset!("java/lang/Class", "module"), module);
        t.set_ref(mirror, field_offset!("java/lang/Class", "classLoader"), class.loader.object(t));
        t.set_ref(mirror, field_offset!("java/lang/Class", "componentType"), class.element().map(Class::mirror));
        t.set_ref(mirror, field_offset!("java/lang/Class", "protectionDomain"), contents.protection_domain);
        t.set_ref(mirror, field_offset!("java/lang/Class", "classData"), contents.class_data);
        mirror.set(field_offset!("java/lang/Class", "modifiers"), class.modifiers().bits());
        mirror.set(field_offset!("java/lang/Class", "primitive"), u8::from(class.is_primitive()));
        if vm().jdk >= 28 {
            let flags = if class.is_primitive() { class.access } else { class.file.access };
            mirror.set(field_offset!("java/lang/Class", "classFileAccessFlags"), flags.bits());
        }
        class.hub.mirror.store(address, Release);
        class.root_mirror(t, mirror, contents.stands_alone);
        Ok(())
    })
}

impl Class {
    /// False for the first classes until `Class` itself is loaded, and for one that is being unloaded.
    pub fn has_mirror(&self) -> bool {
        self.hub.mirror.load(Acquire) != 0
    }

    /// The handle stays good for as long as the class does.
    #[inline]
    pub fn mirror(&self) -> Handle {
        // SAFETY: mirrors never move, so the hub's word needs no updating.
        unsafe { Handle::from_slot(self.hub.mirror.as_ptr()) }.expect("the class has a mirror")
    }

    #[inline]
    pub fn of_mirror(mirror: Handle) -> &'static Class {
        assert_eq!(mirror.hub().shape.kind, ShapeKind::Mirror, "a java.lang.Class was expected");
        // SAFETY: only `create_mirror` makes mirrors, and a class outlives its mirror.
        unsafe { &*(mirror.get::<usize>(MIRROR_CLASS_OFFSET) as *const Class) }
    }

    /// What `Class.getModifiers` gives.
    pub fn modifiers(&self) -> Access {
        let declared = match self.form {
            Form::Primitive(_) => return self.access,
            Form::Array { element } => {
                element.modifiers() & (Access::PUBLIC | Access::PROTECTED | Access::PRIVATE)
                    | Access::ABSTRACT
                    | Access::FINAL
            }
            Form::Instance => {
                let file = self.file;
                let nested =
                    file.inner_classes.iter().find(|inner| file.pool.class_name(inner.inner_class) == file.name);
                nested.map_or(self.access, |inner| inner.access)
            }
        };
        let mut modifiers = declared - Access::MODULE;
        modifiers.set(Access::IDENTITY, vm().has_value_classes() && !self.is_interface() && !self.is_value_class());
        modifiers
    }
}
