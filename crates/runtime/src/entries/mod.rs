//! The Rust side of each runtime entry.

use crate::debugging;
use crate::gc::sampling;
use crate::values::adaptive;
use model::later::Loans;

mod class_wait;
mod linkage;
mod monitors;
mod polls;
mod species;
pub(crate) mod unwind;

use std::sync::atomic::AtomicU64;

use codegen::abi::{Entry, Leaf, Outcome};
use codegen::baseline::records::TypeRecord;
use layout::{Bits, Hub, LowId};
use model::{Class, Field, Method};
use smallvec::SmallVec;

use crate::baseline::{exhaustion, links};
use crate::frames::Jump;
use crate::frames::walk::top_frame;
use crate::object::handle::Mirrored;
use crate::tier::{DeoptimizationCause, optimizing_tier};
use crate::{Handle, IntoBits, JResult, Thread, Thrown, Value, continuation, native, sync, values};

/// How an entry that did not throw goes on.
enum Next {
    Return(Bits),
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
    fn unless(jump: Option<Jump>, result: Bits) -> Self {
        jump.map_or(Next::Return(result), Next::Jump)
    }
}

/// A type of an entry's parameter.
trait Argument<'s> {
    /// # Safety
    /// `bits` must be what generated code passes for this type.
    unsafe fn take(t: &Thread<'s>, bits: Bits) -> Self;
}

macro_rules! arguments {
    ($($type:ty: |$t:pat_param, $bits:ident| $value:expr;)*) => {$(
        impl<'s> Argument<'s> for $type {
            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn take($t: &Thread<'s>, $bits: Bits) -> Self {
                // SAFETY: the caller vouches for the bits. The calling frame keeps its code's classes, and so
                // all metadata that it can name, for longer than the entry's scope.
                unsafe { $value }
            }
        }
    )*};
}

arguments! {
    Bits: |_, bits| bits;
    u64: |_, bits| bits.0;
    i32: |_, bits| bits.0 as i32;
    Option<Handle<'s>>: |t, bits| t.object_in(bits);
    Handle<'s>: |t, bits| t.object_in(bits).expect("generated code checks for null");
    &'s Hub: |_, bits| Class::hub_at(bits.0 as u32);
    &'s Method: |_, bits| &*(bits.0 as *const Method);
    &'s TypeRecord: |_, bits| links::type_record(LowId(bits.0 as u32));
    &'s Field: |_, bits| &*(bits.0 as *const Field);
    &'s AtomicU64: |_, bits| &*LowId(bits.0 as u32).pointer();
}

#[inline(always)]
fn run(t: &mut Thread, body: impl FnOnce(&mut Thread) -> JResult<Next>) -> Outcome {
    let loans = Loans::so_far();
    let next = t.scope(|t| body(t)).unwrap_or_else(|thrown| Next::Jump(unwind::unwind(t, thrown)));
    // SAFETY: this is where the call into the VM ends.
    unsafe { loans.end_later_ones() };
    match next {
        Next::Return(Bits(result)) => Outcome { result, resume: std::ptr::null() },
        Next::Jump(_) => Outcome { result: 0, resume: &t.execution.resume },
    }
}

