//! The natives of `java.lang.Thread`, and parking.

use std::sync::atomic::Ordering::Relaxed;

use runtime::handle::address_of;
use runtime::native::Natives;
use runtime::{Handle, JResult, Thread, known_class, sync, threads, vm};

const THREAD: &str = "java/lang/Thread";

pub fn register(natives: &mut Natives) {
    natives.add(THREAD, "currentThread", |t: &mut Thread| Ok(t.java_thread()));
    natives.add(THREAD, "currentCarrierThread", |t: &mut Thread| Ok(t.carrier_thread()));
    natives.add(THREAD, "scopedValueCache", scoped_value_cache);
    natives.add(THREAD, "setScopedValueCache", set_scoped_value_cache);
    // Only the optimizer, which must not remove the object, has anything to do here.
    natives.add(THREAD, "ensureMaterializedForStackWalk", |_: &mut Thread, _: Option<Handle>| Ok(()));
    natives.add(THREAD, "yield0", yield_now);
    natives.add("jdk/internal/misc/Unsafe", "park", park);
    natives.add("jdk/internal/misc/Unsafe", "unpark", unpark);
}

fn scoped_value_cache(t: &mut Thread) -> JResult<Option<Handle>> {
    Ok(t.handle(t.words.scoped_value_cache.load(Relaxed)))
}

fn set_scoped_value_cache(t: &mut Thread, cache: Option<Handle>) -> JResult<()> {
    t.words.scoped_value_cache.store(address_of(cache), Relaxed);
    Ok(())
}

fn yield_now(t: &mut Thread) -> JResult<()> {
    sync::yield_now(t);
    Ok(())
}

fn park(t: &mut Thread, _unsafe: Handle, is_absolute: bool, time: i64) -> JResult<()> {
    sync::park(t, is_absolute, time);
    Ok(())
}

fn unpark(_: &mut Thread, _unsafe: Handle, thread: Option<Handle>) -> JResult<()> {
    thread.into_iter().for_each(sync::unpark);
    Ok(())
}

crate::entry! {
    fn JVM_StartThread(t, thread: Handle) -> JResult<()> {
        threads::start(t, thread)
    }

    fn JVM_CurrentThread(t, _class: usize) -> JResult<Option<Handle>> {
        Ok(t.java_thread())
    }

    fn JVM_CurrentCarrierThread(t, _class: usize) -> JResult<Option<Handle>> {
        Ok(t.carrier_thread())
    }

    fn JVM_Yield(t, _class: usize) -> JResult<()> {
        yield_now(t)
    }

    fn JVM_SleepNanos(t, _class: usize, nanoseconds: i64) -> JResult<()> {
        sync::sleep(t, nanoseconds)
    }

    fn JVM_Interrupt(_, thread: Handle) -> JResult<()> {
        sync::interrupt(thread);
        Ok(())
    }

    /// Linux lets only privileged processes raise a priority, so, as on HotSpot, priorities have no effect.
    fn JVM_SetThreadPriority(t, thread: Handle, priority: i32) -> JResult<()> {
        if let Some(holder) = t.get_ref(thread, runtime::field_offset!(THREAD, "holder")) {
            holder.set(runtime::field_offset!("java/lang/Thread$FieldHolder", "priority"), priority);
        }
        Ok(())
    }

    fn JVM_SetNativeThreadName(t, thread: Handle, name: Handle) -> JResult<()> {
        if t.carrier_thread().is_some_and(|current| current.is_same(thread)) {
            threads::set_native_name(&t.read_string(name));
        }
        Ok(())
    }

    fn JVM_GetAllThreads(t, _class: usize) -> JResult<Handle> {
        let all = threads::all_java_threads(t);
        let class = known_class!(t, THREAD)?;
        t.new_object_array(class, &all)
    }

    fn JVM_GetNextThreadIdOffset(_, _class: usize) -> JResult<usize> {
        Ok(threads::next_id_address())
    }

    fn JVM_ScopedValueCache(t, _class: usize) -> JResult<Option<Handle>> {
        scoped_value_cache(t)
    }

    fn JVM_SetScopedValueCache(t, _class: usize, cache: Option<Handle>) -> JResult<()> {
        set_scoped_value_cache(t, cache)
    }

    fn JVM_EnsureMaterializedForStackWalk_func(_, _class: usize, _object: usize) -> JResult<()> {
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    runtime::process::processors(&vm().options) as i32
}
