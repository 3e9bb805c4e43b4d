//! Makes the exceptions that the VM throws, also when there is no heap or stack to spare.

use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use model::{Class, Failure, Loader, field_offset, loaded_class};

use crate::object::handle::Mirrored;
use crate::thread::Throwables;
use crate::{Handle, JResult, Root, Thread, Thrown, backtrace, known_class, known_method, post, thread};

struct Factory {
    /// Made in advance, by message, for when there is no room to make one.
    spare_errors: Vec<(&'static str, Root)>,
}

/// Readies the errors that must be throwable with no heap or stack to spare. `String` must be initialized.
pub(crate) fn prepare(t: &mut Thread) -> JResult<()> {
    let stack_overflow = known_class!(t, "java/lang/StackOverflowError")?;
    t.initialize(stack_overflow)?;
    let class = known_class!(t, "java/lang/OutOfMemoryError")?;
    t.initialize(class)?;
    let mut spares = Vec::new();
    for message in ["Java heap space", "Metaspace", "Requested array size exceeds VM limit"] {
        let error = bare_error(t, class, Some(message))?;
        spares.push((message, Root::new(t, Some(error))));
    }
    thread::set_throwables(Box::new(Factory { spare_errors: spares }));
    Ok(())
}

impl Throwables for Factory {
    fn throw_new(&self, t: &mut Thread, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        t.scope(|t| {
            t.take_exception();
            new_throwable(t, class, message, cause).map_or_else(|thrown| thrown, |exception| t.throw_object(exception))
        })
    }

    fn throw_stack_overflow(&self, t: &mut Thread) -> Thrown {
        forget_bindings(t);
        throw_bare_error(t, "java/lang/StackOverflowError", None).unwrap_or_else(|thrown| thrown)
    }

    fn throw_out_of_memory(&self, t: &mut Thread, message: &str) -> Thrown {
        post!(t, OutOfMemory(message));
        forget_bindings(t);
        if !std::mem::replace(&mut t.is_making_out_of_memory_error, true) {
            let fresh = throw_bare_error(t, Failure::OUT_OF_MEMORY, Some(message));
            t.is_making_out_of_memory_error = false;
            if let Ok(thrown) = fresh {
                return thrown;
            }
        }
        let (_, spare) = self.spare_errors.iter().find(|(text, _)| *text == message).unwrap_or(&self.spare_errors[0]);
        let error = spare.get(t).expect("a spare error");
        t.throw_object(error)
    }
}

fn new_throwable<'s>(
    t: &mut Thread<'s>,
    class: &str,
    message: Option<&str>,
    cause: Option<Handle>,
) -> JResult<Handle<'s>> {
    let class = t.resolve_class(Loader::boot(), Name::new(class))?;
    let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
    let Some(constructor) = class.declared_method(Name::INIT, Name::new(descriptor)) else {
        return Err(t.throw("java/lang/NoSuchMethodError", format!("{class}.<init>{descriptor}")));
    };
    let message = message.map(|message| t.new_string(message)).transpose()?;
    let exception = t.construct(constructor, message.map(Into::into).as_slice())?;
    if cause.is_some() {
        t.set_ref(exception, field_offset!("java/lang/Throwable", "cause"), cause);
    }
    Ok(exception)
}

/// An error whose constructor has not run, since that would need stack and heap.
fn bare_error<'s>(t: &mut Thread<'s>, class: &Class, message: Option<&str>) -> JResult<Handle<'s>> {
    let error = t.allocate_instance(class)?;
    let message = message.map(|message| t.new_string(message)).transpose()?;
    t.set_ref(error, field_offset!("java/lang/Throwable", "detailMessage"), message);
    Ok(error)
}

fn throw_bare_error(t: &mut Thread, class: &str, message: Option<&str>) -> JResult<Thrown> {
    t.scope(|t| {
        t.take_exception();
        let error = bare_error(t, model::known::loaded_class(class), message)?;
        backtrace::fill_in(t, error)?;
        Ok(t.throw_object(error))
    })
}

/// The `finally` block that unbinds a scoped value can fail for lack of stack or heap. So those errors make the thread
/// forget its bindings, and the library then asks for those of the newest frame that bound any.
fn forget_bindings(t: &Thread) {
    let Some(thread) = t.java_thread() else { return };
    let offset = field_offset!("java/lang/Thread", "scopedValueBindings");
    let never_bound = loaded_class!("java/lang/Thread").mirror();
    if t.get_ref(thread, offset).is_some_and(|bindings| !bindings.is_same(never_bound)) {
        t.set_ref(thread, offset, None);
        t.words.scoped_value_cache.store(None, Relaxed);
    }
}

/// Runs the exception's `printStackTrace`, and drops any exception from that.
pub fn print_stack_trace(t: &mut Thread, exception: Handle) {
    let printed = known_method!(t, "java/lang/Throwable", "printStackTrace", "()V")
        .and_then(|print| t.call_virtual::<()>(print, &[exception.into()]));
    if printed.is_err() {
        t.take_exception();
        eprintln!("{}: {}", exception.class(), t.detail_message(exception).unwrap_or_default());
    }
}
