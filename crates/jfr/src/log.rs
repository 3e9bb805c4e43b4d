//! Gives the library's log, and this crate's own complaints, to `-Xlog`.

use std::sync::Once;

use logging::{LOGGER, Level, TagSet};
use model::field_offset;
use parking_lot::Mutex;
use runtime::{Handle, Root, Thread, Thrown, thread};

/// By the id of the library's `LogTag`.
const TAG_SETS: [TagSet; 18] = {
    use TagSet::*;
    [
        Jfr,
        JfrSystem,
        JfrSystemEvent,
        JfrSystemSetting,
        JfrSystemBytecode,
        JfrSystemParser,
        JfrSystemMetadata,
        JfrSystemStreaming,
        JfrSystemThrottle,
        JfrSystemPeriodic,
        JfrSystemSampling,
        JfrPeriodic,
        JfrMetadata,
        JfrEvent,
        JfrSetting,
        JfrDcmd,
        JfrStartup,
        JfrMethodTrace,
    ]
};

/// Each `LogTag`, which has a copy of its level.
static SUBSCRIBERS: Mutex<Vec<(Root, TagSet)>> = Mutex::new(Vec::new());

fn tag_set(id: i32) -> TagSet {
    TAG_SETS.get(id as usize).copied().unwrap_or(TagSet::Jfr)
}

/// The library counts from one.
fn level(number: i32) -> Level {
    Level::ALL[number.clamp(1, 5) as usize - 1]
}

pub fn error(message: &str) {
    logging::log!(Error, TagSet::JfrSystem, "{message}");
}

pub fn describe(t: &mut Thread, thrown: Thrown) -> String {
    let exception = t.catch(thrown);
    format!("{}: {}", exception.class(), t.detail_message(exception).unwrap_or_default())
}

pub fn subscribe(t: &mut Thread, tag: Handle, id: i32) {
    static FIRST_TIME: Once = Once::new();
    FIRST_TIME.call_once(|| LOGGER.observe(|| _ = thread::with_current(copy_levels)));
    SUBSCRIBERS.lock().push((Root::new(t, Some(tag)), tag_set(id)));
    copy_levels(t);
}

fn copy_levels(t: &Thread) {
    for &(root, tags) in SUBSCRIBERS.lock().iter() {
        let tag = t.peek(root.cell()).expect("a tag");
        tag.set(field_offset!("jdk/jfr/internal/LogTag", "tagSetLevel"), LOGGER.level(tags) as i32 + 1);
    }
}

pub fn write(t: &mut Thread, tags: i32, number: i32, message: Option<Handle>) {
    if let Some(text) = message.map(|message| t.read_string(message)) {
        t.blocking(|| LOGGER.write(tag_set(tags), level(number), &text));
    }
}

pub fn write_event(t: &mut Thread, number: i32, lines: Handle, is_of_system: bool) {
    let lines = (0..lines.length()).filter_map(|index| t.get_element(lines, index)).map(|line| t.read_string(line));
    let (lines, tags): (Vec<_>, _) =
        (lines.collect(), if is_of_system { TagSet::JfrSystemEvent } else { TagSet::JfrEvent });
    t.blocking(|| lines.iter().for_each(|line| LOGGER.write(tags, level(number), line)));
}

/// What `-XX:StartFlightRecording` has done is shown unless `-Xlog` says otherwise.
pub fn start_up(lines: &[String]) {
    let is_default = LOGGER.level_on_stdout(TagSet::JfrStartup) == Level::Warning;
    if is_default {
        _ = LOGGER.select_on_stdout("jfr+startup=info");
    }
    lines.iter().for_each(|line| logging::log!(Info, TagSet::JfrStartup, "{line}"));
    if is_default {
        _ = LOGGER.select_on_stdout("jfr+startup=warning");
    }
}
