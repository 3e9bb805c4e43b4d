//! `jdk.MethodTiming` and `jdk.MethodTrace`: has the library instrument the methods that the filters name.
//!
//! A class is redefined when the filters change, or else just before its initializer runs, which precedes all its code.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use classfile::{Access, Annotations, Name};
use hashbrown::HashMap;
use layout::Primitive;
use model::{Class, Loader, Method, field_offset, loaded_class, modules};
use parking_lot::Mutex;
use runtime::classes::{self, EVENT_BASE, Redefinition, Refusal};
use runtime::events::{self, ClassFileEdit, Event, EventKind, Listener, Subscription};
use runtime::{Handle, JResult, Mirrored, Thread, known_method};

use crate::event_classes::{UPCALLS, has_begun_initializing};
use crate::method_pattern::MethodPattern;
use crate::recorder_thread::JVM;
use crate::types::MODULE;
use crate::{class_ids, log, store};

/// The library's bits for timing and for tracing.
type Modification = i32;

/// By the index of the method. One that had been instrumented may have no bits.
type Plan = BTreeMap<u16, Modification>;

struct Filter {
    pattern: MethodPattern,
    /// Its descriptor. It may be on the method or on its class.
    annotation: Option<Vec<u8>>,
    modification: Modification,
}

#[derive(Default)]
struct Tracing {
    filters: Vec<Filter>,
    /// By the VM's id of the class, with the id that the library knows.
    plans: HashMap<u32, (u64, Plan)>,
    /// The ids of unloaded classes that the library still times.
    unloaded: Vec<i64>,
}

static TRACING: LazyLock<Mutex<Tracing>> = LazyLock::new(Mutex::default);

thread_local! {
    /// While the thread is instrumenting: whether that has needed classes which must be looked at afterwards.
    static HAS_DEFERRED: Cell<Option<bool>> = const { Cell::new(None) };
}

impl Filter {
    fn fits(&self, method: &Method) -> bool {
        let file = method.class().file();
        let has = |annotations: Annotations, wanted: &[u8]| annotations.contains(Name(wanted), &file.pool);
        let is_annotated =
            |wanted: &Vec<u8>| has(file.annotations, wanted) || has(method.body().details().annotations, wanted);
        self.pattern.fits(method) && self.annotation.as_ref().is_none_or(is_annotated)
    }
}

impl Tracing {
    /// Says whether the class must be redefined.
    fn update_plan(&mut self, class: &Class) -> bool {
        let is_of_recorder = || modules::name_and_version(class).is_some_and(|(module, _)| &*module == MODULE);
        if !classes::is_modifiable(class) || class.extends_boot_class(EVENT_BASE) || is_of_recorder() {
            return false;
        }
        let modification = |method: &Method| {
            self.filters.iter().filter(|filter| filter.fits(method)).fold(0, |bits, filter| bits | filter.modification)
        };
        let methods = class.methods().iter().filter(|it| it.has_code() && !it.access.contains(Access::SYNTHETIC));
        let mut plan: Plan =
            methods.map(|method| (method.index, modification(method))).filter(|it| it.1 != 0).collect();
        let (_, old) = self.plans.remove(&class.id().get()).unwrap_or_default();
        old.keys().for_each(|&index| _ = plan.entry(index).or_insert(0));
        let has_changed = plan != old;
        if !plan.is_empty() {
            self.plans.insert(class.id().get(), (class_ids::of_class(class), plan));
        }
        has_changed
    }
}

/// Gives the library no classes to publish, since that is done here.
pub fn set_filters<'s>(
    t: &mut Thread<'s>,
    classes: Handle,
    methods: Handle,
    annotations: Handle,
    modifications: Handle,
) -> JResult<Option<Handle<'s>>> {
    let filter = |index| Filter {
        pattern: MethodPattern::at(t, classes, methods, index),
        annotation: t.get_element(annotations, index).map(|name| t.read_name(name)),
        modification: t.elements(modifications)[index as usize],
    };
    TRACING.lock().filters = (0..classes.length()).map(filter).collect();

    static SUBSCRIPTION: OnceLock<Subscription> = OnceLock::new();
    let kinds = [EventKind::ClassFileSettled, EventKind::ClassUnloaded, EventKind::ClassInitializing];
    let kinds = if classes.length() == 0 { &kinds[..2] } else { &kinds };
    SUBSCRIPTION.get_or_init(|| events::listen(&[], &Tracer)).change(kinds);
    follow_filters(t, None);
    Ok(None)
}

pub fn take_unloaded<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let ids = std::mem::take(&mut TRACING.lock().unloaded);
    t.new_primitive_array(Primitive::Long, &ids)
}

