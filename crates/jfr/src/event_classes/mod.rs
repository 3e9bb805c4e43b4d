//! The subclasses of `jdk.internal.event.Event`, which is the superclass of `jdk.jfr.Event`.
//!
//! When one is loaded it is *extended* with methods that do nothing, whether or not anything records. When its event is
//! first enabled it is *instrumented*: redefined, with the code that the library makes for those methods.

mod extension;

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once};

use classfile::{Access, ClassFile, ParseOptions};
use hashbrown::HashSet;
use layout::Primitive;
use model::{Class, Field, State};
use parking_lot::Mutex;
use runtime::classes::{self, EVENT_BASE, Redefinition, Refusal};
use runtime::events::{self, ClassFileEdit, Event, EventKind, Listener};
use runtime::{Handle, JResult, Mirrored, Thread, known_class, known_method, vm};

use crate::{class_ids, log};

const PUBLIC_BASE: &str = "jdk/jfr/Event";
pub const UPCALLS: &str = "jdk/jfr/internal/JVMUpcalls";

/// By the VM's ids.
static INSTRUMENTED: LazyLock<Mutex<HashSet<u32>>> = LazyLock::new(Mutex::default);
static UNLOADED_COUNT: AtomicI64 = AtomicI64::new(0);

struct EventClasses;

pub fn start() {
    events::listen(&[EventKind::ClassFileSettled], &EventClasses);
}

impl Listener for EventClasses {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match (event, t) {
            (Event::ClassFileSettled(edit), Some(t))
                if edit.redefined.is_none_or(|class| class.extends_boot_class(EVENT_BASE)) =>
            {
                amend(t, edit)
            }
            // An exception stays pending, and fails the initialization.
            (Event::ClassInitializing(class), Some(t)) if is_extended(class) => _ = register(t, class),
            (Event::ClassUnloaded(class), _) if is_extended(class) => {
                INSTRUMENTED.lock().remove(&class.id().get());
                UNLOADED_COUNT.fetch_add(1, Relaxed);
            }
            _ => {}
        }
    }
}

fn amend(t: &mut Thread, edit: &ClassFileEdit) {
    let options = ParseOptions { max_major: vm().jdk.class_file_version(), enable_preview: true, trusted: true };
    // The runtime will say what is wrong with the file.
    let Ok(file) = classfile::parse(edit.original, &options) else { return };
    let extended = extend(&file, edit);
    let Some(class) = edit.redefined.filter(|class| is_instrumented(class)) else {
        return edit.replacement.set(extended);
    };
    let plain = extended.unwrap_or_else(|| edit.original.to_vec());
    match t.scope(|t| instrumented(t, class, &plain)) {
        Ok(bytes) => {
            edit.replacement.set(Some(bytes));
            edit.untransformed.set(Some(plain.into()));
        }
        Err(thrown) => {
            log::error(&format!("Cannot instrument the event class {class}: {}", log::describe(t, thrown)));
            edit.replacement.set(Some(plain));
        }
    }
}

fn extend(file: &ClassFile, edit: &ClassFileEdit) -> Option<Vec<u8>> {
    if edit.loader.is_boot() && file.name == PUBLIC_BASE {
        static FIRST_TIME: Once = Once::new();
        let kinds = [EventKind::ClassInitializing, EventKind::ClassUnloaded];
        FIRST_TIME.call_once(|| _ = events::listen(&kinds, &EventClasses));
        return Some(extension::without_final_methods(file));
    }
    if file.access.contains(Access::ABSTRACT) || extension::is_extended(file) {
        return None;
    }
    let complain = |cause: &String| log::error(&format!("{} cannot be recorded: {cause}", file.name.dotted()));
    extension::extended(file).inspect_err(complain).ok()
}

