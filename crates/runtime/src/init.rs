//! Initializes classes (JVMS 5.5).

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use classfile::{Constant, Name};
use parking_lot::{Condvar, Mutex};

use crate::gc::Root;
use crate::threads::virtual_thread;
use crate::{Class, Handle, JResult, State, Thread, Thrown, Value, field_offset, known_method, resolve, sync};

/// Guards every change of state from `Linked` on. Waiting is rare, so one lock serves all classes.
/// It holds the virtual threads that wait without a carrier, by class id.
static LOCK: Mutex<BTreeMap<u32, Vec<Root>>> = Mutex::new(BTreeMap::new());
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

    /// As [`Self::initialize`], but where that would wait for another thread, returns the class that it is initializing.
    pub(crate) fn initialize_unless_busy(&'static self, t: &mut Thread) -> JResult<Option<&'static Class>> {
        if self.is_initialized() || self.is_being_initialized_by(t) {
            return Ok(None);
        }
        // Once this class is claimed, waiting for a superclass would take the carrier.
        let is_busy = |class: &&Class| class.state() == State::Initializing && !class.is_being_initialized_by(t);
        if let Some(busy) = self.ancestry().find(is_busy).filter(|_| self.state() != State::Failed) {
            return Ok(Some(busy));
        }
        Ok((!t.scope(|t| self.try_initialize(t))?).then_some(self))
    }

    /// Waits while another thread is initializing the class.
    pub(crate) fn await_initializer(&self, t: &mut Thread) {
        t.blocking(|| FINISHED.wait_while(&mut LOCK.lock(), |_| self.state() == State::Initializing));
    }

    /// Has the current virtual thread, which must then be suspended, woken when the initializer ends. Returns false if it
    /// has ended already, and `None` if there is no memory for that.
    pub(crate) fn queue_virtual_thread(&self, t: &Thread) -> Option<bool> {
        let mut unmounted = LOCK.lock();
        if self.state() != State::Initializing {
            return Some(false);
        }
        unmounted.entry(self.id().get()).or_default().push(Root::try_new(t, t.java_thread())?);
        virtual_thread::begin_awaiting_initializer(t);
        Some(true)
    }

    #[cold]
    fn initialize_slowly(&'static self, t: &mut Thread) -> JResult<()> {
        while !self.try_initialize(t)? {
            self.await_initializer(t);
        }
        Ok(())
    }

    /// Returns false if another thread is at it.
    fn try_initialize(&'static self, t: &mut Thread) -> JResult<bool> {
        // Supertypes are initialized by recursion, with no Java frame in between.
        crate::threads::check_stack(t)?;
        self.link(t)?;
        let guard = LOCK.lock();
        match self.state() {
            State::Initialized => return Ok(true),
            State::Initializing => return Ok(false),
            State::Failed => {
                drop(guard);
                let cause = self.init.error.get().and_then(|error| error.get(t));
                let message = format!("Could not initialize class {self}");
                return Err(t.throw_with("java/lang/NoClassDefFoundError", Some(&message), cause));
            }
            State::Loaded | State::Linked => {
                self.set_state(State::Initializing);
                self.init.initializer.store(std::ptr::from_ref(t).addr(), Relaxed);
                drop(guard);
            }
        }
        let result = self.run_initializers(t).map_err(|thrown| self.fail(t, thrown));
        let mut unmounted = LOCK.lock();
        // These go first: a thread that sees the new state may go on to wait for something else.
        unmounted.remove(&self.id().get()).into_iter().flatten().for_each(|thread| sync::unmounted::wake(t, thread));
        self.init.initializer.store(0, Relaxed);
        self.set_state(if result.is_ok() { State::Initialized } else { State::Failed });
        FINISHED.notify_all();
        result.map(|()| true)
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
