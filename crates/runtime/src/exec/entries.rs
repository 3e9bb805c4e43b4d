//! The Rust side of each runtime entry.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{Entry, Leaf, Outcome, SLOT_SIZE};
use codegen::baseline::records::TypeRecord;
use layout::Hub;
use smallvec::SmallVec;

use super::frame::top_frame;
use super::{Frame, Jump, baseline_entry, class_wait, continuation, generated, linkage, monitors, resume, unwind};
use crate::{
    Class, Field, Handle, IntoBits, JResult, Method, Thread, Value, jit, native, object, sync, threads, values,
};

/// How an entry that did not throw goes on.
pub(super) enum Next {
    Return(u64),
    Jump(Jump),
}

impl<T: IntoBits> From<T> for Next {
    #[inline]
    fn from(result: T) -> Self {
        Next::Return(result.into_bits())
    }
}

impl Next {
    /// Returns `result`, unless there is a jump.
    #[inline]
    fn unless(jump: Option<Jump>, result: u64) -> Self {
        jump.map_or(Next::Return(result), Next::Jump)
    }
}

/// A type of an entry's parameter.
trait Argument {
    /// # Safety
    /// `bits` must be what generated code passes for this type.
    unsafe fn take(t: &Thread, bits: u64) -> Self;
}

macro_rules! arguments {
    ($($type:ty: |$t:pat_param, $bits:ident| $value:expr;)*) => {$(
        impl Argument for $type {
            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn take($t: &Thread, $bits: u64) -> Self {
                // SAFETY: the caller vouches for the bits. What they point at is never freed.
                unsafe { $value }
            }
        }
    )*};
}

arguments! {
    u64: |_, bits| bits;
    i32: |_, bits| bits as i32;
    Option<Handle>: |t, bits| t.handle(bits as usize);
    Handle: |t, bits| t.handle(bits as usize).expect("generated code checks for null");
    &'static Hub: |_, bits| object::hub_at(bits as u32);
    &'static Method: |_, bits| &*(bits as *const Method);
    &'static TypeRecord: |_, bits| linkage::type_record(bits as u32);
    &'static Field: |_, bits| &*(bits as *const Field);
    &'static AtomicU64: |_, bits| &*(bits as u32 as usize as *const AtomicU64);
}

#[inline(always)]
fn run(t: &mut Thread, body: impl FnOnce(&mut Thread) -> JResult<Next>) -> Outcome {
    let _: Jump = match t.scope(body) {
        Ok(Next::Return(result)) => return Outcome { result, resume: std::ptr::null() },
        Ok(Next::Jump(jump)) => jump,
        Err(thrown) => unwind::unwind(t, thrown),
    };
    Outcome { result: 0, resume: &t.exec.resume }
}

macro_rules! entries {
    ($($entry:ident($t:ident $(, $name:ident: $type:ty)*) => $body:expr,)*) => {
        pub(super) fn address_of_entry(entry: Entry) -> usize {
            match entry {$(
                Entry::$entry => {
                    #[allow(unused_mut, unused_variables, unreachable_code, clippy::diverging_sub_expression)]
                    extern "C" fn function(a: u64, b: u64, c: u64, d: u64, t: &mut Thread) -> Outcome {
                        run(t, |$t| {
                            let mut bits = [a, b, c, d].into_iter();
                            // SAFETY: generated code passes what the entry's documentation lists.
                            $(let $name = unsafe { <$type as Argument>::take($t, bits.next().unwrap_or(0)) };)*
                            Ok(Next::from($body))
                        })
                    }
                    function as *const () as usize
                }
            )*}
        }
    };
}

/// An entry's body that only throws.
macro_rules! throws {
    ($thrown:expr) => {
        Err::<(), _>($thrown)?
    };
}