/// For one class, or else for all that may have run.
fn follow_filters(t: &mut Thread, mut only: Option<&Class>) {
    if HAS_DEFERRED.get().is_some() {
        return HAS_DEFERRED.set(Some(true));
    }
    loop {
        HAS_DEFERRED.set(Some(false));
        t.scope(|t| {
            let all = || Loader::all(t.no_unloading()).into_iter().flat_map(|it| it.defined_classes(t.no_unloading()));
            let candidates = only.take().map_or_else(|| all().collect(), |class| vec![class]);
            let is_outdated = |class: &&Class| has_begun_initializing(class) && TRACING.lock().update_plan(class);
            let outdated: Vec<_> = candidates.into_iter().filter(is_outdated).map(|class| t.hold(class)).collect();
            for class in outdated {
                if let Err(thrown) = redefine(t, class) {
                    log::error(&format!("Cannot trace the methods of {class}: {}", log::describe(t, thrown)));
                }
            }
        });
        if HAS_DEFERRED.take() == Some(false) {
            return;
        }
    }
}

fn redefine(t: &mut Thread, class: &Class) -> JResult<()> {
    let Some((id, plan)) = plan_of(class) else { return Ok(()) };
    let indices = plan.into_iter().filter(|&(_, bits)| bits != 0).map(|(index, _)| index).collect();
    store::lock().keep_methods(t, class, indices);

    let add_reads =
        known_method!(t, "jdk/internal/module/Modules", "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V")?;
    let modules = [class, loaded_class!(JVM)].map(|class| module_of(t, class).into());
    t.call::<()>(add_reads, &modules)?;
    classes::redefine(t, &[Redefinition { class, bytes: None }]).map_err(|refusal| match refusal {
        Refusal::Malformed(thrown) | Refusal::Failed(thrown) => thrown,
        _ => t.throw("java/lang/InternalError", "an agent has changed its members"),
    })?;
    let publish = known_method!(t, UPCALLS, "publishMethodTimersForClass", "(J)V")?;
    t.call(publish, &[(id as i64).into()])
}

fn plan_of(class: &Class) -> Option<(u64, Plan)> {
    TRACING.lock().plans.get(&class.id().get()).cloned()
}

fn module_of<'s>(t: &Thread<'s>, class: &Class) -> Option<Handle<'s>> {
    t.get_ref(class.mirror(), field_offset!("java/lang/Class", "module"))
}

struct Tracer;

impl Listener for Tracer {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match (event, t) {
            (Event::ClassInitializing(class), Some(t)) if t.pending_exception().is_none() => {
                follow_filters(t, Some(class))
            }
            (Event::ClassFileSettled(edit), Some(t)) => amend(t, edit),
            (Event::ClassUnloaded(class), _) => {
                let Tracing { plans, unloaded, .. } = &mut *TRACING.lock();
                unloaded.extend(plans.remove(&class.id().get()).map(|(id, _)| id as i64));
            }
            _ => {}
        }
    }
}

fn amend(t: &mut Thread, edit: &ClassFileEdit) {
    let Some(class) = edit.redefined else { return };
    let Some((_, plan)) = plan_of(class) else { return };
    match t.scope(|t| instrumented(t, class, edit.original, &plan)) {
        Ok(None) => {}
        Ok(bytes) => {
            edit.replacement.set(bytes);
            edit.untransformed.set(Some(edit.original.into()));
        }
        Err(thrown) => log::error(&format!("Cannot trace the methods of {class}: {}", log::describe(t, thrown))),
    }
}

fn instrumented(t: &mut Thread, class: &Class, plain: &[u8], plan: &Plan) -> JResult<Option<Vec<u8>>> {
    const DESCRIPTOR: &str =
        "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;[B[J[Ljava/lang/String;[Ljava/lang/String;[I)[B";
    let upcall = known_method!(t, UPCALLS, "onMethodTrace", DESCRIPTOR)?;
    let methods: Vec<_> = class.methods().iter().filter(|method| plan.contains_key(&method.index)).collect();
    let ids: Vec<_> = methods.iter().map(|method| class_ids::of_method(method)).collect();
    let modifications: Vec<_> = methods.iter().map(|method| plan[&method.index]).collect();
    let string = loaded_class!("java/lang/String");
    let arguments = [
        module_of(t, class).into(),
        t.loader_object(class.loader()).into(),
        t.new_string_from_name(class.name())?.into(),
        t.new_primitive_array(Primitive::Byte, plain)?.into(),
        t.new_primitive_array(Primitive::Long, &ids)?.into(),
        t.map_to_array(string, &methods, |t, method| t.new_string_from_name(method.name()).map(Some))?.into(),
        t.map_to_array(string, &methods, |t, method| t.new_string_from_name(method.descriptor().0).map(Some))?.into(),
        t.new_primitive_array(Primitive::Int, &modifications)?.into(),
    ];
    let bytes: Option<Handle> = t.call(upcall, &arguments)?;
    Ok(bytes.map(|bytes| t.elements(bytes).to_vec()))
}
