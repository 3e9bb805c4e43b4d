//! The VM's options, under HotSpot's names. [`table`] has every `-XX` flag; [`parse`] reads the command line.

#![forbid(unsafe_code)]

mod agents;
mod compile_command;
mod error;
mod flags;
mod logs;
mod missing;
mod parse;
mod set_flag;
mod table;
#[cfg(test)]
mod tests;
mod values;

pub use agents::{Agent, INSTRUMENT};
pub use compile_command::{CompileCommand, CompileCommands};
pub use error::OptionError;
pub use flags::Flags;
pub use logs::{LogOption, verbose_selections};
pub use parse::split_variable;
pub use table::{Flag, Origin};
pub use values::parse_size;

pub const JMX_AGENT_MODULE: &str = "jdk.management.agent";

/// What the command line and the environment asked for. `-XX` flags read as fields too: `options.stress_gc`.
#[derive(Debug, Default)]
pub struct Options {
    pub flags: Flags,
    /// System properties in the order given, as bytes in the platform's encoding. A later one wins.
    pub properties: Vec<(Vec<u8>, Vec<u8>)>,
    /// The options as `RuntimeMXBean.getInputArguments` reports them.
    pub arguments: Vec<Vec<u8>>,
    /// The `-XX` flags that were given, also under another spelling, with their values. A later one wins.
    given: Vec<(&'static str, String)>,
    /// Those that a bean or a tool has set since.
    changed: parking_lot::Mutex<Vec<(&'static str, (String, Origin))>>,
    /// `-Xshare`.
    pub sharing: Sharing,
    /// `-Xinternalversion`.
    pub print_internal_version: bool,
    pub enable_preview: bool,
    /// `-Xint`. Ask [`Options::baseline_only`], which knows the other spellings.
    pub interpret: bool,
    /// `-Xcomp`: optimize a method on its first call.
    pub optimize_first_call: bool,
    /// `--finalization=disabled`.
    pub finalization_disabled: bool,
    pub compile_commands: CompileCommands,
    pub assertions: Assertions,
    /// `-Xlog` and `-verbose`. Ask [`Options::logs`], which knows the other spellings.
    log_options: Vec<LogOption>,
    /// `-Xloggc`.
    gc_log_file: Option<String>,
    /// In the order given.
    pub agents: Vec<Agent>,
    /// `-Xbootclasspath/a`.
    pub boot_class_path: Vec<std::path::PathBuf>,
    /// `--patch-module`: a module's name and the folders or jars that override it.
    pub patches: Vec<(String, Vec<std::path::PathBuf>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    #[default]
    On,
    Off,
    /// Fill the cache with the JDK's start-up, and run no program.
    Dump,
}

/// `-ea`, `-da`, `-esa` and `-dsa`. Names have dots; later entries override earlier ones.
#[derive(Debug, Default)]
pub struct Assertions {
    pub application: bool,
    pub system: bool,
    pub classes: Vec<(String, bool)>,
    /// The empty name is the unnamed package.
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    pub fn enabled(&self, class_name: &str, boot_loader: bool) -> bool {
        let last =
            |list: &[(String, bool)], name: &str| list.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1);
        let mut package = class_name.rsplit_once('.').map_or("", |split| split.0);
        let mut found = last(&self.classes, class_name).or_else(|| last(&self.packages, package));
        while let (None, Some((parent, _))) = (found, package.rsplit_once('.')) {
            package = parent;
            found = last(&self.packages, package);
        }
        found.unwrap_or(if boot_loader { self.system } else { self.application })
    }
}

impl std::ops::Deref for Options {
    type Target = Flags;

    fn deref(&self) -> &Flags {
        &self.flags
    }
}

impl Options {
    /// Whether value classes can exist under this feature release of the JDK.
    #[inline]
    pub fn has_value_classes(&self, jdk: u16) -> bool {
        jdk >= 28 && self.enable_preview
    }

    /// Whether the optimizer is switched off.
    /// Whether the user has set the `-XX` flag.
    pub fn is_given(&self, flag: &str) -> bool {
        self.given.iter().any(|(name, _)| *name == flag)
    }

    pub fn baseline_only(&self) -> bool {
        self.interpret || !self.use_compiler || self.tiered_stop_at_level < 4
    }

    /// Whether classes of the boot loader, or those of any other, are to be verified.
    pub fn verifies(&self, boot_loader: bool) -> bool {
        if boot_loader { self.bytecode_verification_local } else { self.bytecode_verification_remote }
    }

    /// Whether each collection checks the heap.
    pub fn verifies_heap(&self) -> bool {
        [
            self.verify_before_gc,
            self.verify_during_gc,
            self.verify_after_gc,
            self.verify_during_startup,
            self.verify_before_exit,
        ]
        .contains(&true)
    }

    pub fn intrinsic_disabled(&self, name: &str) -> bool {
        let name = name.trim_start_matches('_');
        self.disable_intrinsic.split(',').any(|entry| entry.trim_start_matches('_') == name)
    }

    /// Whether a floating-point mode that C code leaves behind is dropped, and not kept for the next call to C.
    #[inline]
    pub fn restores_float_mode(&self) -> bool {
        self.restore_mxcsr | self.always_restore_fpu
    }

    pub fn shows_code_details(&self) -> bool {
        self.changed_value(table::CODE_DETAILS).map_or(self.show_code_details_in_exception_messages, |on| on == "true")
    }

    fn share_of(&self, physical_memory: usize, percentage: f64) -> usize {
        (self.max_ram.unwrap_or(physical_memory) as f64 * percentage / 100.0) as usize
    }

    /// The heap's limit in bytes, given the memory that the machine or container has.
    pub fn heap_limit(&self, physical_memory: usize) -> usize {
        self.max_heap_size.unwrap_or_else(|| {
            /// The default is no smaller than this, unless that is more than `MinRAMPercentage` allows.
            const SMALL_HEAP: usize = 126 << 20;
            let limit = match self.share_of(physical_memory, self.min_ram_percentage) {
                small @ ..SMALL_HEAP => small,
                _ => self.share_of(physical_memory, self.max_ram_percentage).max(SMALL_HEAP),
            };
            let bound = if self.default_heap_bound == 0 { usize::MAX } else { self.default_heap_bound };
            limit.min(bound).max(self.initial_heap_size.unwrap_or(self.min_heap_size))
        })
    }

    /// The heap's starting size in bytes; zero leaves it to the collector.
    pub fn initial_heap(&self, physical_memory: usize) -> usize {
        self.initial_heap_size.unwrap_or_else(|| {
            let share = self.share_of(physical_memory, self.initial_ram_percentage);
            share.min(self.heap_limit(physical_memory)).max(self.min_heap_size)
        })
    }

    /// The default stack of a Java thread, in bytes.
    /// How long a collection may stop the program, and whether the user has asked for that. `None` if only throughput
    /// counts.
    pub fn pause_goal(&self) -> Option<(std::time::Duration, bool)> {
        let (milliseconds, is_asked_for) = match self.max_gc_pause_millis {
            Some(milliseconds) => (milliseconds.max(1), true),
            None if self.use_zgc || self.use_shenandoah_gc => (3, true),
            None if (self.use_parallel_gc || self.use_serial_gc) && !self.stress_marking => return None,
            None => (10, false),
        };
        Some((std::time::Duration::from_millis(milliseconds.into()), is_asked_for))
    }

    /// It follows what a bean has set.
    pub fn soft_max_heap_size(&self) -> Option<usize> {
        const NAME: &str = "SoftMaxHeapSize";
        self.may_be_set(NAME).then(|| self.text_of(NAME).parse().ok())?.filter(|&bytes| bytes != 0)
    }

    pub fn collects_concurrently_on_request(&self) -> bool {
        self.explicit_gc_invokes_concurrent || self.use_zgc || self.use_shenandoah_gc
    }

    pub fn stack_size(&self) -> usize {
        self.thread_stack_size * 1024
    }

    pub fn property(&self, name: &str) -> Option<&[u8]> {
        self.properties.iter().rfind(|entry| entry.0 == name.as_bytes()).map(|entry| entry.1.as_slice())
    }
}

/// Fills in a file's name or a command, in which `%p` stands for the process id and `%%` for a percent sign.
pub fn with_process_id(pattern: &str) -> String {
    let id = std::process::id().to_string();
    pattern.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}
