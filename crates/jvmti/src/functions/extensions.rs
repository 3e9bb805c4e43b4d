//! HotSpot's extensions, which the JDK's debugger agent and profilers look up by name.

use std::ffi::c_char;

use model::field_offset;
use runtime::call_stack::CallStack;
use runtime::java_thread::virtual_thread;
use runtime::{Handle, vm};

use super::environments::set_enabled;
use crate::entry::{Alive, Answer, AnyThread, Call, c_structures, functions};
use crate::error::{Error, Result};
use crate::event_type::EventType;
use crate::memory::{self, text};

/// `jvmtiParamKind`.
const IN: i32 = 91;
const IN_POINTER: i32 = 92;
const OUT: i32 = 96;
/// `jvmtiParamTypes`.
const BOOLEAN: i32 = 108;
const THREAD: i32 = 110;
const CHARACTER: i32 = 115;
const JNI: i32 = 117;

c_structures! {
    struct Parameter { name: *mut c_char, kind: i32, base_type: i32, may_be_null: u8 }

    struct Description { id: *mut c_char, summary: *mut c_char, parameter_count: i32, parameters: *mut Parameter }

    struct FunctionInfo { function: *const (), description: Description, error_count: i32, errors: *mut i32 }

    struct EventInfo { index: i32, description: Description }
}

fn describe(call: &Call, name: &str, summary: &str, parameters: &[(&str, i32, i32)]) -> Result<Description> {
    let parameter = |&(name, kind, base_type): &(&str, i32, i32)| {
        Ok(Parameter { name: text(name.as_bytes())?, kind, base_type, may_be_null: 0 })
    };
    Ok(Description {
        id: text(format!("com.sun.hotspot.{name}").as_bytes())?,
        summary: text(summary.as_bytes())?,
        parameter_count: parameters.len() as i32,
        parameters: parameters.iter().map(parameter).collect::<Result<Vec<_>>>()?.into_c(call)?,
    })
}

functions! {
    #[anywhere(ANY)]
    fn IsClassUnloadingEnabled(_, _) -> bool {
        Ok(vm().options.class_unloading)
    }

    #[in_vm(LIVE, SupportVirtualThreads)]
    fn GetVirtualThread(t, _, carrier: Alive) -> Option<Handle<'s>> {
        Error::InvalidThread.unless(!virtual_thread::is_virtual(carrier.0))?;
        let current = CallStack::inspect(t, carrier.0, |t, stack| t.load_root(&stack.runner?.words.current_thread));
        Ok(current.flatten().filter(|&thread| virtual_thread::is_virtual(thread)))
    }

    #[in_vm(LIVE, SupportVirtualThreads)]
    fn GetCarrierThread(t, _, thread: AnyThread) -> Option<Handle<'s>> {
        Error::InvalidThread.unless(virtual_thread::is_virtual(thread.0))?;
        Ok(t.get_ref(thread.0, field_offset!(virtual_thread::CLASS, "carrierThread")))
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn GetExtensionFunctions(_, call) => [FunctionInfo] {
        let of_threads = [("Thread", IN, THREAD), ("Result", OUT, THREAD)];
        let errors = [Error::MustPossessCapability as i32, Error::InvalidThread as i32];
        let info = |function, name: &str, summary, parameters, errors: &[i32]| {
            Ok(FunctionInfo {
                function,
                description: describe(call, &format!("functions.{name}"), summary, parameters)?,
                error_count: errors.len() as i32,
                errors: memory::array(errors)?,
            })
        };
        Result::from_iter([
            info(
                IsClassUnloadingEnabled as *const (),
                "IsClassUnloadingEnabled",
                "Whether classes can be unloaded",
                &[("Result", OUT, BOOLEAN)],
                &[],
            ),
            info(
                GetVirtualThread as *const (),
                "GetVirtualThread",
                "The virtual thread that a platform thread carries",
                &of_threads,
                &errors,
            ),
            info(
                GetCarrierThread as *const (),
                "GetCarrierThread",
                "The platform thread that carries a virtual thread",
                &of_threads,
                &errors,
            ),
        ])
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn GetExtensionEvents(_, call) => [EventInfo] {
        let info = |event: EventType, name: &str, summary, subject| {
            let description =
                describe(call, &format!("events.{name}"), summary, &[("JNI Environment", IN_POINTER, JNI), subject])?;
            Ok(EventInfo { index: event as i32, description })
        };
        Result::from_iter([
            info(EventType::ClassUnload, "ClassUnload", "A class has been unloaded", ("Class", IN_POINTER, CHARACTER)),
            info(
                EventType::VirtualThreadMount,
                "VirtualThreadMount",
                "A virtual thread has got a carrier",
                ("Thread", IN, THREAD),
            ),
            info(
                EventType::VirtualThreadUnmount,
                "VirtualThreadUnmount",
                "A virtual thread leaves its carrier",
                ("Thread", IN, THREAD),
            ),
        ])
    }

    #[in_vm_if_attached(ON_LOAD_OR_LIVE)]
    fn SetExtensionEventCallback(t, call, index: i32, function: usize) {
        let event = EventType::numbered(index).filter(|event| event.is_extension()).ok_or(Error::IllegalArgument)?;
        call.state.write().callbacks[event.index()] = function;
        // As on HotSpot, the other two must also be enabled.
        let is_enabled = call.state.read().enabled & event.bit() != 0;
        set_enabled(t, call, event, None, if event == EventType::ClassUnload { function != 0 } else { is_enabled })
    }
}
