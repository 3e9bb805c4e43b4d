//! Initializes classes (JVMS 5.5).

use std::sync::atomic::Ordering::Relaxed;

use classfile::{Constant, Name};
use model::{Class, Loader, Method, State, field_offset, loaded_class, loaded_method, strict_statics};
use smallvec::SmallVec;

use crate::classes::{CLASSES, resolve};
use crate::events::{self, EventKind};
use crate::java_thread::virtual_thread;
use crate::object::handle::Mirrored;
use crate::{Handle, JResult, OrThrow, Root, Thread, Thrown, Value, java_thread, post, sync, thread};

impl<'s> Thread<'s> {
    /// On return the class is initialized, or this thread is initializing it.
    #[inline]
    pub fn initialize(&mut self, class: &Class) -> JResult<()> {
        if class.is_initialized() || self.is_initializing(class) {
            Ok(())
        } else {
            self.scope(|t| initialize_slowly(t, class))
        }
    }

    /// As [`Self::initialize`], but where that would wait for another thread, returns the class that it is
    /// initializing.
    pub(crate) fn initialize_unless_busy<'a>(&mut self, class: &'a Class) -> JResult<Option<&'a Class>> {
        if class.is_initialized() || self.is_initializing(class) {
            return Ok(None);
        }
        // Once this class is claimed, waiting for a superclass would take the carrier.
        let is_busy = |each: &&Class| each.state() == State::Initializing && !self.is_initializing(each);
        if let Some(busy) = class.ancestry().find(is_busy).filter(|_| class.state() != State::Failed) {
            return Ok(Some(busy));
        }
        Ok((!self.scope(|t| try_initialize(t, class))?).then_some(class))
    }

    /// Waits while another thread is initializing the class.
    pub(crate) fn await_initializer(&mut self, class: &Class) {
        self.blocking(|| {
            CLASSES
                .initializer_ended
                .wait_while(&mut CLASSES.initialization.lock(), |_| class.state() == State::Initializing)
        });
    }

    /// Has the current virtual thread, which must then be suspended, woken when the initializer ends. Returns false if
    /// it has ended already, and `None` if there is no memory for that.
    pub(crate) fn queue_for_initializer(&self, class: &Class) -> Option<bool> {
        let mut unmounted = CLASSES.initialization.lock();
        if class.state() != State::Initializing {
            return Some(false);
        }
        unmounted.entry(class.id().get()).or_default().push(Root::try_new(self, self.java_thread())?);
        virtual_thread::begin_awaiting_initializer(self);
        Some(true)
    }

    /// Does what the `new` instruction does: checks and initializes the class, and returns a zeroed instance.
    #[inline]
    pub fn new_instance(&mut self, class: &Class) -> JResult<Handle<'s>> {
        if !class.is_instantiable() {
            return Err(self.throw("java/lang/InstantiationError", class.to_string()));
        }
        self.initialize(class)?;
        self.allocate_instance(class)
    }

    /// A zeroed instance, with the errors of `Unsafe.allocateInstance` and JNI.
    pub fn allocate_reflectively(&mut self, class: &Class) -> JResult<Handle<'s>> {
        if !class.is_instantiable() {
            return Err(self.throw("java/lang/InstantiationException", class.to_string()));
        }
        if class == loaded_class!("java/lang/Class") {
            return Err(self.throw("java/lang/IllegalAccessException", class.to_string()));
        }
        self.new_instance(class)
    }

    /// Makes an instance of the constructor's class.
    pub fn construct(&mut self, constructor: &Method, arguments: &[Value]) -> JResult<Handle<'s>> {
        let object = self.new_instance(constructor.class())?;
        let arguments: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call::<()>(constructor, &arguments)?;
        Ok(object)
    }
}

#[cold]
fn initialize_slowly(t: &mut Thread, class: &Class) -> JResult<()> {
    while !try_initialize(t, class)? {
        t.await_initializer(class);
    }
    Ok(())
}

/// Returns false if another thread is at it.
fn try_initialize(t: &mut Thread, class: &Class) -> JResult<bool> {
    // Supertypes are initialized by recursion, with no Java frame in between.
    thread::check_stack(t)?;
    t.link(class)?;
    let guard = CLASSES.initialization.lock();
    match class.state() {
        State::Initialized => return Ok(true),
        State::Initializing => return Ok(false),
        State::Failed => {
            drop(guard);
            let cause = class.initialization.error.get().and_then(|error| t.load_root(error));
            let message = format!("Could not initialize class {class}");
            return Err(t.throw_with("java/lang/NoClassDefFoundError", Some(&message), cause));
        }
        State::Loaded | State::Linked => {
            class.set_state(State::Initializing);
            class.initialization.thread.store(std::ptr::from_ref(t).addr(), Relaxed);
            drop(guard);
        }
    }
    let result = run_initializers(t, class).map_err(|thrown| fail(t, class, thrown));
    let mut unmounted = CLASSES.initialization.lock();
    // These go first: a thread that sees the new state may go on to wait for something else.
    unmounted.remove(&class.id().get()).into_iter().flatten().for_each(|thread| sync::unmounted::wake(t, thread));
    class.initialization.thread.store(0, Relaxed);
    class.set_state(if result.is_ok() { State::Initialized } else { State::Failed });
    CLASSES.initializer_ended.notify_all();
    result.map(|()| true)
}

