//! The VM's side of `java.lang.StackFrameInfo`.

use model::{MethodBody, field_offset};
use runtime::frames::JavaFrame;
use runtime::{Handle, JResult, Mirrored, Thread, known_class};

use crate::java::lang::invoke::method_handle_natives::method_flags;

const CLASS_FRAME: &str = "java/lang/ClassFrameInfo";

const METHOD_FRAME: &str = "java/lang/StackFrameInfo";

const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";

pub(super) fn fill(
    t: &mut Thread,
    info: Handle,
    JavaFrame { body, bci }: JavaFrame,
    is_class_enough: bool,
) -> JResult<()> {
    let method = body.method();
    let flags = field_offset!(CLASS_FRAME, "flags");
    info.set(flags, info.get::<i32>(flags) | method_flags(method));
    let mut subject = method.class().mirror();
    if !is_class_enough {
        let class = known_class!(t, RESOLVED_METHOD)?;
        subject = t.new_instance(class)?;
        t.set_ref(subject, field_offset!(RESOLVED_METHOD, "vmholder"), method.class().mirror());
        t.set_ref(
            subject,
            field_offset!(RESOLVED_METHOD, "vmversion"),
            runtime::class_roots::token_of(t, body.version()),
        );
        subject.set(field_offset!(RESOLVED_METHOD, "vmtarget"), std::ptr::from_ref(body).expose_provenance());
        info.set(field_offset!(METHOD_FRAME, "bci"), body.code().map_or(0, |code| code.original_bci(bci)));
    }
    t.set_ref(info, field_offset!(CLASS_FRAME, "classOrMemberName"), subject);
    Ok(())
}

/// The frame that a `StackFrameInfo` stands for.
pub fn frame_of<'s>(t: &mut Thread<'s>, info: Handle) -> JResult<JavaFrame<'s>> {
    let resolved =
        t.get_ref(info, field_offset!(CLASS_FRAME, "classOrMemberName")).ok_or_else(|| t.throw_null_pointer())?;
    let address: usize = resolved.get(field_offset!(RESOLVED_METHOD, "vmtarget"));
    // SAFETY: only `fill` makes these objects. It stores a body's address, and the objects that keep that.
    let body = unsafe { &*(address as *const MethodBody) };
    Ok(JavaFrame { body, bci: body.bci_of_original(info.get(field_offset!(METHOD_FRAME, "bci"))) })
}

/// Gives a `StackFrameInfo` its method's name and descriptor.
pub fn expand(t: &mut Thread, info: Handle) -> JResult<()> {
    let method = frame_of(t, info)?.method();
    let name = t.intern_name(method.name())?;
    t.set_ref(info, field_offset!(METHOD_FRAME, "name"), name);
    if t.get_ref(info, field_offset!(METHOD_FRAME, "type")).is_none() {
        let descriptor = t.new_string_from_name(method.descriptor().0)?;
        t.set_ref(info, field_offset!(METHOD_FRAME, "type"), descriptor);
    }
    Ok(())
}
