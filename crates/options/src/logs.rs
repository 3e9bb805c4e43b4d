//! The options that ask for logs. The crate `logging` has the grammar of `-Xlog`.

use std::fmt;

use crate::Options;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogOption {
    /// With all that follows `-Xlog`.
    Xlog(String),
    /// Selections for standard output.
    Verbose(&'static str),
    ToFile {
        what: &'static str,
        file: String,
    },
}

impl fmt::Display for LogOption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Xlog(rest) => write!(f, "-Xlog{rest}"),
            Self::Verbose(what) => write!(f, "-Xlog:{what}"),
            Self::ToFile { file, .. } => write!(f, "-Xloggc:{file}"),
        }
    }
}

/// What `-verbose:<topic>` stands for.
pub fn verbose_selections(topic: &str) -> Option<&'static str> {
    match topic {
        "" | "class" => Some("class+load,class+unload"),
        "gc" => Some("gc"),
        "jni" => Some("jni+resolve=debug"),
        "module" => Some("module+load"),
        _ => None,
    }
}

impl Options {
    /// Says whether `option` is one of these.
    pub(crate) fn note_if_log(&mut self, option: &str) -> bool {
        if let Some(file) = option.strip_prefix("-Xloggc:") {
            self.gc_log_file = Some(file.to_owned());
            return true;
        }
        let topic = option.strip_prefix("-verbose:").or((option == "-verbose").then_some(""));
        let verbose = topic.and_then(verbose_selections).map(LogOption::Verbose);
        let log = verbose.or_else(|| Some(LogOption::Xlog(option.strip_prefix("-Xlog")?.to_owned())));
        log.map(|log| self.log_options.push(log)).is_some()
    }

    /// In the order in which they take effect. The older spellings come last, wherever they were given.
    pub fn logs(&self) -> impl Iterator<Item = LogOption> {
        let what = if self.print_gc_details { "gc*" } else { "gc" };
        let gc = match &self.gc_log_file {
            Some(file) if !file.is_empty() => Some(LogOption::ToFile { what, file: file.clone() }),
            file => (file.is_some() || self.print_gc || self.print_gc_details).then_some(LogOption::Verbose(what)),
        };
        let deoptimizations = self.trace_deoptimization.then_some(LogOption::Verbose("deoptimization=debug"));
        let locks = (self.diagnose_value_based_locks == 2).then_some(LogOption::Verbose("valuebasedclasses"));
        self.log_options.iter().cloned().chain(gc).chain(deoptimizations).chain(locks)
    }
}
