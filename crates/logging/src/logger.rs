//! The list of outputs: changing it, and writing to it.

use std::fmt::Write;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use os::clock;
use os::console::Stream;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::background::Background;
use crate::decorators::{Decorators, Record};
use crate::file::LogFile;
use crate::output::{Output, OutputOptions, Sink};
use crate::selection::Selection;
use crate::{Level, TagSet};

/// Standard output and standard error come first, and are never removed.
const CONSOLES: usize = 2;

/// The four parts of `-Xlog:what:output:decorators:options`. An empty one has its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request<'a> {
    pub what: &'a str,
    pub output: &'a str,
    pub decorators: &'a str,
    pub options: &'a str,
}

/// Something about a request that is met all the same.
#[derive(Debug, PartialEq, Eq)]
pub enum Notice {
    /// Its tags are HotSpot's, but no message here has them.
    NoSuchLog(String),
    Ignored(String),
}

impl<'a> Request<'a> {
    /// `text` follows `-Xlog:`. A colon in double quotes separates nothing.
    pub fn parse(text: &'a str) -> Result<(Self, Option<Notice>), String> {
        let mut is_quoted = false;
        let mut parts = text.splitn(5, |letter| {
            is_quoted ^= letter == '"';
            letter == ':' && !is_quoted
        });
        let [what, output, decorators, options, excess] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        if is_quoted {
            return Err(format!("Missing terminating quote in -Xlog option '{text}'"));
        }
        let notice =
            (!excess.is_empty()).then(|| Notice::Ignored(format!("Ignoring excess -Xlog options: \"{excess}\"")));
        Ok((Self { what, output, decorators, options }, notice))
    }
}

struct State {
    /// Empty until it is first used.
    outputs: Vec<Output>,
    background: Option<Arc<Background>>,
}

pub struct Logger {
    /// For each tag set, the finest level that any output takes.
    levels: [AtomicU8; TagSet::COUNT],
    state: Mutex<State>,
    uptime: OnceLock<fn() -> Duration>,
    observers: Mutex<Vec<fn()>>,
}

impl Logger {
    /// Warnings and errors go to standard output.
    pub(crate) const fn new() -> Self {
        Self {
            levels: [const { AtomicU8::new(Level::Warning as u8) }; _],
            state: Mutex::new(State { outputs: Vec::new(), background: None }),
            uptime: OnceLock::new(),
            observers: Mutex::new(Vec::new()),
        }
    }

    pub fn set_clock(&self, uptime: fn() -> Duration) {
        self.uptime.get_or_init(|| uptime);
    }

    fn uptime(&self) -> Duration {
        self.uptime.get().map_or(Duration::ZERO, |uptime| uptime())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.outputs.is_empty() {
            state.outputs.push(Output::new("stdout".to_owned(), Sink::Console(Stream::Output), Level::Warning));
            state.outputs.push(Output::new("stderr".to_owned(), Sink::Console(Stream::Error), Level::Off));
        }
        state
    }

