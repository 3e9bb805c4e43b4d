//! A `jvmtiEnv`: one agent's capabilities, callbacks, tags and storage.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};
use runtime::events::Agent;
use runtime::vm;
use smallvec::SmallVec;

use crate::capability::{Capabilities, Capability};
use crate::error::{Error, Result};
use crate::event_type::{EventSet, EventType};
use crate::phase::Phase;
use crate::tags::Tags;

/// It is never freed, so that a disposed one can be told from a good one. No lock in it is held across a safepoint.
#[repr(C)]
pub(crate) struct Environment {
    /// C finds the functions here.
    table: usize,
    is_disposed: AtomicBool,
    pub storage: AtomicUsize,
    pub state: RwLock<State>,
    pub tags: Mutex<Tags>,
}

pub(crate) struct State {
    pub capabilities: Capabilities,
    /// By [`EventType::index`], with zero for none.
    pub callbacks: [usize; EventType::COUNT],
    pub enabled: EventSet,
    /// By the thread's id, as is the next.
    pub enabled_for: HashMap<i64, EventSet>,
    pub thread_storage: HashMap<i64, usize>,
    pub native_prefixes: Vec<Vec<u8>>,
    /// Whether its hook is asked again on retransformation. That is settled when the hook is first enabled.
    pub retransforms: Option<bool>,
}

static ENVIRONMENTS: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

/// The oldest first.
pub(crate) fn all() -> SmallVec<[&'static Environment; 4]> {
    SmallVec::from_slice(&ENVIRONMENTS.read())
}

impl State {
    fn new() -> Self {
        let (capabilities, enabled_for, thread_storage, native_prefixes) = Default::default();
        Self {
            capabilities,
            callbacks: [0; _],
            enabled: 0,
            enabled_for,
            thread_storage,
            native_prefixes,
            retransforms: None,
        }
    }

    /// Those that have a callback, and are enabled for any thread.
    pub fn wanted(&self) -> impl Iterator<Item = EventType> {
        let enabled = self.enabled_for.values().fold(self.enabled, |all, more| all | more);
        EventType::ALL
            .iter()
            .copied()
            .filter(move |event| enabled & event.bit() != 0 && self.callbacks[event.index()] != 0)
    }
}

impl Environment {
    pub fn create(table: usize) -> &'static Self {
        let (is_disposed, storage, tags) = Default::default();
        let created = Box::leak(Box::new(Self { table, is_disposed, storage, state: RwLock::new(State::new()), tags }));
        ENVIRONMENTS.write().push(created);
        created
    }

    pub fn dispose(&self) {
        self.is_disposed.store(true, Relaxed);
        ENVIRONMENTS.write().retain(|&other| !std::ptr::eq(other, self));
        *self.state.write() = State::new();
    }

    pub fn is_disposed(&self) -> bool {
        self.is_disposed.load(Relaxed)
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    pub fn agent(&self) -> Agent {
        Agent(self.address())
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.state.read().capabilities.has(capability)
    }

    pub fn require(&self, capability: Capability) -> Result {
        Error::MustPossessCapability.unless(self.has(capability))
    }

    pub fn phase(&self) -> Phase {
        match Phase::current() {
            Phase::EarlyStart if self.has(Capability::EarlyVmStart) => Phase::Start,
            phase => phase,
        }
    }

    /// The function to call now for an event on the thread with this id.
    pub fn callback(&self, event: EventType, thread: Option<i64>) -> Option<usize> {
        let is_in_phase = (event.rules().first_phase..Phase::Dead).contains(&self.phase());
        let state = self.state.read();
        let enabled = state.enabled | thread.and_then(|id| state.enabled_for.get(&id)).unwrap_or(&0);
        Some(state.callbacks[event.index()])
            .filter(|&function| function != 0 && is_in_phase && enabled & event.bit() != 0)
    }

    pub fn potential_capabilities(&self) -> Capabilities {
        let held = all().iter().fold(Capabilities::default(), |held, each| held.with(each.state.read().capabilities));
        let mut potential = Capabilities::all_of_jdk(vm().jdk.version).without(held.among(Capabilities::EXCLUSIVE));
        if Phase::current() != Phase::OnLoad && !model::is_debuggable() {
            potential = potential.without(Capabilities::DEBUGGING);
        }
        let state = self.state.read();
        if state.retransforms == Some(false) {
            potential = potential.without(Capabilities::of(&[Capability::RetransformClasses]));
        }
        potential.with(state.capabilities)
    }
}