macro_rules! entries {
    ($($entry:ident($t:ident $(, $name:ident: $type:ty)*) => $body:expr,)*) => {
        pub(crate) fn address_of_entry(entry: Entry) -> usize {
            match entry {$(
                Entry::$entry => {
                    #[allow(unused_mut, unused_variables, unreachable_code, clippy::diverging_sub_expression)]
                    extern "C" fn function(a: Bits, b: Bits, c: Bits, d: Bits, t: &mut Thread) -> Outcome {
                        run(t, |$t| {
                            let mut bits = [a, b, c, d].into_iter();
                            // SAFETY: generated code passes what the entry's documentation lists.
                            $(let $name = unsafe { <$type as Argument>::take($t, bits.next().unwrap_or_default()) };)*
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
    Poll(t) => polls::optimized(t, &top_frame(t))?,
    NewInstance(t, hub: &Hub) => t.allocate_instance(Class::of_hub(hub)).map(|new| sampling::consider(t, new))?,
    NewArray(t, hub: &Hub, length: i32) => {
        // Optimized code counts on getting this very hub.
        let may_adapt = adaptive::is_long_enough(Class::of_hub(hub), length) && top_frame(t).optimized_site().is_none();
        let new = if may_adapt { adaptive::new_array(t, Class::of_hub(hub), length) } else { t.allocate_array(hub, length) };
        sampling::consider(t, new?)
    },
    NewAdaptiveArray(t, hub: &Hub, length: i32) => {
        adaptive::new_array(t, Class::of_hub(hub), length).map(|new| sampling::consider(t, new))?
    },
    NewMultiArray(t, hub: &Hub, rank: i32, first: u64, stride: i32) => {
        let length = |index: i32| (first as *const i32).wrapping_byte_offset((index * stride) as isize);
        // SAFETY: the caller's frame holds `rank` lengths there.
        let lengths: SmallVec<[i32; 4]> = (0..rank).map(|index| unsafe { length(index).read() }).collect();
        adaptive::new_multi_array(t, Class::of_hub(hub), &lengths)?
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
    ThrowClassCast(t, object: Handle, hub: &Hub) => {
        throws!(t.throw_class_cast(object.class(), Class::of_hub(hub)))
    },
    ThrowInterrupted(t) => throws!(t.throw_plain("java/lang/InterruptedException")),
    ThrowArrayStore(t, value: Handle) => throws!(t.throw("java/lang/ArrayStoreException", value.class().to_string())),
    ThrowIncompatibleReceiver(t, receiver: Handle, hub: &Hub) => {
        throws!(t.throw_missing_interface(receiver.class(), Class::of_hub(hub)))
    },
    MonitorEnter(t, object: Handle) => {
        Next::unless(sync::enter_or_queue(t, object)?.map(|suspension| suspension.finish(t)), Bits(0))
    },
    MonitorExit(t, object: Handle) => sync::exit(t, object)?,
    Substitutable(t, a: Option<Handle>, b: Option<Handle>) => values::are_substitutable(t.raw_or_null(a), t.raw_or_null(b)),
    RegisterFinalizer(t, object: Handle) => t.register_finalizer(object)?,
    ObserveSpecies(t, object: Option<Handle>, record: &TypeRecord, caller: &Method) => {
        species::observe(t, object, record, caller)
    },
    IdentityHash(t, object: Handle) => values::hash_code(t, t.raw(object)),
    LoadElement(t, array: Handle, index: i32) => t.load_element(array, index as u32)?,
    StoreElement(t, array: Handle, index: i32, value: Option<Handle>) => t.store_element(array, index as u32, value)?,
    LoadField(t, holder: Bits, field: &Field) => {
        let holder = holder_of(t, field, holder)?;
        t.load_field(field, holder)?
    },
    StoreField(t, holder: Bits, field: &Field, bits: Bits) => {
        // SAFETY: generated code passes a value of the field's kind.
        let value = unsafe { Value::from_bits(t, field.field_type().kind(), bits) };
        let holder = holder_of(t, field, holder)?;
        t.store_field(field, holder, value)?
    },
    NewNullPointerException(t) => made(t, Thread::throw_null_pointer),
    NewIndexException(t, index: i32, length: i32) => made(t, |t| t.throw_index_out_of_bounds(index, length)),
    NewClassCastException(t, object: Handle, hub: &Hub) => {
        made(t, |t| t.throw_class_cast(object.class(), Class::of_hub(hub)))
    },
    NewArrayStoreException(t, value: Handle) => {
        made(t, |t| t.throw("java/lang/ArrayStoreException", value.class().to_string()))
    },
    NewArithmeticException(t) => made(t, |t| t.throw("java/lang/ArithmeticException", "/ by zero")),
    NewNegativeSizeException(t, length: i32) => {
        made(t, |t| t.throw("java/lang/NegativeArraySizeException", length.to_string()))
    },
    NewMultiArrayOfLengths(t, hub: &Hub, lengths: Handle) => {
        let lengths: SmallVec<[i32; 4]> = t.elements::<i32>(lengths).into();
        adaptive::new_multi_array(t, Class::of_hub(hub), &lengths)?
    },
    Initialize(t, hub: &Hub) => {
        let again = (Entry::Initialize, LowId::of(hub).0);
        Next::unless(class_wait::initialize(t, Class::of_hub(hub), again)?, Bits(0))
    },
    Deoptimize(t) => deoptimize(t, DeoptimizationCause::Guard),
    DeoptimizeOnReturn(t) => deoptimize(t, DeoptimizationCause::Return),
    ReturnToChunk(t, integer: Bits, float: Bits) => {
        Next::Jump(continuation::return_to_chunk(t, &top_frame(t), integer, float))
    },
    MethodEntry(t) => polls::method_entry(t, &top_frame(t))?,
    LoopHeader(t) => polls::loop_header(t, &top_frame(t))?,
    Hook(t) => Next::unless(debugging::at_instruction(t, &top_frame(t))?, Bits(0)),
    Resolve(t, cell: &AtomicU64) => linkage::resolve(t, &top_frame(t), cell)?,
    Execute(t, cell: &AtomicU64) => linkage::execute(t, &top_frame(t), cell)?,
    CallNative(t, method: &Method, locals: u64) => {
        // SAFETY: the caller is the method's frame, whose reference map covers its arguments.
        let result = native::call(t, method, unsafe { native::Args::new(locals as usize) });
        match t.take_native_jump() {
            Some(jump) => Next::Jump(jump),
            // SAFETY: the native has just returned that.
            None if t.is_hooked() => Next::Return(unsafe { debugging::after_native(t, &top_frame(t), result) }?),
            None => Next::Return(result?),
        }
    },
    EnterFrameMonitor(t, object: Option<Handle>) => {
        let object = non_null(t, object)?;
        Next::unless(monitors::enter(t, &top_frame(t), object)?, Bits(0))
    },
    ExitFrameMonitor(t, object: Option<Handle>) => {
        let object = non_null(t, object)?;
        monitors::exit(t, &top_frame(t), object)?
    },
    ThrowNoRoomForCode(t) => throws!(exhaustion::throw(t)),
    UnbalancedReturn(t) => throws!(monitors::fail_return(t, &top_frame(t))),
}

pub(crate) fn address_of_leaf(leaf: Leaf) -> usize {
    match leaf {
        Leaf::FloatRemainder => kernels::float_remainder as *const () as usize,
        Leaf::DoubleRemainder => kernels::double_remainder as *const () as usize,
    }
}

/// The exception that `throw` throws.
fn made<'s>(t: &mut Thread<'s>, throw: impl FnOnce(&mut Thread<'s>) -> Thrown) -> Handle<'s> {
    let thrown = throw(t);
    t.catch(thrown)
}

fn non_null<'a>(t: &mut Thread, object: Option<Handle<'a>>) -> JResult<Handle<'a>> {
    object.ok_or_else(|| t.throw_null_pointer())
}

/// For a static field, generated code passes no holder.
fn holder_of<'s>(t: &mut Thread<'s>, field: &'s Field, holder: Bits) -> JResult<Handle<'s>> {
    if field.is_static() {
        return Ok(field.class().mirror());
    }
    // SAFETY: the entry has had no safepoint yet.
    let holder = unsafe { t.object_in(holder) };
    non_null(t, holder)
}

fn deoptimize(t: &mut Thread, cause: DeoptimizationCause) -> Next {
    Next::Jump(optimizing_tier().deoptimize(t, &top_frame(t), cause))
}
