//! Lays out a class's instance fields, and its static fields in its mirror.

use classfile::{Access, ClassFile, FieldInfo, Name, VmAnnotations};
use layout::hub::MIRROR_FIELDS_OFFSET;
use layout::instance::{FieldRequest, Order};
use layout::vector::VectorLayout;
use layout::{FieldSlot, InstanceLayout, Storage};

use crate::field::storage_of;
use crate::{Class, Field, Loader, values, vectors, vm};

/// Fields that the VM adds to boot classes for its own use: class, name and descriptor.
const INJECTED: &[(&str, &str, &str)] = &[
    ("java/lang/ClassLoader", "vmloader", "J"),
    ("java/lang/Module", "vmmodule", "J"),
    ("java/lang/invoke/MemberName", "vmtarget", "J"),
    ("java/lang/invoke/MemberName", "vmindex", "J"),
    ("java/lang/invoke/ResolvedMethodName", "vmtarget", "J"),
    ("jdk/internal/reflect/ConstantPool", "vmholder", "Ljava/lang/Class;"),
    ("jdk/internal/vm/StackChunk", "vmwords", "[J"),
    ("jdk/internal/vm/StackChunk", "vmreferences", "[Ljava/lang/Object;"),
    ("jdk/internal/vm/StackChunk", "vmchain", "I"),
    ("jdk/internal/vm/StackChunk", "vmstub", "I"),
    ("jdk/internal/vm/StackChunk", "vmoldest", "I"),
    ("jdk/internal/vm/StackChunk", "vmdepth", "I"),
    ("jdk/internal/vm/StackChunk", "vmlocks", "I"),
    ("jdk/internal/vm/StackChunk", "vmresumption", "J"),
    ("jdk/internal/vm/StackChunk", "vmticket", "J"),
];

pub(super) struct FieldPlan {
    pub instance: InstanceLayout,
    pub vector: Option<VectorLayout>,
    fields: Vec<(&'static FieldInfo<'static>, FieldSlot)>,
}

impl FieldPlan {
    pub fn has_flat_field(&self) -> bool {
        self.fields.iter().any(|(_, slot)| matches!(slot.storage, layout::Storage::Flat(_)))
    }
}

pub(super) fn plan(
    file: &'static ClassFile<'static>,
    loader: &Loader,
    superclass: Option<&'static Class>,
) -> FieldPlan {
    let injected =
        INJECTED.iter().filter(|(class, ..)| loader.is_boot() && file.name == *class).map(|(_, name, descriptor)| {
            let (name, descriptor) = (Name::new(name), Name::new(descriptor));
            &*Box::leak(Box::new(FieldInfo { access: Access::PRIVATE, name, descriptor, ..FieldInfo::default() }))
        });
    let unplaced = |info: &'static FieldInfo<'static>| {
        let volatile = info.access.contains(Access::VOLATILE);
        let null_restricted = values::is_null_restricted(file, info);
        let storage =
            values::choose_field_layout(file, loader, info).map_or(storage_of(info.field_type()), Storage::Flat);
        (info, FieldSlot { offset: 0, storage, volatile, null_restricted, lanes: info.multi_field_count.max(1) })
    };
    let vector = vectors::layout_of(file, loader, superclass);
    let injected = injected.chain(vector.map(vectors::lanes_field));
    let mut fields: Vec<_> = vectors::kept_fields(file, loader).iter().chain(injected).map(unplaced).collect();

    let is_mirror_class = loader.is_boot() && file.name == "java/lang/Class";
    let mut instance = match superclass {
        _ if is_mirror_class => InstanceLayout::starting_at(MIRROR_FIELDS_OFFSET),
        Some(superclass) => superclass.layout.clone(),
        None => InstanceLayout::empty(),
    };
    let may_pad = loader.is_privileged() || !vm().options.restrict_contended;
    let is_contended = |annotations: VmAnnotations| may_pad && annotations.contains(VmAnnotations::CONTENDED);
    let mut place = |layout: &mut InstanceLayout, statics: bool| {
        let mut chosen: Vec<_> = fields.iter_mut().filter(|(info, _)| info.is_static() == statics).collect();
        let request = |(info, slot): &&mut (&FieldInfo, FieldSlot)| FieldRequest {
            storage: slot.storage,
            lanes: slot.lanes,
            inner_references: values::references_in(slot.storage),
            contended: !statics && is_contended(info.vm_annotations | file.vm_annotations),
        };
        let order = if file.is_value_class() && !statics { Order::Densest } else { Order::ReferencesFirst };
        let offsets = layout.add(&chosen.iter().map(request).collect::<Vec<_>>(), order, vm().geometry.references);
        chosen.iter_mut().zip(offsets).for_each(|((_, slot), offset)| slot.offset = offset);
    };
    place(&mut instance, false);
    if file.fields.iter().any(FieldInfo::is_static) {
        let mirror_size =
            if is_mirror_class { instance.size() } else { crate::loaded_class!("java/lang/Class").layout.size() };
        place(&mut InstanceLayout::starting_at(mirror_size), true);
    }
    FieldPlan { instance, vector, fields }
}

impl FieldPlan {
    pub fn fields_of(&self, class: &'static Class) -> Box<[Field]> {
        let field = |(index, &(info, slot)): (usize, &(&'static FieldInfo<'static>, FieldSlot))| Field {
            class,
            name: info.name,
            descriptor: info.descriptor,
            access: info.access,
            annotations: class.obeyed(info.vm_annotations),
            info,
            slot,
            index: index as u16,
            injected: index >= class.file.fields.len(),
        };
        self.fields.iter().enumerate().map(field).collect()
    }
}
