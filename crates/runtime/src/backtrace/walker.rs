//! Feeds frames to `StackWalker`, a batch at a time.

use std::cell::Cell;

use crate::exec::{self, JavaFrame};
use crate::invoke::member_name::method_flags;
use crate::threads::CallStack;
use crate::{Class, Handle, JResult, Method, Thread, field_offset, known_class, known_method, loaded_class};

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const CLASS_FRAME: &str = "java/lang/ClassFrameInfo";
const METHOD_FRAME: &str = "java/lang/StackFrameInfo";
const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";

const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

/// The part of the library's array of frame objects to fill.
#[derive(Clone, Copy)]
pub struct Batch {
    pub mode: i32,
    pub frames: Handle,
    pub start: i32,
    pub end: i32,
}

/// The frames that a walk has yet to deliver. The library knows it by its address, as the "anchor".
type Remaining<'a> = Cell<&'a [JavaFrame]>;

fn is_walker_class(class: &'static Class) -> bool {
    let walker = loaded_class!(WALKER);
    class == walker || class.superclass == Some(walker) || class == loaded_class!("java/lang/StackWalker")
}

/// Delivers the first batch, and has `stream` consume the walk. It is of the current thread, or of a suspended stack.
pub fn walk(
    t: &mut Thread,
    stream: Handle,
    suspended: Option<CallStack>,
    skip: i32,
    batch: Batch,
) -> JResult<Option<Handle>> {
    if batch.mode & FILL_LIVE_STACK_FRAMES != 0 {
        return Err(t.throw("java/lang/UnsupportedOperationException", "Sleipnir does not support LiveStackFrame"));
    }
    let all: Vec<_> = suspended.map_or_else(|| exec::java_frames(t).collect(), |stack| stack.activations().collect());
    let frames: Vec<_> = all
        .into_iter()
        .skip_while(|frame| is_walker_class(frame.method.class))
        .skip(skip as usize)
        .filter(|frame| batch.mode & SHOW_HIDDEN_FRAMES != 0 || super::is_shown(frame))
        .collect();
    let remaining: Remaining = Cell::new(&frames);
    let count = deliver(t, &remaining, batch)?;
    let anchor = std::ptr::from_ref(&remaining).expose_provenance() as i64;
    let consume = known_method!(t, WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;")?;
    t.call(
        consume,
        &[stream.into(), anchor.into(), skip.into(), count.into(), batch.start.into(), (batch.start + count).into()],
    )
}

/// Delivers another batch, and returns its size.
///
/// # Safety
/// `anchor` must come from a call of [`walk`] on this thread that has not returned.
pub unsafe fn fetch(t: &mut Thread, anchor: i64, batch: Batch) -> JResult<i32> {
    // SAFETY: the caller vouches that the walk's Rust frame, which holds the cell, is still there.
    deliver(t, unsafe { &*(anchor as usize as *const Remaining) }, batch)
}

fn deliver(t: &mut Thread, remaining: &Remaining, batch: Batch) -> JResult<i32> {
    let room = (batch.end - batch.start).max(0) as usize;
    let (frames, rest) = remaining.get().split_at(room.min(remaining.get().len()));
    remaining.set(rest);
    for (index, &frame) in (batch.start as u32..).zip(frames) {
        t.scope(|t| {
            let info = t.get_element(batch.frames, index).ok_or_else(|| t.throw_null_pointer())?;
            fill(t, info, frame, batch.mode)
        })?;
    }
    Ok(frames.len() as i32)
}

fn fill(t: &mut Thread, info: Handle, JavaFrame { method, bci }: JavaFrame, mode: i32) -> JResult<()> {
    let flags = field_offset!(CLASS_FRAME, "flags");
    info.set(flags, info.get::<i32>(flags) | method_flags(method));
    let mut subject = method.class.mirror();
    if mode & CLASS_INFO_ONLY == 0 {
        let class = known_class!(t, RESOLVED_METHOD)?;
        subject = t.new_instance(class)?;
        t.set_ref(subject, field_offset!(RESOLVED_METHOD, "vmholder"), method.class.mirror());
        subject.set(field_offset!(RESOLVED_METHOD, "vmtarget"), u64::from(method.cell_address()));
        info.set(field_offset!(METHOD_FRAME, "bci"), method.code().map_or(0, |code| code.original_bci(bci)));
    }
    t.set_ref(info, field_offset!(CLASS_FRAME, "classOrMemberName"), subject);
    Ok(())
}

/// The frame that a `StackFrameInfo` stands for.
pub fn frame_of(t: &mut Thread, info: Handle) -> JResult<JavaFrame> {
    let resolved =
        t.get_ref(info, field_offset!(CLASS_FRAME, "classOrMemberName")).ok_or_else(|| t.throw_null_pointer())?;
    let cell: u64 = resolved.get(field_offset!(RESOLVED_METHOD, "vmtarget"));
    // SAFETY: only `fill` makes these objects, and it stores a cell's address.
    let method = unsafe { Method::at_cell(cell as u32) };
    let original: u32 = info.get(field_offset!(METHOD_FRAME, "bci"));
    // Inlining subroutines moves instructions; any copy of this one has its line.
    let moved = method
        .rewritten_code
        .get()
        .and_then(|code| (0..code.bytecode.len() as u32).find(|&bci| code.original_bci(bci) == original));
    Ok(JavaFrame { method, bci: moved.unwrap_or(original) })
}

/// Gives a `StackFrameInfo` its method's name and descriptor.
pub fn expand(t: &mut Thread, info: Handle) -> JResult<()> {
    let method = frame_of(t, info)?.method;
    let name = t.intern_name(method.name)?;
    t.set_ref(info, field_offset!(METHOD_FRAME, "name"), name);
    if t.get_ref(info, field_offset!(METHOD_FRAME, "type")).is_none() {
        let descriptor = t.new_string_from_name(method.descriptor.0)?;
        t.set_ref(info, field_offset!(METHOD_FRAME, "type"), descriptor);
    }
    Ok(())
}
