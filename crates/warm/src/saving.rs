//! Writes what the run has learnt, together with what it has begun with.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use hashbrown::{HashMap, HashSet};
use jit::past::Tag;
use logging::{TagSet, log};
use model::{Class, Digest, Loader, LoaderKind, Method, field_offset, modules};
use parking_lot::Mutex;
use runtime::events::{self, EventKind};
use runtime::{Mirrored, Thread, classes, thread};

use crate::files::Likeness;
use crate::records::{self, Moment, Origin, Place, Record};
use crate::run::{Definition, Journal, Run};
use crate::{digests, loading, profiles};

/// A class that so many writers in a row have not loaded is forgotten.
const MOST_AGE: u8 = 3;
/// Less news than this, or than this share of the methods that have run, is not worth a write.
const LEAST_NEWS: usize = 32;
const METHODS_PER_NEWS: usize = 20;

const ORDINARY_METHOD_BYTES: usize = 64;

type Records = HashMap<Digest, Record<'static>>;

/// Held by the one thread that is saving, which may wait for a safepoint meanwhile.
static SAVING: Mutex<()> = Mutex::new(());

fn has_news(run: &Run) -> bool {
    let least = LEAST_NEWS.max(run.journal.lock().first_calls.len() / METHODS_PER_NEWS);
    !run.is_settled.load(Relaxed) && run.news.load(Relaxed) >= least
}

/// Beside the program, so that little is left for its exit, and a server that is killed has left something.
pub(crate) fn save_if_due(t: &mut Thread, run: &Run) {
    if let Some(_saving) = SAVING.try_lock().filter(|_| has_news(run)) {
        save(t, run, false);
    }
}

pub(crate) fn save_at_exit(t: &mut Thread, run: &Run) {
    // A write that is under way would be cut short.
    t.blocking(|| drop(SAVING.lock()));
    if has_news(run) || run.files.has_output() {
        save(t, run, true);
    }
    run.is_settled.store(true, Relaxed);
    log!(
        Info,
        TagSet::Aot,
        "Spared {} verifications and {} optimizations",
        run.vouched.load(Relaxed),
        jit::restored_count()
    );
}

fn save(t: &mut Thread, run: &Run, is_last: bool) {
    let started = Instant::now();
    run.news.store(0, Relaxed);
    let journal = run.journal.lock().clone();
    let started_at = journal.started_at;
    let records = gather(t, run, journal);
    t.blocking(|| {
        let contents = records::encode(records.iter());
        if !run.files.write_to_folder(&contents, || Some(start_up(&records, started_at?))) {
            run.is_settled.store(true, Relaxed);
        }
        if is_last {
            run.files.write_output(&contents);
        }
    });
    log!(Info, TagSet::Aot, "Saving {} classes took {:.1?}", records.len(), started.elapsed());
}

/// Keeps no class alive, and holds no collection up.
fn visit_classes(t: &mut Thread, mut visit: impl FnMut(&Thread, &Class)) {
    let mut visited = HashSet::new();
    'listing: loop {
        let unloaded = classes::unloaded_count();
        let loaders = Loader::all(t.no_unloading()).into_iter();
        let ids: Vec<_> = loaders.flat_map(|loader| loader.defined_classes(t.no_unloading())).map(Class::id).collect();
        for id in ids.into_iter().filter(|&id| visited.insert(id)) {
            // SAFETY: no class has been unloaded since the list was made, and `visit` can reach no safepoint.
            visit(t, unsafe { Class::at(id) });
            thread::poll(t);
            if classes::unloaded_count() != unloaded {
                continue 'listing;
            }
        }
        return;
    }
}

