//! Lays out a class's instance fields, and its static fields in its mirror.

use classfile::{Access, ClassFile, FieldInfo, FieldType, Name, VmAnnotations};
use layout::hub::MIRROR_FIELDS_OFFSET;
use layout::instance::{FieldRequest, Order};
use layout::vector::VectorLayout;
use layout::{FieldSlot, InstanceLayout, Primitive, Storage};

use crate::settings::settings;
use crate::{Class, Field, Loader, loaded_class, placement, vectors};

/// Fields that the VM adds to boot classes for its own use: class, name and descriptor.
const INJECTED: &[(&str, &str, &str)] = &[
    ("java/lang/ClassLoader", "vmloader", "J"),
    ("java/lang/Module", "vmreadsagents", "Z"),
    ("java/lang/invoke/MemberName", "vmtarget", "J"),
    ("java/lang/invoke/MemberName", "vmindex", "J"),
    ("java/lang/invoke/ResolvedMethodName", "vmtarget", "J"),
    ("java/lang/invoke/ResolvedMethodName", "vmversion", "Ljava/lang/Object;"),
    ("jdk/internal/reflect/ConstantPool", "vmholder", "Ljava/lang/Class;"),
    ("jdk/internal/vm/StackChunk", "vmwords", "[J"),
    ("jdk/internal/vm/StackChunk", "vmreferences", "[Ljava/lang/Object;"),
    ("jdk/internal/vm/StackChunk", "vmdepth", "I"),
    ("jdk/internal/vm/StackChunk", "vmpatience", "I"),
    ("jdk/internal/vm/StackChunk", "vmticket", "J"),
];

pub(super) struct FieldPlan {
    pub instance: InstanceLayout,
    pub vector: Option<VectorLayout>,
    /// Those that the VM adds, which come last.
    added: Vec<FieldInfo<'static>>,
    slots: Vec<FieldSlot>,
}

impl FieldPlan {
    pub fn has_flat_field(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot.storage, layout::Storage::Flat(_)))
    }
}

pub(super) fn plan(file: &ClassFile, loader: &Loader, superclass: Option<&Class>) -> FieldPlan {
    let injected =
        INJECTED.iter().filter(|(class, ..)| loader.is_boot() && file.name == *class).map(|(_, name, descriptor)| {
            let (name, descriptor) = (Name::new(name), Name::new(descriptor));
            FieldInfo { access: Access::PRIVATE, name, descriptor, ..FieldInfo::default() }
        });
    let unplaced = |info: &FieldInfo| {
        let volatile = info.access.contains(Access::VOLATILE);
        let null_restricted = placement::is_null_restricted(file, info);
        let storage =
            placement::choose_field_layout(file, loader, info).map_or(storage_of(info.field_type()), Storage::Flat);
        FieldSlot { offset: 0, storage, volatile, null_restricted, lanes: info.multi_field_count.max(1) }
    };
    let vector = vectors::layout_of(file, loader, superclass);
    let added: Vec<_> = injected.chain(vector.map(vectors::lanes_field)).collect();
    let mut fields: Vec<_> =
        vectors::kept_fields(file, loader).iter().chain(&added).map(|info| (info, unplaced(info))).collect();

    let is_mirror_class = loader.is_boot() && file.name == "java/lang/Class";
    let mut instance = match superclass {
        _ if is_mirror_class => InstanceLayout::starting_at(MIRROR_FIELDS_OFFSET),
        Some(superclass) => superclass.layout.clone(),
        None => InstanceLayout::empty(),
    };
    let may_pad = loader.is_privileged() || !settings().options.restrict_contended;
    let is_contended = |annotations: VmAnnotations| may_pad && annotations.contains(VmAnnotations::CONTENDED);
    let mut place = |layout: &mut InstanceLayout, statics: bool| {
        let mut chosen: Vec<_> = fields.iter_mut().filter(|(info, _)| info.is_static() == statics).collect();
        let request = |(info, slot): &&mut (&FieldInfo, FieldSlot)| FieldRequest {
            storage: slot.storage,
            lanes: slot.lanes,
            inner_references: references_in(slot.storage, loader),
            contended: !statics && is_contended(info.vm_annotations | file.vm_annotations),
        };
        let order = if file.is_value_class() && !statics { Order::Densest } else { Order::ReferencesFirst };
        let offsets = layout.add(&chosen.iter().map(request).collect::<Vec<_>>(), order, settings().references);
        chosen.iter_mut().zip(offsets).for_each(|((_, slot), offset)| slot.offset = offset);
    };
    place(&mut instance, false);
    if file.fields.iter().any(FieldInfo::is_static) {
        let mirror_size =
            if is_mirror_class { instance.size() } else { loaded_class!("java/lang/Class").layout.size() };
        place(&mut InstanceLayout::starting_at(mirror_size), true);
    }
    let slots = fields.into_iter().map(|(_, slot)| slot).collect();
    FieldPlan { instance, vector, added, slots }
}

impl FieldPlan {
    pub fn into_fields_of(self, class: &Class) -> Box<[Field]> {
        let added: &[FieldInfo] =
            if self.added.is_empty() { &[] } else { class.arena().keep(self.added.into_boxed_slice()) };
        let infos = vectors::kept_fields(class.file(), class.loader()).iter().chain(added);
        // SAFETY: the fields are for the class, whose arena holds their descriptions.
        let field = |(index, (info, slot))| unsafe { Field::new(class, info, slot, index) };
        infos.zip(self.slots).enumerate().map(field).collect()
    }
}

/// How a field or element of this type is stored when it is not flat.
fn storage_of(field_type: FieldType) -> Storage {
    Primitive::from_letter(field_type.letter()).map_or(Storage::Reference, Storage::Primitive)
}

/// The references in the boxed form of what flat storage holds.
fn references_in(storage: Storage, _: &Loader) -> &[layout::RefRun] {
    let Storage::Flat(flat) = storage else { return &[] };
    // SAFETY: a field is flat only if its holder's loader has the class, and keeps it.
    unsafe { Class::at(flat.class) }.layout.references()
}
