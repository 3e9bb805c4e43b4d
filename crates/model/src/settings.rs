//! The facts about this run that decide how classes are laid out.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use std::sync::OnceLock;

use layout::RefEncoding;
use options::Options;

pub struct Settings {
    pub options: &'static Options,
    /// The feature release of the JDK.
    pub jdk: u16,
    pub references: RefEncoding,
    pub features: codegen::target::CpuFeatures,
    /// The address that a new method's cell leads to.
    pub first_entry: usize,
}

/// Agents decide this, once the rest is settled.
static IS_DEBUGGABLE: AtomicBool = AtomicBool::new(false);
static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Must precede the making of any class.
pub fn configure(settings: Settings) {
    SETTINGS.get_or_init(|| settings);
}

#[inline]
/// Has all variables kept, and all baseline code made to stop at any instruction. Must precede the making of any class.
pub fn make_debuggable() {
    IS_DEBUGGABLE.store(true, Relaxed);
}

#[inline]
pub fn is_debuggable() -> bool {
    IS_DEBUGGABLE.load(Relaxed)
}

pub(crate) fn settings() -> &'static Settings {
    SETTINGS.get().expect("the model is configured")
}

impl Settings {
    pub(crate) fn has_value_classes(&self) -> bool {
        self.options.has_value_classes(self.jdk)
    }
}