fn instrumented(t: &mut Thread, class: &Class, plain: &[u8]) -> JResult<Vec<u8>> {
    let upcall = known_method!(t, UPCALLS, "onRetransform", "(JZZLjava/lang/Class;[B)[B")?;
    let (id, old) = (class_ids::of_class(class) as i64, t.new_primitive_array(Primitive::Byte, plain)?);
    let new: Option<Handle> = t.call(upcall, &[id.into(), false.into(), false.into(), class.into(), old.into()])?;
    Ok(t.elements(new.unwrap_or(old)).to_vec())
}

/// An event class registers itself before its initializer runs, unless it or a superclass has `@Registered(false)`.
fn register(t: &mut Thread, class: &Class) -> JResult<()> {
    if !class.extends_boot_class(PUBLIC_BASE) {
        return Ok(());
    }
    let descriptor = "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;";
    let get_annotation = known_method!(t, "java/lang/Class", "getAnnotation", descriptor)?;
    let value = known_method!(t, "jdk/jfr/Registered", "value", "()Z")?;
    let annotation: Option<Handle> = t.call(get_annotation, &[class.into(), value.class().into()])?;
    if annotation.is_some() && !t.call_virtual::<bool>(value, &[annotation.into()])? {
        return Ok(());
    }
    let register = known_method!(t, "jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V")?;
    t.call(register, &[class.into()])
}

fn configuration_field(class: &Class) -> Option<&Field> {
    let is_added =
        |field: &&Field| field.name() == extension::CONFIGURATION && field.access.contains(Access::SYNTHETIC);
    class.fields().iter().rfind(is_added)
}

pub fn is_extended(class: &Class) -> bool {
    class.extends_boot_class(EVENT_BASE) && configuration_field(class).is_some()
}

pub fn has_begun_initializing(class: &Class) -> bool {
    !matches!(class.state(), State::Loaded | State::Linked)
}

pub fn is_instrumented(class: &Class) -> bool {
    INSTRUMENTED.lock().contains(&class.id().get())
}

pub fn unloaded_count() -> i64 {
    UNLOADED_COUNT.load(Relaxed)
}

/// The library counts on this to register a class that is still unused. It may hold a lock that another thread's
/// registration needs, so this does not wait for that one.
pub fn configuration<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    if !has_begun_initializing(class) {
        t.initialize(class)?;
    }
    Ok(configuration_field(class).and_then(|field| t.get_ref(class.mirror(), field.slot.offset)))
}

pub fn set_configuration(t: &mut Thread, class: &Class, configuration: Option<Handle>) -> bool {
    configuration_field(class).inspect(|field| t.set_ref(class.mirror(), field.slot.offset, configuration)).is_some()
}

/// A `List` of those whose initialization has begun.
pub fn all<'s>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    let (base, mut found) = (known_class!(t, EVENT_BASE)?, Vec::new());
    let mut pending = vec![base];
    while let Some(class) = pending.pop() {
        pending.extend((0..).map_while(|index| class.direct_subtype(index, t.no_unloading())));
        if is_extended(class) && has_begun_initializing(class) {
            found.push(t.hold(class));
        }
    }
    let array = t.new_class_array(&found)?;
    let as_list = known_method!(t, "java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;")?;
    t.call(as_list, &[array.into()])
}

pub fn instrument(t: &mut Thread, array: Handle) -> JResult<()> {
    let all = (0..array.length()).filter_map(|index| t.get_element(array, index)).map(Handle::mirrored_class);
    let (classes, hidden): (Vec<_>, Vec<_>) = all.partition(|class| classes::is_modifiable(class));
    hidden.iter().for_each(|class| log::error(&format!("{class} cannot be recorded: it is a hidden class")));
    INSTRUMENTED.lock().extend(classes.iter().map(|class| class.id().get()));
    let redefinitions: Vec<_> = classes.into_iter().map(|class| Redefinition { class, bytes: None }).collect();
    classes::redefine(t, &redefinitions).map_err(|refusal| match refusal {
        Refusal::Malformed(thrown) | Refusal::Failed(thrown) => thrown,
        _ => t.throw("java/lang/InternalError", "an agent has changed the members of an event class"),
    })
}
