//! Turns a parsed file and its loaded supertypes into a class.

use classfile::{Access, ClassFile, Name, VmAnnotations};
use layout::hub::{REFERENT_OFFSET, flags};
use layout::{InstanceLayout, RefRun, Shape, ShapeKind, Strength};

use super::hub::HubPlan;
use super::members::Members;
use super::{Form, fields, vtable};
use crate::metadata::{Arena, OrThrow};
use crate::{Class, JResult, Loader, Method, Thread, vm};

pub(crate) struct Origin {
    pub loader: &'static Loader,
    /// The JDK's internal annotations count.
    pub privileged: bool,
    /// Mortal if the class can be unloaded.
    pub arena: &'static Arena,
}

/// The class has no mirror yet, and no loader knows it. It is hidden if `name` is not the file's.
pub(crate) fn build(
    t: &mut Thread,
    file: &'static ClassFile<'static>,
    name: Name<'static>,
    Origin { loader, privileged, arena }: Origin,
    superclass: Option<&'static Class>,
    interfaces: Box<[&'static Class]>,
) -> JResult<&'static Class> {
    let vtable = vtable::plan(file, loader, superclass).map_err(|failure| failure.throw(t))?;
    let fields = fields::plan(file, loader, superclass);
    let secondary: Vec<_> = interfaces.iter().flat_map(|interface| interface.secondary_types()).collect();
    let hub = HubPlan {
        arena,
        shape: shape(file, loader, arena, superclass, &fields.instance),
        flags: hub_flags(file, superclass, &secondary, fields.has_flat_field()),
        parent: superclass,
        secondary,
        is_secondary: file.is_interface(),
        element: None,
        vtable_length: vtable.length,
    };
    let class = Class {
        access: file.access,
        obeyed: match (privileged, crate::vm().options.restrict_reserved_stack) {
            (true, _) => VmAnnotations::all(),
            (false, true) => VmAnnotations::UNPRIVILEGED,
            (false, false) => VmAnnotations::UNPRIVILEGED | VmAnnotations::RESERVED_STACK_ACCESS,
        },
        file,
        superclass,
        interfaces,
        is_hidden: name != file.name,
        layout: fields.instance.clone(),
        vector: fields.vector,
        ..Class::new(name, loader, Form::Instance, hub.build().or_throw(t)?)
    }
    .settle();

    let mut methods = Vec::with_capacity(file.methods.len());
    for (index, (info, dispatch)) in file.methods.iter().zip(vtable.dispatch).enumerate() {
        methods.push(Method::new(class, info, index as u16, dispatch).or_throw(t)?);
    }
    class.members.get_or_init(|| Members::new(methods.into(), fields.fields_of(class)));
    class.methods().iter().for_each(Method::publish);
    for (slot, index) in vtable.entries {
        class.set_vtable_method(slot, &class.methods()[index]);
    }
    Ok(class)
}

fn shape(
    file: &ClassFile,
    loader: &Loader,
    arena: &Arena,
    superclass: Option<&Class>,
    layout: &InstanceLayout,
) -> Shape {
    let inherited = superclass.map_or(ShapeKind::Instance, |superclass| superclass.hub.shape.kind);
    let kind = match file.name.0 {
        _ if !loader.is_boot() => inherited,
        b"java/lang/Class" => ShapeKind::Mirror,
        b"java/lang/ref/SoftReference" => ShapeKind::Reference(Strength::Soft),
        b"java/lang/ref/WeakReference" => ShapeKind::Reference(Strength::Weak),
        b"java/lang/ref/FinalReference" => ShapeKind::Reference(Strength::Final),
        b"java/lang/ref/PhantomReference" => ShapeKind::Reference(Strength::Phantom),
        _ => inherited,
    };
    let mut references = layout.references().to_vec();
    if let ShapeKind::Reference(_) = kind {
        let RefRun { offset, count } = references[0];
        assert_eq!(offset, REFERENT_OFFSET, "the referent is the first field of a Reference");
        references[0] = RefRun { offset: offset + vm().geometry.references.size(), count: count - 1 };
    }
    Shape {
        kind,
        element_shift: 0,
        align_16: layout.alignment() > layout::OBJECT_ALIGNMENT,
        size: layout.size(),
        references: arena.keep(references.into()),
    }
}

fn hub_flags(file: &ClassFile, superclass: Option<&Class>, interfaces: &[&Class], has_flat_field: bool) -> u32 {
    const RETURN: u8 = 0xb1;
    let inherited = superclass.map_or(0, |superclass| superclass.hub.flags);
    let finalize = file.method(Name::new("finalize"), Name::new("()V"));
    let has_finalizer = match finalize.filter(|method| !method.access.intersects(Access::STATIC | Access::PRIVATE)) {
        Some(method) => file.code(method).is_none_or(|code| *code.bytecode != [RETURN]),
        None => inherited & flags::HAS_FINALIZER != 0,
    };
    let is_cloneable = interfaces.iter().any(|interface| interface.is_boot_class("java/lang/Cloneable"));
    let flag = |condition: bool, flag: u32| if condition { flag } else { 0 };
    flag(file.is_interface(), flags::INTERFACE)
        | flag(file.is_value_class(), flags::VALUE)
        | flag(has_finalizer && !file.is_value_class(), flags::HAS_FINALIZER)
        | flag(has_flat_field || inherited & flags::HOLDS_FLAT != 0, flags::HOLDS_FLAT)
        | flag(is_cloneable || inherited & flags::CLONEABLE != 0, flags::CLONEABLE)
}