fn gather(t: &mut Thread, run: &Run, mut journal: Journal) -> Records {
    let mut first_calls = HashMap::<Tag, Vec<(u16, Moment)>>::new();
    for (&(tag, index), moment) in journal.first_calls.iter().zip(0..) {
        first_calls.entry(tag).or_default().push((index, moment));
    }
    let mut records = Records::with_capacity(journal.definitions.len());
    visit_classes(t, |t, class| {
        let Some(digest) = class.first_version().digest.get() else { return };
        let tag = Tag::of_digest(digest);
        let Some(&definition) = journal.definitions.get(&tag) else { return };
        let (earlier, calls) = (run.earlier.find(digest).map(|known| known.record()), first_calls.get(&tag));
        // It may have been loaded only because another program has used it.
        let is_idle = calls.is_none() && !class.is_initialized() && !class.is_interface();
        if is_idle && run.likeness != Likeness::Same && earlier.is_some_and(Record::is_of_boot_loader) {
            return;
        }
        let record = records.entry(*digest).or_insert_with(|| match earlier {
            Some(earlier) => inherit(earlier, run.likeness),
            None => Record { loaded_at: definition.moment, ..Record::default() },
        });
        // An agent that the program attaches to itself must see the classes that come after it.
        if events::is_wanted(EventKind::ClassFileRead) && journal.started_at.is_some_and(|end| record.loaded_at > end) {
            record.origin = None;
        } else if !record.is_of_boot_loader() {
            record.origin = origin(t, class, definition);
        }
        if let Some(verdict) = journal.verdicts.remove(digest) {
            record.verdict = verdict.into();
        }
        for &(index, moment) in calls.into_iter().flatten().rev() {
            let Some(body) = class.methods().get(usize::from(index)).map(Method::first_body) else { continue };
            let method = record.method_mut(index);
            method.first_called_at = Some(moment);
            method.weight = body.code().map_or(0, |code| (code.bytecode.len() / ORDINARY_METHOD_BYTES) as u16);
            if let Some(profile) = jit::recollection::to_remember(body, t.no_unloading()) {
                method.profile = profiles::encode(&profile).into();
            }
            if let Some(code) = jit::recollection::code_to_remember(body) {
                method.code = code;
            }
        }
    });
    for known in run.earlier.classes.iter().filter(|_| run.likeness == Likeness::Same) {
        if known.record().age < MOST_AGE {
            let aged = || Record { age: known.record().age + 1, ..known.record().clone() };
            records.entry(known.digest).or_insert_with(aged);
        }
    }
    if loading::has_given_up() {
        records.values_mut().for_each(|record| _ = record.origin.take_if(|origin| !origin.place.is_boot()));
    }
    records
}

/// What another program has called is no part of this one's record.
fn inherit(earlier: &Record<'static>, likeness: Likeness) -> Record<'static> {
    let methods = if likeness == Likeness::Same { earlier.methods.clone() } else { Vec::new() };
    Record { age: 0, methods, origin: earlier.origin.clone(), verdict: earlier.verdict.clone(), ..*earlier }
}

/// `None` if the class must not be loaded before the program asks for it.
fn origin(t: &Thread, class: &Class, definition: Definition) -> Option<Origin<'static>> {
    // Loading an event has it instrumented while a recording is on, and checking a signature sets up the providers.
    let is_signed = || t.raw(class.mirror()).field(field_offset!("java/lang/Class", "signers")).load().is_some();
    if class.is_hidden || class.extends_boot_class(classes::EVENT_BASE) || is_signed() {
        return None;
    }
    let place = match class.loader().kind {
        LoaderKind::Boot if digests::is_of_trusted_file(class.first_version().digest.get()?) => {
            let is_in_java_base = *modules::boot_module_name(class.package().0)? == *modules::JAVA_BASE;
            if is_in_java_base { Place::JavaBase } else { Place::OtherBootModule }
        }
        _ => definition.place?,
    };
    let setting = if place.is_boot() { 0 } else { loading::setting()? };
    Some(Origin { name: class.name().0.to_vec().into(), place, setting })
}

/// What the JDK does before any program begins.
fn start_up(records: &Records, end: Moment) -> Vec<u8> {
    let early = records.iter().filter(|(_, record)| record.is_of_boot_loader() && record.loaded_at <= end);
    let mut early: Vec<_> = early.map(|(digest, record)| (digest, record.clone())).collect();
    for (_, record) in &mut early {
        record.methods.retain(|method| method.first_called_at.is_some_and(|moment| moment <= end));
        record.methods.iter_mut().for_each(|method| (method.profile, method.code) = Default::default());
    }
    records::encode(early.iter().map(|(digest, record)| (*digest, record)))
}
