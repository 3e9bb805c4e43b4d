//! What baseline code has counted, for `-XX:+PrintMethodData`.

use model::profile::Profile;
use model::{Class, MethodBody};
use runtime::{Thread, code, thread};

pub(crate) fn of_all_methods(t: &mut Thread) -> String {
    thread::at_safepoint(t, |stopped| {
        let baseline = code::all(stopped.caller.no_unloading()).filter(|blob| blob.as_baseline().is_some());
        let mut listings: Vec<String> = baseline.filter_map(|blob| of_body(blob.body())).collect();
        listings.sort_unstable();
        // A body may have a second, resumable compilation.
        listings.dedup();
        listings.concat()
    })
}

fn of_body(body: &MethodBody) -> Option<String> {
    let (profile, method) = (Profile::of(body)?, body.method());
    let line = |(bci, _)| Some(format!("  {bci}: {}\n", of_instruction(profile, bci)?));
    let lines: String = body.code()?.instructions().filter_map(line).collect();
    (!lines.is_empty()).then(|| format!("{}::{}{}\n{lines}", method.class(), method.name(), method.descriptor().0))
}

fn of_instruction(profile: Profile, bci: u32) -> Option<String> {
    if let Some((taken, not_taken)) = profile.branch(bci).filter(|&counts| counts != (0, 0)) {
        return Some(format!("taken {taken}, not taken {not_taken}"));
    }
    if let Some(counts) = profile.switch(bci) {
        return Some(format!("cases {counts:?}"));
    }
    let seen = profile.classes(bci).filter(|seen| !seen.classes.is_empty())?;
    // SAFETY: a profile names only classes that are loaded, and all threads are stopped.
    let name = |id: layout::ClassId| Class::of_hub(unsafe { Class::hub_at(id.get()) });
    let classes: String = seen.classes.iter().map(|&(id, count)| format!("{} {count}, ", name(id))).collect();
    Some(format!("{classes}others {}, nulls {}", seen.others, seen.nulls))
}
