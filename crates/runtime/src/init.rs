//! Initializes classes (JVMS 5.5).

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use classfile::{Constant, Name};
use parking_lot::{Condvar, Mutex};

use crate::gc::Root;
use crate::{Class, Handle, JResult, State, Thread, Thrown, Value, field_offset, known_method, resolve};

/// Guards every change of state from `Linked` on. Waiting is rare, so one lock serves all classes.
static LOCK: Mutex<()> = Mutex::new(());
static FINISHED: Condvar = Condvar::new();

#[derive(Debug)]
pub(crate) struct ClassState {
    /// The address of the thread that is running the initializer.
    initializer: AtomicUsize,
    /// What later `NoClassDefFoundError`s give as their cause.
    error: OnceLock<Root>,
    pub joined_hierarchy: Once,
}

impl Default for ClassState {
    fn default() -> Self {
        Self { initializer: AtomicUsize::new(0), error: OnceLock::new(), joined_hierarchy: Once::new() }
    }
}

impl Class {
    /// On return the class is initialized, or this thread is initializing it.
    #[inline]
    pub fn initialize(&'static self, t: &mut Thread) -> JResult<()> {
        if self.is_initialized() || self.is_being_initialized_by(t) {
            Ok(())
        } else {
            t.scope(|t| self.initialize_slowly(t))
        }
    }

    pub fn is_being_initialized_by(&self, t: &Thread) -> bool {
        self.init.initializer.load(Relaxed) == std::ptr::from_ref(t).addr()
    }

    #[cold]
    fn initialize_slowly(&'static self, t: &mut Thread) -> JResult<()> {
        // Supertypes are initialized by recursion, with no Java frame in between.
        crate::threads::check_stack(t)?;
        self.link(t)?;
        loop {
            let guard = LOCK.lock();
            match self.state() {
                State::Initialized => return Ok(()),
                State::Failed => {
                    drop(guard);
                    let cause = self.init.error.get().and_then(|error| error.get(t));
                    let message = format!("Could not initialize class {self}");
                    return Err(t.throw_with("java/lang/NoClassDefFoundError", Some(&message), cause));
                }
                State::Initializing => {
                    drop(guard);
                    t.blocking(|| FINISHED.wait_while(&mut LOCK.lock(), |()| self.state() == State::Initializing));
                }
                State::Loaded | State::Linked => {
                    self.set_state(State::Initializing);
                    self.init.initializer.store(std::ptr::from_ref(t).addr(), Relaxed);
                    break;
                }
            }
        }
        let result = self.run_initializers(t).map_err(|thrown| self.fail(t, thrown));
        let _guard = LOCK.lock();
        self.init.initializer.store(0, Relaxed);
        self.set_state(if result.is_ok() { State::Initialized } else { State::Failed });
        FINISHED.notify_all();
        result
    }

    fn run_initializers(&'static self, t: &mut Thread) -> JResult<()> {
        self.set_constant_fields(t)?;
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(t))?;
            self.initialize_interfaces_with_defaults(t, &mut Vec::new())?;
        }
        if let Some(initializer) = self.declared_method(Name::CLINIT, Name::new("()V")) {
            t.call::<()>(initializer, &[])?;
        }
        self.check_strict_statics_are_set(t)
    }

    fn set_constant_fields(&'static self, t: &mut Thread) -> JResult<()> {
        for (field, index) in self.fields().iter().filter_map(|field| Some((field, field.info.constant_value?))) {
            t.scope(|t| {
                let value = match self.file.pool.get(index) {
                    Constant::Integer(value) => Value::Int(value),
                    Constant::Long(value) => Value::Long(value),
                    Constant::Float(value) => Value::Float(value),
                    Constant::Double(value) => Value::Double(value),
                    _ => Value::Ref(resolve::string(t, self, index)?.get(t)),
                };
                field.note_static_access(t, true)?;
                field.store(t, self.mirror(), value)
            })?;
        }
        Ok(())
    }

    fn initialize_interfaces_with_defaults(&self, t: &mut Thread, seen: &mut Vec<&'static Class>) -> JResult<()> {
        crate::threads::check_stack(t)?;
        for &interface in &self.interfaces {
            if !seen.contains(&interface) {
                seen.push(interface);
                interface.initialize_interfaces_with_defaults(t, seen)?;
                if !interface.is_initialized()
                    && interface.methods().iter().any(|method| !method.is_abstract() && !method.is_static())
                {
                    interface.initialize(t)?;
                }
            }
        }
        Ok(())
    }

    /// Remembers why initialization failed, and throws what the first caller should see.
    fn fail(&self, t: &mut Thread, thrown: Thrown) -> Thrown {
        let exception = t.catch(thrown);
        match summarize(t, exception) {
            Ok(summary) => drop(self.init.error.set(self.new_root(t, Some(summary)))),
            Err(thrown) => drop(t.catch(thrown)),
        }
        if exception.class().extends_boot_class("java/lang/Error") {
            return t.throw_object(exception);
        }
        let wrapped = known_method!(t, "java/lang/ExceptionInInitializerError", "<init>", "(Ljava/lang/Throwable;)V")
            .and_then(|constructor| t.construct(constructor, &[exception.into()]));
        wrapped.map_or_else(|thrown| thrown, |error| t.throw_object(error))
    }
}

/// An error with the text and stack trace of `exception`, which keeps none of the application's objects alive.
fn summarize(t: &mut Thread, exception: Handle) -> JResult<Handle> {
    let detail = t.detail_message(exception).map(|message| format!(": {message}")).unwrap_or_default();
    let thread_name = t.java_thread().and_then(|thread| t.get_ref(thread, field_offset!("java/lang/Thread", "name")));
    let thread_name = thread_name.map(|name| t.read_string(name)).unwrap_or_default();
    let message = format!("Exception {}{detail} [in thread \"{thread_name}\"]", exception.class());
    let summary = t.new_throwable("java/lang/ExceptionInInitializerError", Some(&message), None)?;
    let get_stack_trace = known_method!(t, "java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;")?;
    let trace: Option<Handle> = t.call(get_stack_trace, &[exception.into()])?;
    t.set_ref(summary, field_offset!("java/lang/Throwable", "stackTrace"), trace);
    Ok(summary)
}
