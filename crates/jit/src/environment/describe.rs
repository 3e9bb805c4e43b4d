//! Classes, methods and fields in the optimizer's terms.

use classfile::VmAnnotations;
use layout::{Hub, ShapeKind};
use model::{Class, Dispatch, Field, Method, MethodBody, State};
use optimizer::interface::{self, ClassInfo, ElementInfo, FieldInfo, Initialization, Linker, MethodInfo};
use options::CompileCommand;
use runtime::invoke;

use crate::history::History;
use crate::task::is_commanded;

/// The JDK's own packages whose final fields stay as they were constructed. The library relies on their folding.
const TRUSTED_PACKAGES: [&str; 9] = [
    "java/lang",
    "java/lang/foreign",
    "java/lang/invoke",
    "jdk/incubator/vector",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "jdk/internal/reflect",
    "jdk/internal/vm/vector",
    "sun/invoke",
];

pub(crate) fn class(hub: &Hub) -> ClassInfo<'_> {
    let class = Class::of_hub(hub);
    ClassInfo {
        name: class.name(),
        type_id: class.id(),
        superclass: class.superclass().map(Class::id),
        access: class.access,
        flags: hub.flags,
        check_offset: hub.check_offset,
        instance_size: hub.shape.size,
        element: class.element().map(|element| ElementInfo {
            storage: element.storage(),
            class: (!element.is_primitive()).then(|| element.id()),
            shift: hub.shape.element_shift,
        }),
        flat: hub.flat,
        align_16: hub.shape.align_16,
        is_reference: matches!(hub.shape.kind, ShapeKind::Reference(_)),
        is_sealed: model::placement::is_sealed(class),
        vector: class.vector,
        initialization: match class.state() {
            State::Initialized => Initialization::Done,
            State::Initializing => Initialization::Running,
            State::Loaded | State::Linked | State::Failed => Initialization::NotStarted,
        },
    }
}

pub(crate) fn method(body: &MethodBody) -> MethodInfo<'_> {
    let (method, history) = (body.method(), History::peek(body));
    let mut annotations = method.annotations;
    if is_commanded(CompileCommand::Inline, method) {
        annotations |= VmAnnotations::FORCE_INLINE;
    }
    MethodInfo {
        holder: method.class().id(),
        name: method.name(),
        descriptor: method.descriptor(),
        access: method.current_access(),
        annotations,
        // Until its class is linked, a method's code has not been verified.
        code: body.code().filter(|_| method.class().is_linked()),
        never_inline: history.is_some_and(History::has_failed_to_compile)
            || crate::task::is_watched(body)
            || is_commanded(CompileCommand::DontInline, method)
            || is_commanded(CompileCommand::Exclude, method),
        optimized_size: history.and_then(History::optimized_size),
    }
}

pub(crate) fn linker(method: &Method) -> Option<Linker> {
    match invoke::Linker::of(method)? {
        invoke::Linker::InvokeBasic => Some(Linker::InvokeBasic),
        invoke::Linker::Native => Some(Linker::Native { target: runtime::foreign::downcall_target_offset() }),
        invoke::Linker::Static => Some(Linker::Static),
        invoke::Linker::Special => Some(Linker::Special),
        invoke::Linker::Virtual => Some(Linker::Virtual),
        invoke::Linker::Interface => Some(Linker::Interface),
    }
}

pub(crate) fn dispatch(dispatch: Dispatch) -> interface::Dispatch {
    match dispatch {
        Dispatch::Direct => interface::Dispatch::Direct,
        Dispatch::Virtual(index) => interface::Dispatch::Virtual(index),
        Dispatch::Interface(index) => interface::Dispatch::Interface(index),
    }
}

pub(crate) fn field(field: &Field) -> FieldInfo {
    let field_type = field.field_type();
    let is_stable = field.annotations.contains(VmAnnotations::STABLE);
    FieldInfo {
        id: std::ptr::from_ref(field).expose_provenance() as u64,
        holder: field.class().id(),
        slot: field.slot,
        class: field_type.is_reference().then(|| field.class().loader().peek_type(field_type)).flatten().map(Class::id),
        is_final: field.is_final(),
        is_trusted: field.is_final() && is_trusted(field),
        stable_depth: if is_stable { (field_type.dimensions() as u8).saturating_add(1) } else { 0 },
    }
}

fn is_trusted(field: &Field) -> bool {
    let class = field.class();
    if !class.loader().is_boot() {
        return field.is_trusted_final() || class.annotations().contains(VmAnnotations::TRUST_FINAL_FIELDS);
    }
    match (class.name().0, field.name().0) {
        // The VM itself writes these.
        (b"java/lang/System", b"in" | b"out" | b"err") | (b"java/lang/invoke/CallSite", b"target") => false,
        (name, _) => {
            field.is_trusted_final()
                || class.annotations().contains(VmAnnotations::TRUST_FINAL_FIELDS)
                || TRUSTED_PACKAGES.iter().any(|package| class.package() == *package)
                || name.starts_with(b"java/util/concurrent/atomic/") && name.ends_with(b"UpdaterImpl")
        }
    }
}