entries! {
    Poll(t) => poll(t, top_frame(t).sp())?,
    NewInstance(t, hub: &'static Hub) => t.allocate_instance(Class::of_hub(hub))?,
    NewArray(t, hub: &'static Hub, length: i32) => t.allocate_array(hub, length)?,
    NewMultiArray(t, hub: &'static Hub, rank: i32, first: u64, stride: i32) => {
        let length = |index: i32| (first as *const i32).wrapping_byte_offset((index * stride) as isize);
        // SAFETY: the caller's frame holds `rank` lengths there.
        let lengths: SmallVec<[i32; 4]> = (0..rank).map(|index| unsafe { length(index).read() }).collect();
        t.new_multi_array(Class::of_hub(hub), &lengths)?
    },
    Throw(t, exception: Option<Handle>) => {
        let exception = non_null(t, exception)?;
        throws!(t.throw_object(exception))
    },
    ThrowNullPointer(t) => throws!(t.throw_null_pointer()),
    ThrowIndexOutOfBounds(t, array: Handle, index: i32) => {
        throws!(t.throw_index_out_of_bounds(index, array.length() as i32))
    },
    ThrowDivisionByZero(t) => throws!(t.throw("java/lang/ArithmeticException", "/ by zero")),
    ThrowClassCast(t, object: Handle, hub: &'static Hub) => {
        throws!(t.throw_class_cast(object.class(), Class::of_hub(hub)))
    },
    ThrowInterrupted(t) => throws!(t.throw_plain("java/lang/InterruptedException")),
    ThrowArrayStore(t, value: Handle) => throws!(t.throw("java/lang/ArrayStoreException", value.class().to_string())),
    ThrowIncompatibleReceiver(t, receiver: Handle, hub: &'static Hub) => {
        throws!(t.throw_missing_interface(receiver.class(), Class::of_hub(hub)))
    },
    MonitorEnter(t, object: Handle) => {
        Next::unless(sync::enter_or_queue(t, object)?.map(|suspension| suspension.finish(t)), 0)
    },
    MonitorExit(t, object: Handle) => sync::exit(t, object)?,
    Substitutable(t, a: Option<Handle>, b: Option<Handle>) => values::are_substitutable(a, b),
    RegisterFinalizer(t, object: Handle) => t.register_finalizer(object)?,
    ObserveSpecies(t, object: Option<Handle>, record: &'static TypeRecord, caller: &'static Method) => {
        crate::vectors::profile::observe(t, object, record, caller)
    },
    IdentityHash(t, object: Handle) => sync::hash_code(t, object)?,
    LoadElement(t, array: Handle, index: i32) => t.load_element(array, index as u32)?,
    StoreElement(t, array: Handle, index: i32, value: Option<Handle>) => t.store_element(array, index as u32, value)?,
    LoadField(t, holder: u64, field: &'static Field) => {
        let holder = holder_of(t, field, holder)?;
        field.load(t, holder)?
    },
    StoreField(t, holder: u64, field: &'static Field, bits: u64) => {
        let (value, holder) = (Value::from_bits(t, field.field_type().kind(), bits), holder_of(t, field, holder)?);
        field.store(t, holder, value)?
    },
    NewNullPointerException(t) => made(t, Thread::throw_null_pointer),
    NewIndexException(t, index: i32, length: i32) => made(t, |t| t.throw_index_out_of_bounds(index, length)),
    NewClassCastException(t, object: Handle, hub: &'static Hub) => {
        made(t, |t| t.throw_class_cast(object.class(), Class::of_hub(hub)))
    },
    NewArrayStoreException(t, value: Handle) => {
        made(t, |t| t.throw("java/lang/ArrayStoreException", value.class().to_string()))
    },
    NewArithmeticException(t) => made(t, |t| t.throw("java/lang/ArithmeticException", "/ by zero")),
    NewNegativeSizeException(t, length: i32) => {
        made(t, |t| t.throw("java/lang/NegativeArraySizeException", length.to_string()))
    },
    NewMultiArrayOfLengths(t, hub: &'static Hub, lengths: Handle) => {
        let lengths: SmallVec<[i32; 4]> = t.elements::<i32>(lengths).into();
        t.new_multi_array(Class::of_hub(hub), &lengths)?
    },
    Initialize(t, hub: &'static Hub) => {
        let again = (Entry::Initialize, crate::metadata::low_address(hub));
        Next::unless(class_wait::initialize(t, Class::of_hub(hub), again)?, 0)
    },
    Deoptimize(t) => Next::Jump(jit::deoptimize(t, &top_frame(t), jit::Cause::Guard)),
    DeoptimizeOnReturn(t) => Next::Jump(jit::deoptimize(t, &top_frame(t), jit::Cause::Return)),
    ReturnToChunk(t, integer: u64, float: u64) => {
        Next::Jump(continuation::return_to_chunk(t, &top_frame(t), integer, float))
    },
    MethodEntry(t) => method_entry(t, &top_frame(t))?,
    LoopHeader(t) => loop_header(t, &top_frame(t))?,
    Resolve(t, cell: &'static AtomicU64) => linkage::resolve(t, &top_frame(t), cell)?,
    Execute(t, cell: &'static AtomicU64) => linkage::execute(t, &top_frame(t), cell)?,
    CallNative(t, method: &'static Method, locals: u64) => {
        // SAFETY: the caller is the method's frame, whose reference map covers its arguments.
        let result = native::call(t, method, unsafe { native::Args::new(locals as usize, -SLOT_SIZE as isize) })?;
        Next::unless(t.exec.native_jump.take(), result)
    },
    EnterFrameMonitor(t, object: Option<Handle>) => {
        let object = non_null(t, object)?;
        Next::unless(monitors::enter(t, &top_frame(t), object)?, 0)
    },
    ExitFrameMonitor(t, object: Option<Handle>) => {
        let object = non_null(t, object)?;
        monitors::exit(t, &top_frame(t), object)?
    },
    ThrowNoRoomForCode(t) => throws!(super::exhaustion::throw(t)),
    UnbalancedReturn(t) => throws!(monitors::fail_return(t, &top_frame(t))),
}

pub(super) fn address_of_leaf(leaf: Leaf) -> usize {
    extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
        dividend % divisor
    }
    extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
        // Script languages hold their integers as doubles. The general case takes a step for each bit.
        let (whole_dividend, whole_divisor) = (dividend as i64, divisor as i64);
        let is_whole = |whole: i64, number: f64| whole > 0 && whole < i64::MAX && whole as f64 == number;
        if is_whole(whole_dividend, dividend) && is_whole(whole_divisor, divisor) {
            return (whole_dividend % whole_divisor) as f64;
        }
        dividend % divisor
    }
    match leaf {
        Leaf::FloatRemainder => float_remainder as *const () as usize,
        Leaf::DoubleRemainder => double_remainder as *const () as usize,
    }
}

/// The exception that `throw` throws.
fn made(t: &mut Thread, throw: impl FnOnce(&mut Thread) -> crate::Thrown) -> Handle {
    let thrown = throw(t);
    t.catch(thrown)
}

fn non_null(t: &mut Thread, object: Option<Handle>) -> JResult<Handle> {
    object.ok_or_else(|| t.throw_null_pointer())
}

fn holder_of(t: &mut Thread, field: &Field, holder: u64) -> JResult<Handle> {
    if field.is_static() { Ok(field.class.mirror()) } else { non_null(t, t.handle(holder as usize)) }
}

fn poll(t: &mut Thread, sp: usize) -> JResult<()> {
    if threads::has_overflowed(t, sp) {
        return Err(t.throw_stack_overflow());
    }
    threads::poll(t);
    t.throw_deferred_access_error()
}

fn poll_baseline(t: &mut Thread, frame: &Frame) -> JResult<()> {
    poll(t, frame.fp - frame.baseline().frame.size() as usize)
}

fn method_entry(t: &mut Thread, frame: &Frame) -> JResult<Next> {
    poll_baseline(t, frame)?;
    let method = frame.code.method;
    if generated().settings.profiling && method.cell.invocation_budget.load(Relaxed) < 0 {
        jit::on_hot_method(t, method);
        if method.cell.entry.load(Relaxed) != baseline_entry(method) {
            return Ok(Next::Jump(resume::call_again(t, frame)));
        }
    }
    Ok(().into())
}

fn loop_header(t: &mut Thread, frame: &Frame) -> JResult<Next> {
    poll_baseline(t, frame)?;
    let is_hot = generated().settings.profiling && frame.code.method.cell.backedge_budget.load(Relaxed) < 0;
    let is_hot = is_hot && !monitors::has_outgrown_slots(t, frame);
    Ok(is_hot.then(|| jit::on_hot_loop(t, frame)).flatten().map_or(().into(), Next::Jump))
}
