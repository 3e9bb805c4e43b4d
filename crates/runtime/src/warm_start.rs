//! What the runtime asks of the cache that earlier runs have filled, and what it tells that cache for later ones.

use std::sync::OnceLock;

use classfile::Name;
use model::{Class, ClassVersion, Digest, MethodBody};

use crate::thread::{JResult, Thread};

pub struct Recognition {
    pub digest: Digest,
    /// A file with these bytes has passed the format checks.
    pub is_well_formed: bool,
}

pub trait Cache: Sync {
    /// `is_trusted` says that the JDK has made the file.
    fn recognize(&self, file: &[u8], is_trusted: bool) -> Recognition;

    /// Its first version has its digest by now, unless the bytes were changed after they were recognized.
    fn note_defined(&self, t: &Thread, class: &Class, source: Option<&str>);

    /// The class was refused, since its loader has another of that name.
    fn note_duplicate(&self, class: &Class);

    /// Whether the verifier is certain to accept the version. It loads what the verifier would, in the same order, and
    /// no more.
    fn vouches_for(&self, t: &mut Thread, version: &ClassVersion) -> JResult<bool>;

    /// The verifier has accepted the version, and has `loaded` these for that.
    fn note_verified(&self, version: &ClassVersion, loaded: &[(Name, &Class)]);

    /// It may reach no safepoint.
    fn note_first_call(&self, body: &MethodBody);
}

static CACHE: OnceLock<&dyn Cache> = OnceLock::new();

/// Must precede the first class.
pub fn install(cache: &'static dyn Cache) {
    CACHE.get_or_init(|| cache);
}

#[inline]
pub(crate) fn cache() -> Option<&'static dyn Cache> {
    CACHE.get().copied()
}
