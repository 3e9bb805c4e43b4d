//! Makes a class's `java.lang.Class` object, which also holds its static fields.

use std::sync::OnceLock;

use classfile::Name;
use layout::hub::{MIRROR_CLASS_OFFSET, MIRROR_HUB_OFFSET, MIRROR_STATIC_REFS_OFFSET};
use layout::{OBJECT_ALIGNMENT, Storage};
use model::{Class, Loader, field_offset, loaded_class, modules};

use crate::{Handle, JResult, Mirrored, Root, Thread, class_roots, gc, vm};

#[derive(Clone, Copy, Default)]
pub(crate) struct MirrorContents<'a> {
    pub protection_domain: Option<Handle<'a>>,
    pub class_data: Option<Handle<'a>>,
    pub stands_alone: bool,
}

pub(crate) fn create_mirror(t: &mut Thread, class: &Class, contents: MirrorContents) -> JResult<()> {
    t.scope(|t| {
        let mirror_class = loaded_class!("java/lang/Class");
        let statics = || class.fields().iter().filter(|field| field.is_static()).map(|field| field.slot);
        let ends = statics().map(|slot| slot.offset + slot.storage.size(vm().geometry.references));
        let size = ends.max().unwrap_or(mirror_class.layout.size()).next_multiple_of(OBJECT_ALIGNMENT);

        let mirror = gc::allocate_mirror(t, mirror_class.hub(), size as usize)?;

        let references = statics().filter(|slot| slot.storage == Storage::Reference).count();
        mirror.set(MIRROR_STATIC_REFS_OFFSET, references as u32);
        mirror.set(MIRROR_CLASS_OFFSET, std::ptr::from_ref(class).expose_provenance());
        mirror.set(MIRROR_HUB_OFFSET, class.id().get());

        let module = match class.element() {
            Some(element) => t.get_ref(element.mirror(), field_offset!("java/lang/Class", "module")),
            None => module_of(t, class.loader(), class.package()),
        };
        t.set_ref(mirror, field_offset!("java/lang/Class", "module"), module);
        t.set_ref(mirror, field_offset!("java/lang/Class", "classLoader"), t.loader_object(class.loader()));
        t.set_ref(mirror, field_offset!("java/lang/Class", "componentType"), class.element().map(Mirrored::mirror));
        t.set_ref(mirror, field_offset!("java/lang/Class", "protectionDomain"), contents.protection_domain);
        t.set_ref(mirror, field_offset!("java/lang/Class", "classData"), contents.class_data);
        mirror.set(field_offset!("java/lang/Class", "modifiers"), class.modifiers().bits());
        mirror.set(field_offset!("java/lang/Class", "primitive"), u8::from(class.is_primitive()));
        if vm().jdk.version >= 28 {
            let flags = if class.is_primitive() { class.access } else { class.file().access };
            mirror.set(field_offset!("java/lang/Class", "classFileAccessFlags"), flags.bits());
        }
        t.store_root(&class.hub().mirror, Some(mirror));
        class_roots::root_mirror(t, class, contents.stands_alone);
        Ok(())
    })
}

static BOOT_UNNAMED_MODULE: OnceLock<Root> = OnceLock::new();

pub fn set_boot_unnamed_module(t: &Thread, module: Handle) {
    BOOT_UNNAMED_MODULE.get_or_init(|| Root::new(t, Some(module)));
}

/// The `java.lang.Module` of a loader's package. `None` until java.base is defined.
fn module_of<'s>(t: &Thread<'s>, loader: &Loader, package: Name) -> Option<Handle<'s>> {
    match (modules::object_of(loader, package), t.loader_object(loader)) {
        (Some(module), _) => t.load_root(module),
        (None, Some(object)) => t.get_ref(object, field_offset!("java/lang/ClassLoader", "unnamedModule")),
        (None, None) if !modules::exist() => None,
        (None, None) => BOOT_UNNAMED_MODULE.get()?.get(t),
    }
}

/// Classes that were loaded before java.base had a `Module` belong to it.
pub fn give_early_classes_a_module(t: &Thread) {
    let java_base = module_of(t, Loader::boot(), Name::new("java/lang"));
    for element in
        Loader::boot().defined_classes(t.no_unloading()).into_iter().chain(Class::primitives().iter().copied())
    {
        for class in std::iter::successors(Some(element), |class| class.known_array_class()) {
            let module = t.raw(class.mirror()).field(field_offset!("java/lang/Class", "module"));
            if module.load().is_none() {
                module.store(t.raw_or_null(java_base));
            }
        }
    }
}
