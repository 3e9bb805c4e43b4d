//! This run: what it has begun with, and what it has seen since.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use classfile::Name;
use hashbrown::HashMap;
use jit::past::{Archive, PastProfile, Tag};
use layout::ClassId;
use model::{Class, ClassVersion, Digest, LoaderKind, MethodBody, NoUnloading};
use parking_lot::Mutex;
use runtime::warm_start::{Cache, Recognition};
use runtime::{JResult, Thread, vm};

use crate::files::{Files, Likeness};
use crate::records::{Earlier, Known, Moment, Origin, Place};
use crate::{digests, loading, profiles, verdicts};

/// The helper hears how far the program has come after this many first calls.
const CALLS_PER_SIGNAL: usize = 32;
/// A program that generates classes without end fills the journal no further.
const MOST_CLASSES: usize = 100_000;
const MOST_CALLS: usize = 500_000;
/// What a later run gains from knowing of these, where a method's first call counts as one.
const WORTH_OF_VERDICT: usize = 3;
const WORTH_OF_PROFILE: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub moment: Moment,
    /// Unless its loader is the boot loader.
    pub place: Option<Place>,
}

#[derive(Clone, Default)]
pub(crate) struct Journal {
    /// Each method's class and index. Its place here is the moment of its first call.
    pub first_calls: Vec<(Tag, u16)>,
    pub definitions: HashMap<Tag, Definition>,
    pub verdicts: HashMap<Digest, Vec<u8>>,
    /// When the JDK had started.
    pub started_at: Option<Moment>,
}

pub(crate) struct Run {
    pub files: Files,
    pub earlier: Earlier,
    pub likeness: Likeness,
    /// The lock is never held across a safepoint.
    pub journal: Mutex<Journal>,
    /// The worth of what has happened that the cache does not know.
    pub news: AtomicUsize,
    /// Nothing more will be written to the folder.
    pub is_settled: AtomicBool,
    /// Tells the helper that there is more to do.
    pub progress: os::Event,
    /// How many verifications the cache has spared.
    pub vouched: AtomicUsize,
}

impl Run {
    pub fn begin(files: Files) -> Self {
        let (contents, likeness) = files.read_best().unwrap_or((Vec::new(), Likeness::Related));
        let (earlier, is_settled) = (Earlier::read(contents.leak()), (!files.has_folder()).into());
        let (journal, news, progress, vouched) = Default::default();
        Self { files, earlier, likeness, journal, news, is_settled, progress, vouched }
    }

    pub fn live_class<'t>(&self, known: &Known, _: NoUnloading<'t>) -> Option<&'t Class> {
        // SAFETY: `note_unloaded` takes the id out before the class is freed, and none is while the proof lasts.
        ClassId::new(known.class.load(Acquire)).map(|id| unsafe { Class::at(id) })
    }

    /// All other threads are stopped.
    pub fn note_unloaded(&self, class: &Class) {
        let known = self.earlier.class(class.first_version());
        known.inspect(|known| _ = known.class.compare_exchange(class.id().get(), 0, Relaxed, Relaxed));
    }
}

impl Cache for Run {
    fn recognize(&self, file: &[u8], is_trusted: bool) -> Recognition {
        let digest = digests::of(file, is_trusted);
        // Only a file that has become a class gets a record.
        Recognition { digest, is_well_formed: self.earlier.find(&digest).is_some() }
    }

    fn note_defined(&self, t: &Thread, class: &Class, source: Option<&str>) {
        self.earlier.class(class.first_version()).inspect(|known| known.class.store(class.id().get(), Release));
        if class.loader().kind == LoaderKind::Application {
            loading::after_application_class();
        }
        let place = loading::place_of_new(t, class, source);
        if let Some(known) = self
            .earlier
            .class(class.first_version())
            .filter(|_| place.is_some_and(loading::is_allowed) && self.is_listening())
        {
            let is_outdated = |origin: &Origin| loading::setting().is_some_and(|setting| setting != origin.setting);
            self.news.fetch_add(known.record().origin.as_ref().is_some_and(is_outdated).into(), Relaxed);
        }
        let mut journal = self.journal.lock();
        if let Some(tag) = Tag::of(class).filter(|_| self.is_listening() && journal.definitions.len() < MOST_CLASSES) {
            let now = journal.first_calls.len() as Moment;

            journal.definitions.entry(tag).or_insert(Definition { moment: now, place });
        }
    }

    fn note_duplicate(&self, class: &Class) {
        if matches!(class.loader().kind, LoaderKind::Platform | LoaderKind::Application) && loading::give_up() {
            self.news.fetch_add(MOST_CALLS, Relaxed);
        }
    }

    fn vouches_for(&self, t: &mut Thread, version: &ClassVersion) -> JResult<bool> {
        // Whoever has the JDK's own classes verified wants to see it done.
        let Some(known) = self.earlier.class(version).filter(|_| !vm().options.verifies(true)) else {
            return Ok(false);
        };
        verdicts::holds(t, version, &known.record().verdict)
            .inspect(|&holds| _ = self.vouched.fetch_add(holds.into(), Relaxed))
    }

    fn note_verified(&self, version: &ClassVersion, loaded: &[(Name, &Class)]) {
        let Some(digest) =
            version.digest.get().filter(|digest| self.is_listening() && !digests::is_of_trusted_file(digest))
        else {
            return;
        };
        let Some(verdict) = verdicts::make(version.class(), loaded) else { return };
        let verdicts = &mut self.journal.lock().verdicts;
        if verdicts.len() < MOST_CLASSES && verdicts.insert(*digest, verdict).is_none() {
            self.news.fetch_add(WORTH_OF_VERDICT, Relaxed);
        }
    }

    fn note_first_call(&self, body: &MethodBody) {
        let Some(digest) = body.version().digest.get() else { return };
        // One that has code was known.
        if body.baseline().is_none() && self.earlier.method(body).is_none_or(|it| it.first_called_at.is_none()) {
            self.news.fetch_add(1, Relaxed);
        }
        let mut journal = self.journal.lock();
        if journal.first_calls.len() < MOST_CALLS {
            journal.first_calls.push((Tag::of_digest(digest), body.method().index));
            let is_due = journal.first_calls.len().is_multiple_of(CALLS_PER_SIGNAL);
            drop(journal);
            if is_due {
                self.progress.set();
            }
        }
    }
}

/// Code that is made from another workload's profile may be slower for good, so only the same run's are used.
impl Archive for Run {
    fn profile(&self, body: &MethodBody) -> Option<PastProfile> {
        profiles::decode(&self.earlier.method(body).filter(|_| self.likeness == Likeness::Same)?.profile)
    }

    fn was_optimized(&self, body: &MethodBody) -> bool {
        self.likeness == Likeness::Same && self.earlier.method(body).is_some_and(|it| profiles::has_needs(&it.profile))
    }

    fn code(&self, body: &MethodBody) -> Option<&'static [u8]> {
        Some(self.earlier.method(body)?.code).filter(|code| self.likeness == Likeness::Same && !code.is_empty())
    }

    fn is_listening(&self) -> bool {
        !self.is_settled.load(Relaxed) || self.files.has_output()
    }

    fn note_news(&self) {
        self.news.fetch_add(WORTH_OF_PROFILE, Relaxed);
    }

    fn class<'t>(&self, tag: Tag, proof: NoUnloading<'t>) -> Option<&'t Class> {
        self.live_class(self.earlier.tagged(tag)?, proof)
    }
}
