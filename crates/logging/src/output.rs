//! One place that messages go to, and which of them it takes.

use std::fmt;
use std::sync::Arc;

use os::console::{self, Stream};
use parking_lot::Mutex;

use crate::decorators::Decorators;
use crate::file::{LogFile, MOST_FILES, Rotation};
use crate::selection::Selection;
use crate::{Level, TagSet};

#[derive(Clone)]
pub(crate) enum Sink {
    Console(Stream),
    File(Arc<Mutex<LogFile>>),
}

impl Sink {
    pub fn write(&self, lines: &str) {
        match self {
            Self::Console(stream) => console::write(*stream, format_args!("{lines}")),
            Self::File(file) => file.lock().write(lines),
        }
    }
}

/// The last part of an option, such as `filecount=3,filesize=1m`.
#[derive(Default)]
pub(crate) struct OutputOptions {
    pub folds_lines: Option<bool>,
    pub rotation: Rotation,
}

impl OutputOptions {
    pub fn parse(text: &str, output: &str) -> Result<Self, String> {
        let (mut options, is_file) = (Self::default(), output.starts_with("file="));
        for option in text.split(',').filter(|_| !text.is_empty()) {
            match option.split_once('=') {
                Some(("foldmultilines", value)) => {
                    let folds = value.parse().or(Err("Invalid option: foldmultilines must be 'true' or 'false'."))?;
                    options.folds_lines = Some(folds);
                }
                Some(("filecount", value)) if is_file => {
                    let count = value.parse().ok().filter(|&count| count <= MOST_FILES);
                    let refusal = || format!("Invalid option: filecount must be in range [0, {MOST_FILES}]");
                    options.rotation.count = Some(count.ok_or_else(refusal)?);
                }
                Some(("filesize", value)) if is_file => {
                    let refusal = || format!("Invalid option: filesize must be in range [0, {}]", usize::MAX);
                    options.rotation.size = Some(options::parse_size(value).ok_or_else(refusal)? as u64);
                }
                pair => {
                    return Err(format!(
                        "Invalid option '{}' for log output ({output}).",
                        pair.map_or(option, |it| it.0)
                    ));
                }
            }
        }
        Ok(options)
    }
}

pub(crate) struct Output {
    /// `stdout`, `stderr`, or `file=` and the name as it was given.
    pub name: String,
    pub sink: Sink,
    /// A later one overrides an earlier one.
    selections: Vec<Selection>,
    pub levels: [Level; TagSet::COUNT],
    pub decorators: Decorators,
    pub folds_lines: bool,
    /// Messages that `-Xlog:async` had no room for, and that the log has not mentioned yet.
    pub dropped: u64,
}

impl Output {
    pub fn new(name: String, sink: Sink, level: Level) -> Self {
        let (selections, levels) = (vec![Selection::all(level)], [level; TagSet::COUNT]);
        Self { name, sink, selections, levels, decorators: Decorators::USUAL, folds_lines: false, dropped: 0 }
    }

    pub fn select(&mut self, selection: &Selection) {
        let matching = TagSet::ALL.iter().filter(|&&set| selection.matches(set));
        matching.for_each(|&set| self.levels[set as usize] = selection.level);
        self.selections.retain(|earlier| !selection.is_all() && earlier.pattern() != selection.pattern());
        self.selections.push(selection.clone());
    }

    pub fn is_off(&self) -> bool {
        self.levels.iter().all(|&level| level == Level::Off)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let selections: Vec<_> = self.selections.iter().map(Selection::to_string).collect();
        write!(f, "{} {} {} foldmultilines={}", self.name, selections.join(","), self.decorators, self.folds_lines)?;
        if let Sink::File(file) = &self.sink {
            let file = file.lock();
            let (size, unit) =
                if file.size_limit % 1024 == 0 { (file.size_limit / 1024, 'K') } else { (file.size_limit, 'B') };
            write!(f, ",filecount={},filesize={size}{unit}", file.count)?;
        }
        Ok(())
    }
}
