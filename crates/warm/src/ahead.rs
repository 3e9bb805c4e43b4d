//! Does on another core what the program did next in the earlier run: loads classes, and compiles methods.
//!
//! It initializes no class of the program, which does for itself what it finds undone.

use hashbrown::HashMap;
use jit::past::Tag;
use runtime::{Thread, baseline, thread, vm};

use crate::loading::Preloader;
use crate::records::{Known, Moment, Place};
use crate::run::Run;

/// The program would get to steps that are nearer than this while they are being taken.
const LEAD: Moment = 12;
/// The later a method is compiled, the more of the classes that it names are ready, and the better is its code.
const REACH: Moment = 400;

/// A method of this weight, such as one that fills a table, must be begun long before it is needed.
const HEAVY: u16 = 24;

#[derive(Clone, Copy)]
struct Step {
    moment: Moment,
    weight: u16,
    class: &'static Known,
    /// The index of the method to compile. With none, the class is to be loaded.
    method: Option<u16>,
    is_done: bool,
}

pub(crate) struct Script {
    run: &'static Run,
    /// By moment.
    steps: Vec<Step>,
    /// Likewise, and not among those.
    heavy_steps: Vec<Step>,
    moments: HashMap<(Tag, u16), Moment>,
    /// The classes that the program has injected, by moment.
    injections: Vec<Step>,
    pub preloader: Preloader,
    pub compiled: usize,
}

impl Script {
    /// `None` if nothing should be done ahead.
    pub fn new(run: &'static Run) -> Option<Self> {
        if vm().processors < 2 || !vm().options.agents.is_empty() || run.earlier.classes.is_empty() {
            return None;
        }
        let mut steps = Vec::new();
        for class in &run.earlier.classes {
            let (record, step) =
                (class.record(), |moment, method, weight| Step { moment, weight, class, method, is_done: false });
            steps.extend(record.origin.as_ref().map(|_| step(record.loaded_at, None, 0)));
            steps.extend(
                record.methods.iter().filter_map(|it| Some(step(it.first_called_at?, Some(it.index), it.weight))),
            );
        }
        steps.sort_unstable_by_key(|step| (step.moment, step.method));
        let mut moments = HashMap::with_capacity(steps.len());
        moments.extend(steps.iter().filter_map(|it| Some(((Tag::of_digest(&it.class.digest), it.method?), it.moment))));
        let is_injection = |step: &Step| {
            step.method.is_none() && step.class.record().origin.as_ref().is_some_and(|it| it.place == Place::Injected)
        };
        let injections = steps.iter().copied().filter(is_injection).collect();
        let heavy_steps = steps.extract_if(.., |step| step.weight >= HEAVY).collect();
        Some(Self {
            run,
            steps,
            heavy_steps,
            moments,
            injections,
            preloader: Preloader::new(run.likeness),
            compiled: 0,
        })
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
            let fence = self.next_injection(t, now);
            if let Some(step) = self.next_heavy_step(t, now, fence) {
                self.take(t, step);
                thread::poll(t);
                continue;
            }
            let mut near = self.steps[next..].iter().take_while(|step| step.moment < now + REACH);
            let Some(distance) = near.position(|step| !step.is_done && self.can_take(t, step, fence)) else { return };
            next += distance;
            self.steps[next].is_done = true;
            self.take(t, self.steps[next]);
            thread::poll(t);
        }
    }

    /// Drops those that could not be ready in time, since the program would then compile them too.
    fn next_heavy_step(&mut self, t: &Thread, now: Moment, fence: Moment) -> Option<Step> {
        self.heavy_steps.retain(|step| now + Moment::from(step.weight) / 2 < step.moment);
        let is_due = |step: &Step| step.moment < now + REACH / 4 + Moment::from(step.weight) * 2;
        let place = self.heavy_steps.iter().position(|step| is_due(step) && self.can_take(t, step, fence))?;
        Some(self.heavy_steps.remove(place))
    }

    fn is_class_ready(&self, t: &Thread, step: &Step) -> bool {
        let class = self.run.live_class(step.class, t.no_unloading());
        class.is_some_and(|class| step.method.is_none() || class.is_linked())
    }

    /// What comes after that may need the injected class, and would get the one in the jar.
    fn next_injection(&self, t: &Thread, now: Moment) -> Moment {
        let mut pending = self.injections[self.injections.partition_point(|step| step.moment + REACH < now)..].iter();
        pending.find(|step| !self.is_class_ready(t, step)).map_or(Moment::MAX, |step| step.moment)
    }

    fn can_take(&self, t: &Thread, step: &Step, fence: Moment) -> bool {
        let origin = step.class.record().origin.as_ref().filter(|it| it.place.is_boot() || step.moment < fence);
        self.is_class_ready(t, step) || origin.is_some_and(|it| self.preloader.can_load(it))
    }

    fn take(&mut self, t: &mut Thread, step: Step) {
        if let Some(origin) = step.class.record().origin.as_ref().filter(|_| !self.is_class_ready(t, &step)) {
            self.preloader.load(t, origin, step.method.is_some());
        }
        let class = self.run.live_class(step.class, t.no_unloading()).filter(|class| class.is_linked());
        if let Some(method) = class.zip(step.method).and_then(|(class, index)| class.methods().get(usize::from(index)))
            && method.body().baseline().is_none()
        {
            self.compiled += usize::from(baseline::compile_ahead(method.body()).is_ok());
        }
    }
}
