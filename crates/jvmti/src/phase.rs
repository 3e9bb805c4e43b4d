//! How far the VM has come, which decides what agents may call and what they hear.

use std::ops::RangeInclusive;

use parking_lot::RwLock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    OnLoad,
    Primordial,
    /// It is `Start` to the agents that have asked for an early one, and `Primordial` to the others.
    EarlyStart,
    Start,
    Live,
    Dead,
}

static CURRENT: RwLock<Phase> = RwLock::new(Phase::OnLoad);

/// The phases in which a function may be called.
pub(crate) type Phases = &'static [RangeInclusive<Phase>];

pub(crate) const ANY: Phases = &[Phase::OnLoad..=Phase::Dead];
pub(crate) const ON_LOAD: Phases = &[Phase::OnLoad..=Phase::OnLoad];
pub(crate) const ON_LOAD_OR_LIVE: Phases = &[Phase::OnLoad..=Phase::OnLoad, Phase::Live..=Phase::Live];
pub(crate) const STARTED: Phases = &[Phase::Start..=Phase::Live];
pub(crate) const LIVE: Phases = &[Phase::Live..=Phase::Live];

impl Phase {
    pub fn current() -> Self {
        *CURRENT.read()
    }

    pub fn begin(self) {
        *CURRENT.write() = self;
    }

    pub fn number(self) -> i32 {
        match self {
            Self::OnLoad => 1,
            Self::Primordial | Self::EarlyStart => 2,
            Self::Start => 6,
            Self::Live => 4,
            Self::Dead => 8,
        }
    }
}
