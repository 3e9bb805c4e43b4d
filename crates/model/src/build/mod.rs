//! Makes classes: from a parsed file and its loaded supertypes, for arrays and primitives, and in a new version.

pub mod adaptive;
mod arrays;
mod fields;
mod versions;
mod vtable;

pub use arrays::{ArrayKind, array_class, array_hub, array_prerequisites, publish_array_class};
use classfile::{Access, ClassFile, Name, VmAnnotations};
use layout::hub::{REFERENT_OFFSET, flags};
use layout::{InstanceLayout, Primitive, RefRun, Shape, ShapeKind, Strength};
pub use versions::{Difference, NewVersion};

use crate::class::Outline;
use crate::class::hub::HubPlan;
use crate::class::members::Members;
use crate::settings::settings;
use crate::{Arena, Class, Exhausted, Failure, Form, Link, Loader, Method, State};

/// Methods whose bytecode assumes HotSpot's layouts. Each has a native of the VM's own.
const REPLACED: &[(&str, &str)] = &[
    ("jdk/internal/misc/Unsafe", "compareAndSetFlatValueAsBytes"),
    ("java/lang/invoke/VarHandles", "checkAtomicFlatArray"),
];

pub struct Origin<'a> {
    pub loader: &'a Loader,
    /// The JDK's internal annotations count.
    pub privileged: bool,
    /// Mortal if the class can be unloaded.
    pub arena: &'a Arena,
}

/// The class has no mirror yet, and no loader knows it. It is hidden if `name` is not the file's.
///
/// # Safety
/// The name, the file's bytes, the loader and the supertypes must all last until the arena is freed.
pub unsafe fn class<'a>(
    file: ClassFile,
    name: Name,
    Origin { loader, privileged, arena }: Origin<'a>,
    superclass: Option<&'a Class>,
    interfaces: &[&'a Class],
) -> Result<&'a Class, Failure> {
    let vtable = vtable::plan(&file, loader, superclass)?;
    let fields = fields::plan(&file, loader, superclass);
    let secondary: Vec<_> = interfaces.iter().flat_map(|interface| interface.secondary_types()).collect();
    let shape = shape(&file, loader, arena, superclass, &fields.instance);
    let supertypes = superclass.into_iter().chain(interfaces.iter().copied());
    let taggable = adaptive::taggable_flag(&file, loader, &shape, name != file.name, supertypes);
    let hub = HubPlan {
        arena,
        shape,
        flags: hub_flags(&file, superclass, &secondary, fields.has_flat_field()) | taggable,
        parent: superclass,
        secondary,
        is_secondary: file.is_interface(),
        element: None,
        vtable_length: vtable.length,
    };
    let outline = Outline {
        access: file.access,
        obeyed: obeyed_annotations(privileged),
        file: Some(file),
        superclass,
        interfaces,
        layout: fields.instance.clone(),
        vector: fields.vector,
        ..Outline::bare(name, loader, Form::Instance)
    };
    // SAFETY: the caller's promise.
    let class = unsafe { Class::new(outline, hub.build()?) };

    let mut methods = Vec::with_capacity(vtable.dispatch.len());
    for (index, (info, dispatch)) in class.file().methods.iter().zip(vtable.dispatch).enumerate() {
        // SAFETY: the method goes into the class, and `info` is from its file.
        methods.push(unsafe { Method::new(class.version(), info, index as u16, dispatch, is_replaced(class, info)) }?);
    }
    class.members.get_or_init(|| Members::new(methods.into(), fields.into_fields_of(class)));
    class.methods().iter().for_each(Method::publish);
    for (slot, index) in vtable.entries {
        class.set_vtable_method(slot, &class.methods()[index]);
    }
    Ok(class)
}

/// `None` is `void`. The class has no mirror yet.
pub fn primitive_class(primitive: Option<Primitive>) -> Result<&'static Class, Exhausted> {
    let hub = HubPlan {
        arena: Arena::permanent(),
        shape: Shape { kind: ShapeKind::Instance, element_shift: 0, align_16: false, size: 0, references: &[] },
        flags: flags::PRIMITIVE,
        parent: None,
        secondary: Vec::new(),
        is_secondary: false,
        element: None,
        vtable_length: 0,
    };
    let name = Name::new(primitive.map_or("void", Primitive::name));
    // SAFETY: all of it is permanent.
    let class = unsafe { Class::new(Outline::bare(name, Loader::boot(), Form::Primitive(primitive)), hub.build()?) };
    class.set_state(State::Initialized);
    Ok(class)
}

fn obeyed_annotations(privileged: bool) -> VmAnnotations {
    match (privileged, settings().options.restrict_reserved_stack) {
        (true, _) => VmAnnotations::all(),
        (false, true) => VmAnnotations::UNPRIVILEGED,
        (false, false) => VmAnnotations::UNPRIVILEGED | VmAnnotations::RESERVED_STACK_ACCESS,
    }
}

/// Whether the VM runs its own code in place of any bytecode that the method has.
fn is_replaced(class: &Class, info: &classfile::MethodInfo) -> bool {
    REPLACED.iter().any(|&(holder, name)| info.name == name && class.is_boot_class(holder))
        || crate::vectors::replaces(class, info)
}

/// Puts the runs of a shape into the arena of its hub.
fn runs_in(arena: &Arena, runs: Box<[RefRun]>) -> &'static [RefRun] {
    // SAFETY: the collector reads a shape only through its hub, and the two are freed together.
    unsafe { Link::new(arena.keep(runs)).borrow() }
}

fn shape(
    file: &ClassFile,
    loader: &Loader,
    arena: &Arena,
    superclass: Option<&Class>,
    layout: &InstanceLayout,
) -> Shape {
    let inherited = superclass.map_or(ShapeKind::Instance, |superclass| superclass.hub().shape.kind);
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
        references[0] = RefRun { offset: offset + settings().references.size(), count: count - 1 };
    }
    Shape {
        kind,
        element_shift: 0,
        align_16: layout.alignment() > layout::OBJECT_ALIGNMENT,
        size: layout.size(),
        references: runs_in(arena, references.into()),
    }
}

fn hub_flags(file: &ClassFile, superclass: Option<&Class>, interfaces: &[&Class], has_flat_field: bool) -> u32 {
    const RETURN: u8 = 0xb1;
    let inherited = superclass.map_or(0, |superclass| superclass.hub().flags);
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
