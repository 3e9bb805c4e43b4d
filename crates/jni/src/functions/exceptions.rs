//! Throwing, inspecting and clearing exceptions from C.

use std::ffi::CStr;

use classfile::Name;
use model::Class;
use runtime::{Handle, JResult, Thread, Value, frames, java_thread, throwables};

use crate::entry;
use crate::entry::Status;

entry! {
    unexported


    fn Throw(t, exception: Handle) -> JResult<Status> {
        let _pending = t.throw_object(exception);
        Ok(Status(0))
    }

    fn ThrowNew(t, class: &Class, message: Option<&CStr>) -> JResult<Status> {
        t.take_exception();
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(Name::INIT, Name::new(descriptor)) else {
            return Err(t.throw("java/lang/NoSuchMethodError", format!("{class}.<init>{descriptor}")));
        };
        let message = message.map(|text| t.new_string_from_name(Name(text.to_bytes()))).transpose()?;
        let exception = t.construct(constructor, message.map(Value::from).as_slice())?;
        let _pending = t.throw_object(exception);
        Ok(Status(0))
    }

    fn ExceptionOccurred(t) -> JResult<Option<Handle<'s>>> {
        Ok(t.pending_exception())
    }

    fn ExceptionClear(t) -> JResult<()> {
        t.clear_exception();
        Ok(())
    }

    fn ExceptionDescribe(t) -> JResult<()> {
        if let Some(exception) = t.take_exception() {
            eprint!(
                "Exception in thread \"{}\" ",
                t.peek(&t.words.current_thread).map(java_thread::name_of).unwrap_or_default()
            );
            throwables::print_stack_trace(t, exception);
        }
        Ok(())
    }

    fn FatalError(t, message: &CStr) -> JResult<()> {
        fatal_error(Some(t), &message.to_string_lossy())
    }
}

/// Prints the message, with the stack of a thread that is inside the VM.
pub(crate) fn report(t: Option<&Thread>, severity: &str, message: &str) {
    let frames = t.into_iter().flat_map(frames::java_frames);
    let trace: String = frames.map(|frame| format!("\n\tat {frame}")).collect();
    println!("{severity} in native method: {message}{trace}");
}

pub(crate) fn fatal_error(t: Option<&Thread>, message: &str) -> ! {
    report(t, "FATAL ERROR", message);
    std::process::abort()
}

/// Needs no transition, since the collector never changes whether the word is null.
#[allow(non_snake_case)]
pub(crate) extern "C" fn ExceptionCheck(t: &Thread) -> bool {
    t.check_exception().is_err()
}