fn run_initializers(t: &mut Thread, class: &Class) -> JResult<()> {
    set_constant_fields(t, class)?;
    if !class.is_interface() {
        class.superclass().map_or(Ok(()), |superclass| t.initialize(superclass))?;
        initialize_interfaces_with_defaults(t, class, &mut Vec::new())?;
    }
    if events::is_wanted(EventKind::ClassInitializing) && t.check_exception().is_ok() {
        post!(t, ClassInitializing(class));
        t.check_exception()?;
    }
    if let Some(initializer) = class.declared_method(Name::CLINIT, Name::new("()V")) {
        t.call::<()>(initializer, &[])?;
    }
    strict_statics::check_all_are_set(class).or_throw(t)
}

fn set_constant_fields(t: &mut Thread, class: &Class) -> JResult<()> {
    let version = class.version();
    for (field, index) in
        class.fields().iter().filter_map(|field| Some((field, field.info_in(version.file()).constant_value?)))
    {
        t.scope(|t| {
            let value = match version.pool().get(index) {
                Constant::Integer(value) => Value::Int(value),
                Constant::Long(value) => Value::Long(value),
                Constant::Float(value) => Value::Float(value),
                Constant::Double(value) => Value::Double(value),
                _ => {
                    let string = resolve::string(t, version, index)?;
                    Value::Ref(t.load_root(string))
                }
            };
            t.note_static_access(field, true)?;
            t.store_field(field, class.mirror(), value)
        })?;
    }
    Ok(())
}

fn initialize_interfaces_with_defaults<'a>(t: &mut Thread, class: &'a Class, seen: &mut Vec<&'a Class>) -> JResult<()> {
    thread::check_stack(t)?;
    for interface in class.interfaces() {
        if !seen.contains(&interface) {
            seen.push(interface);
            initialize_interfaces_with_defaults(t, interface, seen)?;
            if !interface.is_initialized()
                && interface.methods().iter().any(|method| !method.is_abstract() && !method.is_static())
            {
                t.initialize(interface)?;
            }
        }
    }
    Ok(())
}

/// Remembers why initialization failed, and throws what the first caller should see.
fn fail(t: &mut Thread, class: &Class, thrown: Thrown) -> Thrown {
    let exception = t.catch(thrown);
    match summarize(t, exception) {
        Ok(summary) => drop(class.initialization.error.set(t.new_root_of(class, Some(summary)).cell())),
        Err(thrown) => drop(t.catch(thrown)),
    }
    if exception.class().extends_boot_class("java/lang/Error") {
        return t.throw_object(exception);
    }
    let wrapped = new_initializer_error(t, "(Ljava/lang/Throwable;)V", exception);
    wrapped.map_or_else(|thrown| thrown, |error| t.throw_object(error))
}

/// An error with the text and stack trace of `exception`, which keeps none of the application's objects alive.
fn summarize<'s>(t: &mut Thread<'s>, exception: Handle) -> JResult<Handle<'s>> {
    let detail = t.detail_message(exception).map(|message| format!(": {message}")).unwrap_or_default();
    let thread_name = t.peek(&t.words.current_thread).map(java_thread::name_of).unwrap_or_default();
    let message = format!("Exception {}{detail} [in thread \"{thread_name}\"]", exception.class());
    let message = t.new_string(&message)?;
    let summary = new_initializer_error(t, "(Ljava/lang/String;)V", message)?;
    let get_stack_trace = loaded_method!("java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    let trace: Option<Handle> = t.call(get_stack_trace, &[exception.into()])?;
    t.set_ref(summary, field_offset!("java/lang/Throwable", "stackTrace"), trace);
    Ok(summary)
}

fn new_initializer_error<'s>(t: &mut Thread<'s>, descriptor: &str, argument: Handle) -> JResult<Handle<'s>> {
    let class = t.resolve_class(Loader::boot(), Name::new("java/lang/ExceptionInInitializerError"))?;
    let constructor = class.declared_method(Name::INIT, Name::new(descriptor)).expect("a public constructor");
    t.construct(constructor, &[argument.into()])
}
