//! Listens for those of the runtime's events that some agent wants, and calls the agents back.

mod class_file_hook;
mod code_map;
pub(crate) mod deferred;
mod send;
mod translate;

use std::sync::OnceLock;

use parking_lot::Mutex;
use runtime::events::{self, Event, EventKind, Listener, Subscription};
use runtime::thread_control::{self, Tracing};
use runtime::{Handle, Thread, debugging, java_thread};

use crate::environment;
use crate::event_type::{EventSet, EventType};
use crate::phase::Phase;

/// What is needed as soon as there is an environment.
const ALWAYS: [EventKind; 8] = [
    EventKind::ThreadEnded,
    EventKind::VirtualThreadEnded,
    EventKind::ThreadInterrupted,
    EventKind::ClassRedefined,
    EventKind::ClassUnloaded,
    EventKind::CodeFreed,
    EventKind::OutOfMemory,
    EventKind::ThreadRefused,
];

struct Agents {
    subscription: OnceLock<Subscription>,
    /// Held from working out what agents want until the runtime knows, which may take a safepoint.
    updating: Mutex<()>,
}

static AGENTS: Agents = Agents { subscription: OnceLock::new(), updating: Mutex::new(()) };

impl Listener for Agents {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match (event, t) {
            (Event::PhaseReached(reached), Some(t)) => t.scope(|t| begin_phase(t, *reached)),
            (Event::ProgramEnded, Some(t)) => {
                deferred::send_all(t);
                send::about_vm(t, EventType::VmDeath, |_| true, &[]);
                Phase::Dead.begin();
                update(Some(t), None);
            }
            (_, Some(t)) => t.scope(|t| translate::on_thread(t, event)),
            (_, None) => translate::anywhere(event),
        }
    }
}

pub(crate) fn follow_phases() {
    events::listen(&[EventKind::PhaseReached, EventKind::ProgramEnded], &AGENTS);
}

fn begin_phase(t: &mut Thread, reached: events::Phase) {
    let starts_early = |env: &environment::Environment| env.has(crate::capability::Capability::EarlyVmStart);
    match reached {
        events::Phase::Core => {
            Phase::EarlyStart.begin();
            send::about_vm(t, EventType::VmStart, starts_early, &[]);
        }
        events::Phase::Modules => {
            Phase::Start.begin();
            deferred::wake_sender();
            send::about_vm(t, EventType::VmStart, |env| !starts_early(env), &[]);
            environment::all().into_iter().for_each(|env| deferred::replay_stubs(t, env));
        }
        events::Phase::Live => {
            Phase::Live.begin();
            if !environment::all().is_empty() {
                update(Some(t), None);
            }
            send::about_thread(t, EventType::VmInit, &[]);
            send::about_thread(t, EventType::ThreadStart, &[]);
        }
    }
}

fn tracing_for(enabled: EventSet) -> Tracing {
    let has = |event: EventType| enabled & event.bit() != 0 && Phase::current() == Phase::Live;
    Tracing {
        steps: has(EventType::SingleStep),
        entries: has(EventType::MethodEntry),
        exits: has(EventType::MethodExit),
    }
}

/// Follows each change to what an environment wants, of all threads or of `thread`.
pub(crate) fn update(mut t: Option<&mut Thread>, thread: Option<Handle>) {
    let _updating = match &mut t {
        Some(t) => t.blocking(|| AGENTS.updating.lock()),
        None => AGENTS.updating.lock(),
    };
    let environments = environment::all();
    let wanted: Vec<_> = environments.iter().flat_map(|env| env.state.read().wanted().collect::<Vec<_>>()).collect();
    let kinds: Vec<_> = wanted.iter().filter_map(|event| event.rules().source).chain(ALWAYS).collect();
    AGENTS.subscription.get_or_init(|| events::listen(&[], &AGENTS)).change(&kinds);
    deferred::prepare_for(&wanted);

    let Some(t) = t.filter(|_| model::is_debuggable() && Phase::current() >= Phase::Live) else { return };
    let id = thread.map(|thread| java_thread::id_of(t.raw(thread)));
    let enabled_in =
        |state: &environment::State| id.map_or(state.enabled, |id| state.enabled_for.get(&id).copied().unwrap_or(0));
    thread_control::set_tracing(
        t,
        thread,
        tracing_for(environments.iter().fold(0, |all, env| all | enabled_in(&env.state.read()))),
    );
    if Phase::current() == Phase::Live {
        debugging::set_reports_exceptions(t, wanted.contains(&EventType::Exception));
    }
}

/// An environment may be made where no safepoint can come, and wants nothing yet.
pub(crate) fn begin_listening() {
    AGENTS.subscription.get_or_init(|| events::listen(&ALWAYS, &AGENTS));
}
