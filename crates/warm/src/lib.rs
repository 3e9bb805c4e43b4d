//! Warm starts: what one run leaves in the user's cache, and how a later one uses that. docs/warm-starts.md has the
//! design.

mod ahead;
mod digests;
mod files;
mod loading;
mod profiles;
mod records;
mod run;
mod saving;
mod verdicts;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use logging::{TagSet, log};
use options::{Options, Sharing};
use runtime::events::{self, Event, EventKind, Listener, Phase};
use runtime::{Thread, exit, thread, vm};

use crate::files::Files;
use crate::records::Moment;
use crate::run::Run;

/// The helper saves after this long, and again whenever the run has lasted twice as long.
const FIRST_SAVE: Duration = Duration::from_secs(1);
/// What a program does later than this is no part of its start.
const LAST_SAVE: Duration = Duration::from_secs(128);
const HELPER_STACK_BYTES: usize = 2 << 20;

static RUN: OnceLock<Run> = OnceLock::new();

/// Reads the cache. No class is loaded yet.
pub fn start() {
    let Some(files) = Files::choose(&vm().options) else { return };
    let run = RUN.get_or_init(|| Run::begin(files));
    runtime::warm_start::install(run);
    use EventKind::*;
    events::listen(&[FirstClassesLoaded, ModuleDefined, PhaseReached, ClassUnloaded, ProgramEnded], run);
    if keeps_profiles(&vm().options) {
        jit::past::install(run);
    }
}

/// These options ask to see the optimizer decide, or make its profiles unlike those of other runs.
fn keeps_profiles(options: &Options) -> bool {
    let is_forced = options.deoptimize_a_lot || options.deoptimize_each || options.is_given("CompileThreshold");
    !is_forced && options.background_compilation && options.explain.is_none()
}

/// Ends the process if it has only been asked to make one of HotSpot's files. The VM has started.
pub fn obey_options(t: &mut Thread) {
    if vm().options.sharing == Sharing::Dump || vm().options.aot_mode == "create" {
        exit::halt(t, 0);
    }
}

impl Listener for Run {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match (event, t) {
            // Without the thread, the program does all of its own work.
            (Event::FirstClassesLoaded, _) => _ = os::thread::spawn(HELPER_STACK_BYTES, start_helper, ()),
            (Event::ModuleDefined { name, .. }, Some(t)) if *name == model::modules::JAVA_BASE => {
                loading::before_java_base(t);
            }
            (Event::PhaseReached(Phase::Modules), _) => loading::after_modules(),
            (Event::PhaseReached(Phase::Live), _) => {
                let mut journal = self.journal.lock();
                journal.started_at = Some(journal.first_calls.len() as Moment);
            }
            (Event::ClassUnloaded(class), _) => self.note_unloaded(class),
            (Event::ProgramEnded, Some(t)) => saving::save_at_exit(t, self),
            _ => {}
        }
    }
}

fn start_helper((): ()) {
    os::thread::set_name("Warm Start");
    os::abort_on_panic(|| {
        let t = thread::attach();
        RUN.get().inspect(|run| help(t, run));
        t.set_java_thread(None);
        // SAFETY: the thread has no Java frame, and ends here.
        unsafe { thread::detach(t) };
    });
}

fn help(t: &mut Thread, run: &'static Run) {
    let (started, mut next_save) = (Instant::now(), FIRST_SAVE);
    let mut script = ahead::Script::new(run);
    while next_save <= LAST_SAVE {
        let deadline = started + next_save;
        match &mut script {
            Some(script) => {
                script.follow(t);
                t.blocking(|| run.progress.wait(Some(deadline)));
            }
            None => t.blocking(|| std::thread::sleep(deadline.saturating_duration_since(Instant::now()))),
        }
        if Instant::now() >= deadline {
            script.as_ref().inspect(|it| {
                log!(Debug, TagSet::Aot, "Ahead so far: {} classes, {} methods", it.preloader.loaded, it.compiled)
            });
            saving::save_if_due(t, run);
            next_save *= 2;
        }
    }
    run.is_settled.store(true, Relaxed);
}
