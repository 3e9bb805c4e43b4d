//! Raises and catches Java exceptions. One is pending in the thread while `Err(Thrown)` travels up.

use std::sync::atomic::Ordering::Relaxed;

use layout::Bits;
use model::{Class, Failure, modules};

use crate::thread::THREADS;
use crate::{Handle, Thread};

/// Proof that an exception is pending in the thread.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// Making an exception loads a class and runs its constructor, which all that throws is below.
pub(crate) trait Throwables: Send + Sync {
    fn throw_new(&self, t: &mut Thread, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown;

    fn throw_stack_overflow(&self, t: &mut Thread) -> Thrown;

    fn throw_out_of_memory(&self, t: &mut Thread, message: &str) -> Thrown;
}

pub(crate) fn set_throwables(throwables: Box<dyn Throwables>) {
    THREADS.throwables.get_or_init(|| throwables);
}

/// Before start-up has come far enough for exceptions, making one would fail the same way again.
fn throwables_for(class: &str, message: &str) -> &'static dyn Throwables {
    THREADS.throwables.get().map(Box::as_ref).unwrap_or_else(|| {
        println!("Error occurred during initialization of VM\n{class}: {message}");
        std::process::exit(1)
    })
}

pub trait OrThrow<T> {
    fn or_throw(self, t: &mut Thread) -> JResult<T>;
}

impl<T, E: Into<Failure>> OrThrow<T> for Result<T, E> {
    #[inline]
    fn or_throw(self, t: &mut Thread) -> JResult<T> {
        self.map_err(|error| t.throw_failure(error.into()))
    }
}

impl<'s> Thread<'s> {
    pub fn throw_object(&mut self, exception: Handle) -> Thrown {
        self.store_root(&self.words.pending_exception, Some(exception));
        Thrown(())
    }

    pub fn pending_exception(&self) -> Option<Handle<'s>> {
        self.load_root(&self.words.pending_exception)
    }

    /// `Err` if Java or native code has left an exception pending.
    #[inline]
    pub fn check_exception(&self) -> JResult<()> {
        if self.words.pending_exception.is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    /// For generated code to throw on.
    pub(crate) fn take_exception_bits(&mut self) -> Bits {
        let exception = self.words.pending_exception.load(Relaxed);
        self.words.pending_exception.store(None, Relaxed);
        Bits::of_object(exception)
    }

    #[cold]
    pub fn throw_with(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        throwables_for(class, message.unwrap_or_default()).throw_new(self, class, message, cause)
    }

    #[cold]
    pub fn throw_failure(&mut self, Failure { class, message }: Failure) -> Thrown {
        if class == Failure::OUT_OF_MEMORY { self.throw_out_of_memory(&message) } else { self.throw(class, message) }
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        throwables_for("java/lang/StackOverflowError", "").throw_stack_overflow(self)
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        throwables_for(Failure::OUT_OF_MEMORY, message).throw_out_of_memory(self, message)
    }

    #[cold]
    pub fn throw_illegal_argument(&mut self, message: impl AsRef<str>) -> Thrown {
        self.throw("java/lang/IllegalArgumentException", message)
    }

    pub fn take_exception(&mut self) -> Option<Handle<'s>> {
        let exception = self.pending_exception();
        self.words.pending_exception.store(None, Relaxed);
        exception
    }

    /// For native code that clears the exception, and may throw the same one anew.
    pub fn clear_exception(&mut self) {
        self.words.pending_exception.store(None, Relaxed);
        self.supervision.reported_exception.store(None, Relaxed);
    }

    pub fn catch(&mut self, _: Thrown) -> Handle<'s> {
        self.take_exception().expect("a pending exception")
    }

    /// Catches the exception if it is an instance of the boot class `name`.
    pub fn catch_if(&mut self, thrown: Thrown, name: &str) -> JResult<Handle<'s>> {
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
    pub fn throw_index_out_of_bounds(&mut self, index: i32, length: i32) -> Thrown {
        self.throw(
            "java/lang/ArrayIndexOutOfBoundsException",
            format!("Index {index} out of bounds for length {length}"),
        )
    }

    #[cold]
    pub fn throw_class_cast(&mut self, from: &Class, to: &Class) -> Thrown {
        let places = modules::describe_places(from, to);
        self.throw("java/lang/ClassCastException", format!("class {from} cannot be cast to class {to} ({places})"))
    }

    #[cold]
    pub fn throw_missing_interface(&mut self, receiver: &Class, interface: &Class) -> Thrown {
        let message = format!("Class {receiver} does not implement the requested interface {interface}");
        self.throw_failure(Failure::incompatible(message))
    }
}
