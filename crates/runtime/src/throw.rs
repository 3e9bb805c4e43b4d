//! Raises and catches Java exceptions in the runtime.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;

use crate::gc::Root;
use crate::{Class, Handle, Loader, Thread, backtrace, field_offset, known_class, modules};

/// Proof that an exception is pending in the thread.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// An exception that has not been made yet, from code that cannot or need not run Java.
#[derive(Clone, Debug)]
pub struct Failure {
    pub class: &'static str,
    pub message: String,
}

impl Failure {
    pub fn new(class: &'static str, message: String) -> Self {
        Self { class, message }
    }

    pub fn incompatible(message: String) -> Self {
        Self::new("java/lang/IncompatibleClassChangeError", message)
    }

    pub fn illegal_access(message: String) -> Self {
        Self::new("java/lang/IllegalAccessError", message)
    }

    pub fn throw(&self, t: &mut Thread) -> Thrown {
        t.throw(self.class, &self.message)
    }
}

/// Errors made in advance, by message, for when there is no room to make one.
static SPARE_ERRORS: OnceLock<Vec<(&'static str, Root)>> = OnceLock::new();

/// Readies the errors that must be throwable with no heap or stack to spare. `String` must be initialized.
pub fn prepare(t: &mut Thread) -> JResult<()> {
    known_class!(t, "java/lang/StackOverflowError")?.initialize(t)?;
    let class = known_class!(t, "java/lang/OutOfMemoryError")?;
    class.initialize(t)?;
    let mut spares = Vec::new();
    for message in ["Java heap space", "Metaspace", "Requested array size exceeds VM limit"] {
        let error = t.bare_error(class, Some(message))?;
        spares.push((message, Root::new(t, Some(error))));
    }
    SPARE_ERRORS.get_or_init(|| spares);
    Ok(())
}

impl Thread {
    pub fn throw_object(&mut self, exception: Handle) -> Thrown {
        self.words.pending_exception.store(exception.address(), Relaxed);
        Thrown(())
    }

    pub fn pending_exception(&self) -> Option<Handle> {
        self.handle(self.words.pending_exception.load(Relaxed))
    }

    /// `Err` if Java or native code has left an exception pending.
    #[inline]
    pub fn check_exception(&self) -> JResult<()> {
        if self.words.pending_exception.load(Relaxed) == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    pub fn take_exception(&mut self) -> Option<Handle> {
        let exception = self.pending_exception();
        self.words.pending_exception.store(0, Relaxed);
        exception
    }

    pub fn catch(&mut self, _: Thrown) -> Handle {
        self.take_exception().expect("a pending exception")
    }

    /// Catches the exception if it is an instance of the boot class `name`.
    pub fn catch_if(&mut self, thrown: Thrown, name: &str) -> JResult<Handle> {
        let exception = self.catch(thrown);
        if exception.class().extends_boot_class(name) { Ok(exception) } else { Err(self.throw_object(exception)) }
    }

    /// Throws a new instance of the boot class `class`.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl AsRef<str>) -> Thrown {
        self.throw_with(class, Some(message.as_ref()), None)
    }

    /// Throws with no message.
    #[cold]
    pub fn throw_plain(&mut self, class: &str) -> Thrown {
        self.throw_with(class, None, None)
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_plain("java/lang/NullPointerException")
    }

    #[cold]
    pub fn throw_with(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        self.scope(|t| {
            t.take_exception();
            if SPARE_ERRORS.get().is_none() {
                // Too early for Java exceptions: making one would fail the same way again.
                println!("Error occurred during initialization of VM\n{class}: {}", message.unwrap_or_default());
                std::process::exit(1);
            }
            match t.new_throwable(class, message, cause) {
                Ok(exception) => t.throw_object(exception),
                Err(thrown) => thrown,
            }
        })
    }

    pub fn new_throwable(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> JResult<Handle> {
        let class = Loader::boot().resolve(self, Name::new(class))?;
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(Name::INIT, Name::new(descriptor)) else {
            return Err(self.throw("java/lang/NoSuchMethodError", format!("{class}.<init>{descriptor}")));
        };
        let message = message.map(|message| self.new_string(message)).transpose()?;
        let exception = self.construct(constructor, message.map(Into::into).as_slice())?;
        if cause.is_some() {
            self.set_ref(exception, field_offset!("java/lang/Throwable", "cause"), cause);
        }
        Ok(exception)
    }

    /// An error whose constructor has not run, since that would need stack and heap.
    fn bare_error(&mut self, class: &'static Class, message: Option<&str>) -> JResult<Handle> {
        let error = self.allocate_instance(class)?;
        let message = message.map(|message| self.new_string(message)).transpose()?;
        self.set_ref(error, field_offset!("java/lang/Throwable", "detailMessage"), message);
        Ok(error)
    }

    fn throw_bare_error(&mut self, class: &str, message: Option<&str>) -> JResult<Thrown> {
        self.scope(|t| {
            t.take_exception();
            let error = t.bare_error(crate::known::loaded_class(class), message)?;
            backtrace::fill_in(t, error)?;
            Ok(t.throw_object(error))
        })
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        crate::backtrace::scoped_values::forget_bindings(self);
        self.throw_bare_error("java/lang/StackOverflowError", None).unwrap_or_else(|thrown| thrown)
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        let Some(spares) = SPARE_ERRORS.get() else {
            return self.throw("java/lang/OutOfMemoryError", message);
        };
        crate::boot::report_out_of_memory(self, message);
        crate::backtrace::scoped_values::forget_bindings(self);
        let nested = std::mem::replace(&mut self.making_out_of_memory_error, true);
        let fresh =
            (!nested).then(|| self.throw_bare_error("java/lang/OutOfMemoryError", Some(message)).ok()).flatten();
        self.making_out_of_memory_error = nested;
        fresh.unwrap_or_else(|| {
            let (_, spare) = spares.iter().find(|(text, _)| *text == message).unwrap_or(&spares[0]);
            let error = spare.get(self).expect("a spare error");
            self.throw_object(error)
        })
    }

    #[cold]
    pub fn throw_index_out_of_bounds(&mut self, index: i32, length: i32) -> Thrown {
        self.throw(
            "java/lang/ArrayIndexOutOfBoundsException",
            format!("Index {index} out of bounds for length {length}"),
        )
    }

    #[cold]
    pub fn throw_class_cast(&mut self, from: &'static Class, to: &'static Class) -> Thrown {
        let places = describe_places(from, to);
        self.throw("java/lang/ClassCastException", format!("class {from} cannot be cast to class {to} ({places})"))
    }

    #[cold]
    pub fn throw_missing_interface(&mut self, receiver: &Class, interface: &Class) -> Thrown {
        Failure::incompatible(format!("Class {receiver} does not implement the requested interface {interface}"))
            .throw(self)
    }

    /// A throwable's own message, read without running Java code.
    pub fn detail_message(&self, throwable: Handle) -> Option<String> {
        self.get_ref(throwable, field_offset!("java/lang/Throwable", "detailMessage"))
            .map(|text| self.read_string(text))
    }
}

/// Names the module and loader of two classes, as linkage and cast errors do.
pub fn describe_places(first: &'static Class, second: &'static Class) -> String {
    let (first_place, second_place) = (modules::describe(first), modules::describe(second));
    match (first_place.split_once(" is in "), second_place.split_once(" is in ")) {
        (Some((_, here)), Some((_, there))) if here == there => format!("{first} and {second} are in {here}"),
        _ => format!("{first_place}; {second_place}"),
    }
}
