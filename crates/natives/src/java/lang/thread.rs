//! The VM's side of `java.lang.Thread`.

use model::{Method, field_offset};
use runtime::call_stack::CallStack;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Ref, Thread, backtrace, class_natives, java_thread, known_class, lifecycle, sync};

use crate::java::lang::stack_trace_element;
use crate::support::QuickInt;

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Thread", {
    "currentThread" => current,
    "currentCarrierThread" => current_carrier,
    "setCurrentThread" => |t: &mut Thread, _carrier: Handle, thread: Handle| sync::set_current_thread(t, t.raw(thread)),
    "holdsLock" => |t: &mut Thread, object: Handle| sync::holds_lock(t, t.raw(object)),
    "scopedValueCache" => scoped_value_cache,
    "setScopedValueCache" => set_scoped_value_cache,
    // Only the optimizer, which must not remove the object, has anything to do here.
    "ensureMaterializedForStackWalk" => |_: &mut Thread| (),
    "yield0" => sync::yield_now,
}, quick {
    "holdsLock" => quick_holds_lock,
    "setCurrentThread" => quick_set_current,
});

fn current<'s>(t: &mut Thread<'s>) -> Option<Handle<'s>> {
    t.java_thread()
}

fn current_carrier<'s>(t: &mut Thread<'s>) -> Option<Handle<'s>> {
    t.carrier_thread()
}

extern "C" fn quick_set_current(_carrier: Ref, thread: Option<Ref>) -> u64 {
    thread.inspect(|&thread| sync::set_current_thread(thread.thread(), thread)).is_some().into()
}

extern "C" fn quick_holds_lock(object: Option<Ref>) -> QuickInt {
    object.map(|object| i32::from(sync::holds_lock(object.thread(), object))).into()
}

pub fn scoped_value_cache<'s>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    Ok(t.load_root(&t.words.scoped_value_cache))
}

pub fn set_scoped_value_cache(t: &mut Thread, cache: Option<Handle>) -> JResult<()> {
    t.store_root(&t.words.scoped_value_cache, cache);
    Ok(())
}

/// Of `runWith`.
const BINDINGS_LOCAL: u16 = 1;

fn binds_values(method: &Method) -> bool {
    method.name() == "runWith"
        && ["java/lang/Thread", "java/lang/ScopedValue$Carrier"].iter().any(|name| method.class().is_boot_class(name))
}

/// Recovers the thread's scoped value bindings from its stack, after an error has made it forget them.
pub fn find_bindings<'s>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    let stack = CallStack::of_runner(t, t);
    let mut frames = stack.frames().take_while(|frame| !frame.is_virtual_thread_entry());
    Ok(t.handle_or_null(frames.find_map(|frame| frame.object_in_local(t, binds_values, BINDINGS_LOCAL))))
}

/// Linux lets only privileged processes raise a priority, so, as on HotSpot, priorities have no effect.
pub fn set_priority(t: &mut Thread, thread: Handle, priority: i32) -> JResult<()> {
    if let Some(holder) = t.get_ref(thread, field_offset!(java_thread::CLASS, "holder")) {
        holder.set(field_offset!("java/lang/Thread$FieldHolder", "priority"), priority);
    }
    Ok(())
}

pub fn set_native_name(t: &mut Thread, thread: Handle, name: Handle) -> JResult<()> {
    if t.carrier_thread().is_some_and(|current| current.is_same(thread)) {
        os::thread::set_name(&t.read_string(name));
    }
    Ok(())
}

pub fn all<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let all = lifecycle::all_java_threads(t);
    let class = known_class!(t, java_thread::CLASS)?;
    t.new_object_array(class, &all)
}

/// Null for a thread that is not running.
pub fn stack_trace<'s>(t: &mut Thread<'s>, thread: Handle) -> JResult<Option<Handle<'s>>> {
    let frames = backtrace::capture_thread(t, thread);
    frames.map(|frames| stack_trace_element::array_of(t, &frames)).transpose()
}

pub fn stack_traces<'s>(t: &mut Thread<'s>, threads: Handle) -> JResult<Handle<'s>> {
    let threads: Vec<_> = (0..threads.length()).filter_map(|index| t.get_element(threads, index)).collect();
    let traces = backtrace::capture_threads(t, &threads);
    let element = known_class!(t, "java/lang/StackTraceElement").and_then(|element| t.array_class(element))?;
    t.map_to_array(element, &traces, |t, frames| {
        frames.as_ref().map(|frames| stack_trace_element::array_of(t, frames)).transpose()
    })
}
