//! Does on another core what the program did next in the earlier run: loads the JDK's classes, and compiles methods.
//!
//! It runs no Java code and initializes no class. The program waits for none of it, and does what it finds undone.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use hashbrown::HashMap;
use jit::past::Tag;
use model::{Loader, modules};
use parking_lot::Mutex;
use runtime::events::{self, EventKind};
use runtime::{JResult, Thread, baseline, thread, vm};

use crate::records::{Known, Moment};
use crate::run::Run;

/// The program would get to steps that are nearer than this while they are being taken.
const LEAD: Moment = 12;
/// The later a method is compiled, the more of the classes that it names are ready, and the better is its code.
const REACH: Moment = 400;

/// Held during each step with a class of the JDK. It says whether java.base is being defined: a class that is loaded
/// meanwhile might be left with no module.
static IS_DEFINING_JAVA_BASE: Mutex<bool> = Mutex::new(false);
/// Before that, a class outside java.base may lack a supertype, or access to it.
static ARE_MODULES_READY: AtomicBool = AtomicBool::new(false);

pub(crate) fn before_java_base(t: &mut Thread) {
    t.blocking(|| *IS_DEFINING_JAVA_BASE.lock() = true);
}

pub(crate) fn after_modules() {
    ARE_MODULES_READY.store(true, Relaxed);
}

struct Step {
    moment: Moment,
    class: &'static Known,
    /// The index of the method to compile. With none, the class is to be loaded.
    method: Option<u16>,
    is_done: bool,
}

pub(crate) struct Script {
    run: &'static Run,
    /// By moment.
    steps: Vec<Step>,
    moments: HashMap<(Tag, u16), Moment>,
    may_load: bool,
    pub compiled: usize,
}

impl Script {
    /// `None` if nothing should be done ahead.
    pub fn new(run: &'static Run) -> Option<Self> {
        let options = &vm().options;
        if vm().processors < 2 || !options.agents.is_empty() || run.earlier.classes.is_empty() {
            return None;
        }
        let (mut steps, mut moments) = (Vec::new(), HashMap::new());
        for class in &run.earlier.classes {
            let (record, step) = (class.record(), |moment, method| Step { moment, class, method, is_done: false });
            steps.extend(record.boot_name.as_ref().map(|_| step(record.loaded_at, None)));
            steps.extend(record.methods.iter().filter_map(|it| Some(step(it.first_called_at?, Some(it.index)))));
        }
        steps.sort_unstable_by_key(|step| (step.moment, step.method));
        moments.extend(steps.iter().filter_map(|it| Some(((Tag::of_digest(&it.class.digest), it.method?), it.moment))));
        // Loading anything but the JDK's own image may fail, and so run Java code.
        let may_load = options.patches.is_empty() && options.boot_class_path.is_empty() && !options.verifies(true);
        Some(Self { run, steps, moments, may_load, compiled: 0 })
    }

    /// The moment of the earlier run that this one has come to, if it is still doing the same.
    fn now(&self) -> Option<Moment> {
        let first_calls = &self.run.journal.lock().first_calls;
        let mut latest = first_calls.iter().rev().take(LEAD as usize);
        latest.find_map(|method| self.moments.get(method).copied()).or(first_calls.is_empty().then_some(0))
    }

    /// Takes the steps that are within reach, until none is left that can be taken yet.
    pub fn follow(&mut self, t: &mut Thread) {
        let mut next = 0;
        while let Some(now) = self.now() {
            next = next.max(self.steps.partition_point(|step| step.moment < now + LEAD));
            let mut near = self.steps[next..].iter().take_while(|step| step.moment < now + REACH);
            let Some(distance) = near.position(|step| !step.is_done && self.can_take(t, step)) else { return };
            next += distance;
            self.steps[next].is_done = true;
            if t.scope(|t| self.take(t, next)).is_err() {
                // There is no memory to spare.
                t.clear_exception();
                self.steps.clear();
                return;
            }
            thread::poll(t);
        }
    }

    /// Whoever listens to the loading of classes should hear of the program's own.
    fn may_load(&self) -> bool {
        use EventKind::*;
        self.may_load && ![ClassFileRead, ClassLoaded, ClassLinked].into_iter().any(events::is_wanted)
    }

    fn can_take(&self, t: &Thread, step: &Step) -> bool {
        let is_ours = |is_in_java_base| (is_in_java_base || ARE_MODULES_READY.load(Relaxed)) && self.may_load();
        step.class.record().boot_name.as_ref().is_some_and(|name| is_ours(name.is_in_java_base))
            || self.run.live_class(step.class, t.no_unloading()).is_some_and(|class| class.is_linked())
    }

    fn take(&mut self, t: &mut Thread, index: usize) -> JResult<()> {
        let Step { class: known, method, .. } = self.steps[index];
        let is_ready = |t: &Thread| {
            self.run.live_class(known, t.no_unloading()).is_some_and(|class| method.is_none() || class.is_linked())
        };
        if let Some(boot_name) = known.record().boot_name.as_ref().filter(|_| !is_ready(t) && self.may_load())
            && let Some(_gate) =
                IS_DEFINING_JAVA_BASE.try_lock().filter(|is_defining| !**is_defining || modules::exist())
            && let Some(class) = t.load_class(Loader::boot(), Name(&boot_name.name))?
            && method.is_some()
        {
            t.link(class)?;
        }
        let class = self.run.live_class(known, t.no_unloading()).filter(|class| class.is_linked());
        if let Some(method) = class.zip(method).and_then(|(class, index)| class.methods().get(usize::from(index)))
            && method.body().baseline.get().is_none()
        {
            self.compiled += usize::from(baseline::compile_ahead(method.body()).is_ok());
        }
        Ok(())
    }
}
