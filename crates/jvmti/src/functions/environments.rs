//! An environment's capabilities, events and storage.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use jni::c_memory;
use runtime::debugging::points;
use runtime::{Handle, Thread, java_thread, lifecycle, thread_control};

use crate::capability::{Bitfields, Capabilities, Capability};
use crate::entry::{AnyThread, Call, Count, functions};
use crate::environment;
use crate::error::{Error, Result};
use crate::event_type::EventType;
use crate::events::{self, deferred};

pub(super) fn set_enabled(
    t: Option<&mut Thread>,
    call: &Call,
    event: EventType,
    thread: Option<Handle>,
    is_enabled: bool,
) -> Result {
    let rules = event.rules();
    Error::IllegalArgument.unless(thread.is_none() || rules.is_per_thread)?;
    rules.capability.filter(|_| is_enabled).map_or(Ok(()), |capability| call.require(capability))?;
    let id = t.as_ref().zip(thread).map(|(t, thread)| java_thread::id_of(t.raw(thread)));
    let mut guard = call.state.write();
    let state = &mut *guard;
    let enabled = id.map_or(&mut state.enabled, |id| state.enabled_for.entry(id).or_default());
    *enabled = if is_enabled { *enabled | event.bit() } else { *enabled & !event.bit() };
    if let Some(id) = id.filter(|_| *enabled == 0) {
        state.enabled_for.remove(&id);
    }
    if event == EventType::ClassFileLoadHook && is_enabled {
        state.retransforms.get_or_insert(state.capabilities.has(Capability::RetransformClasses));
    }
    drop(guard);
    events::update(t, thread);
    Ok(())
}

fn set_prefixes(call: &Call, prefixes: Vec<Vec<u8>>) -> Result {
    call.state.write().native_prefixes = prefixes;
    let all = environment::all().into_iter().flat_map(|env| env.state.read().native_prefixes.clone());
    jni::binding::set_native_prefixes(all.collect());
    Ok(())
}

functions! {
    #[anywhere(ON_LOAD_OR_LIVE)]
    fn GetPotentialCapabilities(_, call) -> Capabilities {
        Ok(call.potential_capabilities())
    }

    #[anywhere(ANY)]
    fn GetCapabilities(_, call) -> Capabilities {
        Ok(call.state.read().capabilities)
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn AddCapabilities(_, call, asked: NonNull<Bitfields>) {
        // SAFETY: the agent vouches for the structure.
        let asked = Capabilities::from_c(unsafe { asked.as_ref() });
        Error::NotAvailable.unless(asked.without(call.potential_capabilities()).is_empty())?;
        if !asked.among(Capabilities::DEBUGGING).is_empty() {
            model::make_debuggable();
        }
        if !asked.among(Capabilities::OVER_THREADS).is_empty() {
            thread_control::activate();
        }
        let mut state = call.state.write();
        state.capabilities = state.capabilities.with(asked);
        Ok(())
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn RelinquishCapabilities(_, call, given_up: NonNull<Bitfields>) {
        let mut state = call.state.write();
        // SAFETY: the agent vouches for the structure.
        state.capabilities = state.capabilities.without(Capabilities::from_c(unsafe { given_up.as_ref() }));
        Ok(())
    }

    #[in_vm_if_attached(ON_LOAD_OR_LIVE)]
    fn SetEventCallbacks(t, call, callbacks: *const usize, bytes: Count) {
        let count = if callbacks.is_null() { 0 } else { bytes.0 / size_of::<usize>() };
        // SAFETY: the agent vouches for the structure and its size.
        let given = unsafe { c_memory::borrowed(callbacks, count as i32) }.iter().copied().chain(std::iter::repeat(0));
        call.state.write().callbacks[EventType::VmInit.index()..]
            .iter_mut()
            .zip(given)
            .for_each(|(place, function)| *place = function);
        events::update(t, None);
        Ok(())
    }

    #[in_vm_if_attached(ON_LOAD_OR_LIVE)]
    fn SetEventNotificationMode(t, call, mode: i32, event: i32, thread: Option<Handle>) {
        if let Some(t) = t.as_ref().filter(|_| thread.is_some()) {
            AnyThread::of(thread)?.alive(t)?;
        }
        set_enabled(t, call, EventType::numbered(event).ok_or(Error::InvalidEventType)?, thread, mode == 1)
    }

    #[in_vm(LIVE)]
    fn GenerateEvents(t, call, event: i32) {
        match EventType::numbered(event) {
            Some(EventType::CompiledMethodLoad) => {
                call.require(Capability::CompiledMethodLoadEvents).map(|()| deferred::replay_code(t, call))
            }
            Some(EventType::DynamicCodeGenerated) => {
                deferred::replay_stubs(t, call);
                Ok(())
            }
            _ => Err(Error::IllegalArgument),
        }
    }

    #[in_vm_if_attached(ANY)]
    fn DisposeEnvironment(t, call) {
        let has_events_of_threads = !call.state.read().enabled_for.is_empty();
        call.dispose();
        set_prefixes(call, Vec::new())?;
        let Some(t) = t else {
            events::update(None, None);
            return Ok(());
        };
        call.tags.lock().clear();
        points::remove_those_of(t, call.agent());
        let threads = if has_events_of_threads { lifecycle::all_java_threads(t) } else { Vec::new() };
        threads.into_iter().map(Some).chain([None]).for_each(|thread| events::update(Some(t), thread));
        Ok(())
    }

    #[anywhere(ANY)]
    fn SetEnvironmentLocalStorage(_, call, data: usize) {
        call.storage.store(data, Relaxed);
        Ok(())
    }

    #[anywhere(ANY)]
    fn GetEnvironmentLocalStorage(_, call) -> usize {
        Ok(call.storage.load(Relaxed))
    }

    #[anywhere(ANY, SetNativeMethodPrefix)]
    fn SetNativeMethodPrefix(_, call, prefix: Option<&CStr>) {
        set_prefixes(call, prefix.iter().map(|prefix| prefix.to_bytes().to_vec()).collect())
    }

    #[anywhere(ANY, SetNativeMethodPrefix)]
    fn SetNativeMethodPrefixes(_, call, count: Count, prefixes: NonNull<*const c_char>) {
        // SAFETY: the agent vouches for the array.
        let prefixes = unsafe { call.each::<&CStr>(prefixes.as_ptr(), count) };
        set_prefixes(call, prefixes.into_iter().map(|prefix| Ok(prefix?.to_bytes().to_vec())).collect::<Result<_>>()?)
    }
}