    fn outputs(&self) -> MappedMutexGuard<'_, Vec<Output>> {
        MutexGuard::map(self.state(), |state| &mut state.outputs)
    }

    /// The finest level that any output takes.
    pub fn level(&self, tags: TagSet) -> Level {
        Level::ALL[usize::from(self.levels[tags as usize].load(Relaxed))]
    }

    #[inline]
    pub fn is_enabled(&self, tags: TagSet, level: Level) -> bool {
        self.levels[tags as usize].load(Relaxed) <= level as u8
    }

    pub fn level_on_stdout(&self, tags: TagSet) -> Level {
        self.outputs()[0].levels[tags as usize]
    }

    /// `observer` is called after each change of the levels, on the thread that made it.
    pub fn observe(&self, observer: fn()) {
        self.observers.lock().push(observer);
    }

    #[cold]
    pub fn write(&self, tags: TagSet, level: Level, text: &str) {
        self.write_backdated(tags, level, text, Duration::ZERO);
    }

    /// For something that happened this long `ago`.
    pub fn write_backdated(&self, tags: TagSet, level: Level, text: &str, ago: Duration) {
        let State { outputs, background } = &mut *self.state();
        // Under the lock, so that times rise from line to line.
        let (uptime, wall_nanos) = (self.uptime().saturating_sub(ago), clock::wall_nanos() - ago.as_nanos() as i64);
        let record = Record { tags, level, text, uptime, wall_nanos };
        for output in outputs.iter_mut().filter(|output| output.levels[tags as usize] <= level) {
            let lines = note_of_dropped(output, &record) + &output.decorators.format(&record, output.folds_lines);
            match background {
                Some(background) => {
                    output.dropped = if background.add(&output.sink, lines) { 0 } else { output.dropped + 1 }
                }
                None => output.sink.write(&lines),
            }
        }
    }

    /// A request that is refused changes nothing.
    pub fn configure(&self, request: Request) -> Result<Vec<Notice>, String> {
        let (selections, decorators) = (Selection::parse_list(request.what)?, Decorators::parse(request.decorators)?);
        let mut notices: Vec<_> = selections.iter().filter_map(notice_if_silent).collect();
        self.change(|outputs| {
            let name = name_of(request.output, outputs)?;
            let options = OutputOptions::parse(request.options, &name)?;
            let index = match outputs.iter().position(|output| output.name == name) {
                Some(index) if options.rotation.count.is_some() || options.rotation.size.is_some() => {
                    notices.push(Notice::Ignored("Output options for existing outputs are ignored.".to_owned()));
                    index
                }
                Some(index) => index,
                None => {
                    let started = clock::wall_nanos() - self.uptime().as_nanos() as i64;
                    let file = LogFile::create(&name["file=".len()..], options.rotation, started)?;
                    outputs.push(Output::new(name, Sink::File(Arc::new(Mutex::new(file))), Level::Off));
                    outputs.len() - 1
                }
            };
            let output = &mut outputs[index];
            selections.iter().for_each(|selection| output.select(selection));
            (output.decorators, output.folds_lines) = (decorators, options.folds_lines.unwrap_or(output.folds_lines));
            if index >= CONSOLES && output.is_off() {
                outputs.remove(index);
            }
            Ok(notices)
        })
    }

    /// As `-verbose` does, this leaves the decorators alone.
    pub fn select_on_stdout(&self, what: &str) -> Result<(), String> {
        let selections = Selection::parse_list(what)?;
        self.change(|outputs| selections.iter().for_each(|selection| outputs[0].select(selection)));
        Ok(())
    }

    /// Closes all files, and turns even warnings off.
    pub fn disable(&self) {
        self.change(|outputs| {
            outputs.truncate(CONSOLES);
            outputs.iter_mut().for_each(|console| console.select(&Selection::all(Level::Off)));
        });
    }

    fn change<R>(&self, change: impl FnOnce(&mut Vec<Output>) -> R) -> R {
        let mut outputs = self.outputs();
        let result = change(&mut outputs);
        for (index, finest) in self.levels.iter().enumerate() {
            finest.store(outputs.iter().map(|output| output.levels[index]).min().unwrap_or(Level::Off) as u8, Relaxed);
        }
        drop(outputs);
        // The lock keeps an observer of an earlier change from having the last word.
        self.observers.lock().iter().for_each(|observer| observer());
        result
    }

    pub fn rotate(&self) -> Result<(), String> {
        self.outputs().iter().try_for_each(|output| match &output.sink {
            Sink::File(file) => {
                file.lock().rotate().map_err(|error| format!("Could not rotate {}: {error}", output.name))
            }
            Sink::Console(_) => Ok(()),
        })
    }

    /// One line for each output.
    pub fn describe(&self) -> String {
        let mut text = String::new();
        self.outputs().iter().enumerate().for_each(|(index, output)| _ = writeln!(text, " #{index}: {output}"));
        text
    }

    /// From now on a thread writes, with a backlog of at most `capacity` bytes. Beyond that a message is dropped,
    /// unless it `stalls`.
    pub fn write_in_background(&self, capacity: usize, stalls: bool) -> Result<(), String> {
        let background =
            Background::start(capacity, stalls).map_err(|error| format!("Cannot start the log's thread: {error}"))?;
        self.state().background = Some(background);
        Ok(())
    }

    /// Writes the backlog, and all later messages at once.
    pub fn finish(&self) {
        let State { outputs, background } = &mut *self.state();
        background.take().inspect(|background| background.flush());
        let record = Record {
            tags: TagSet::Logging,
            level: Level::Warning,
            text: "",
            uptime: self.uptime(),
            wall_nanos: clock::wall_nanos(),
        };
        for output in outputs.iter_mut().filter(|output| output.dropped != 0) {
            let note = note_of_dropped(output, &record);
            output.sink.write(&note);
            output.dropped = 0;
        }
    }
}

fn note_of_dropped(output: &mut Output, next: &Record) -> String {
    if output.dropped == 0 {
        return String::new();
    }
    let text = &format!("{} messages dropped due to async logging", output.dropped);
    output.decorators.format(&Record { tags: TagSet::Logging, level: Level::Warning, text, ..*next }, false)
}

/// Asking only for warnings is a way to quieten a log, which one that does not exist is already.
fn notice_if_silent(selection: &Selection) -> Option<Notice> {
    let is_silent = selection.level < Level::Warning && !TagSet::ALL.iter().any(|&set| selection.matches(set));
    is_silent.then(|| Notice::NoSuchLog(selection.pattern()))
}

/// As [`Output::name`] has it.
fn name_of(given: &str, outputs: &[Output]) -> Result<String, String> {
    if let Some(index) = given.strip_prefix('#') {
        let output = index.parse().ok().and_then(|index: usize| outputs.get(index));
        return output.map(|output| output.name.clone()).ok_or_else(|| format!("Invalid output index '{given}'"));
    }
    let file = match given.split_once('=') {
        None if given.is_empty() => return Ok("stdout".to_owned()),
        None if given == "stdout" || given == "stderr" => return Ok(given.to_owned()),
        Some(("file", file)) => file,
        Some((kind, _)) if !kind.contains('"') => return Err(format!("Unsupported log output type: {given}")),
        _ => given,
    };
    let unquoted = file.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(file);
    if unquoted.contains('"') {
        return Err(format!(
            "Output name can not be partially quoted. Either surround the whole name with quotation marks, or do not use quotation marks at all: {given}"
        ));
    }
    Ok(format!("file={unquoted}"))
}
