//! Reads option strings into [`Options`]. Refusals use HotSpot's words, since scripts and people know them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::flags::{FlagError, Setting, parse_size};
use super::{Options, ignored};

#[derive(Debug, PartialEq, Eq)]
pub enum OptionError {
    /// The VM does not know the option. An embedding program may ask for these to be skipped.
    Unrecognized(String),
    Invalid(String),
    /// Each option is valid, but no VM can start with them. HotSpot reports this on standard output.
    Unworkable(&'static str),
}

const MIN_HEAP: usize = 2 << 20;
const MIN_STACK_KILOBYTES: usize = 136;
const MAX_STACK_KILOBYTES: usize = 1 << 20;

/// Options that only set a property. A name that ends in a dot is numbered, so that the option can be repeated.
const PROPERTY_OPTIONS: [(&str, &str); 13] = [
    ("--add-modules=", "jdk.module.addmods."),
    ("--add-reads=", "jdk.module.addreads."),
    ("--add-exports=", "jdk.module.addexports."),
    ("--add-opens=", "jdk.module.addopens."),
    ("--patch-module=", "jdk.module.patch."),
    ("--enable-native-access=", "jdk.module.enable.native.access."),
    ("--enable-final-field-mutation=", "jdk.module.enable.final.field.mutation."),
    ("--limit-modules=", "jdk.module.limitmods"),
    ("--module-path=", "jdk.module.path"),
    ("--upgrade-module-path=", "jdk.module.upgrade.path"),
    ("--illegal-native-access=", "jdk.module.illegal.native.access"),
    ("--illegal-final-field-mutation=", "jdk.module.illegal.final.field.mutation"),
    ("--sun-misc-unsafe-memory-access=", "sun.misc.unsafe.memory.access"),
];

/// Properties through which the launcher talks to the VM. They are not options that the user gave.
const LAUNCHER_PROPERTIES: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

/// Splits `JAVA_TOOL_OPTIONS` or `_JAVA_OPTIONS` at white space outside quotes. `None` if a quote is not closed.
pub fn split_variable(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    for &byte in text {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, _) if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}

fn split_at_equals(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.iter().position(|&byte| byte == b'=').map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}

fn paths(list: &[u8]) -> Vec<PathBuf> {
    std::env::split_paths(OsStr::from_bytes(list)).collect()
}

fn invalid<T>(message: String) -> Result<T, OptionError> {
    Err(OptionError::Invalid(message))
}

/// Replaces each `-XX:VMOptionsFile=` with the options in its file.
fn expand_option_files(arguments: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>, OptionError> {
    let mut expanded = Vec::new();
    for argument in arguments.iter().map(AsRef::as_ref) {
        let Some(path) = argument.strip_prefix(b"-XX:VMOptionsFile=").map(OsStr::from_bytes) else {
            expanded.push(argument.to_vec());
            continue;
        };
        let text = std::fs::read(path)
            .or_else(|error| invalid(format!("Could not open options file '{}': {error}", path.display())))?;
        let unmatched = || OptionError::Invalid(format!("Unmatched quote in {}", path.display()));
        expanded.extend(split_variable(&text).ok_or_else(unmatched)?);
    }
    Ok(expanded)
}

impl Options {
    /// Reads the options in order; a later one overrides an earlier one.
    pub fn parse(arguments: &[impl AsRef<[u8]>], skip_unrecognized: bool) -> Result<Self, OptionError> {
        let arguments = expand_option_files(arguments)?;
        let lenient = arguments.iter().any(|argument| argument == b"-XX:+IgnoreUnrecognizedVMOptions");
        let mut options = Self::default();
        for argument in &arguments {
            match options.apply(argument) {
                Err(OptionError::Unrecognized(_)) if lenient || skip_unrecognized => {}
                result => result?,
            }
            if !LAUNCHER_PROPERTIES.iter().any(|prefix| argument.starts_with(prefix.as_bytes())) {
                options.arguments.push(argument.to_vec());
            }
        }
        options.check()?;
        Ok(options)
    }

    fn check(&mut self) -> Result<(), OptionError> {
        if self.thread_stack_size == 0 {
            self.flags.thread_stack_size = super::Flags::default().thread_stack_size;
        }
        if self.thread_stack_size < MIN_STACK_KILOBYTES {
            return invalid(format!(
                "The Java thread stack size specified is too small. Specify at least {MIN_STACK_KILOBYTES}k"
            ));
        }
        if self.thread_stack_size > MAX_STACK_KILOBYTES {
            return invalid("The Java thread stack size specified is too large. Specify at most 1g".into());
        }
        for (name, share) in [("Max", self.max_ram_percentage), ("Min", self.min_ram_percentage)] {
            if !(0.0..=100.0).contains(&share) {
                return invalid(format!("Improperly specified VM option '{name}RAMPercentage={share}'"));
            }
        }
        match (self.initial_heap_size, self.max_heap_size) {
            (_, Some(max)) if max < MIN_HEAP => Err(OptionError::Unworkable("Too small maximum heap")),
            (Some(initial), Some(max)) if initial > max => {
                Err(OptionError::Unworkable("Initial heap size set to a larger value than the maximum heap size"))
            }
            _ => Ok(()),
        }
    }

    fn apply(&mut self, argument: &[u8]) -> Result<(), OptionError> {
        if self.apply_with_raw_value(argument)? {
            return Ok(());
        }
        let option = &*String::from_utf8_lossy(argument);
        if let Some(feature) = ignored::unsupported_feature(option) {
            return invalid(format!("Sleipnir does not support {feature}: {option}"));
        }
        if let Some(flag) = option.strip_prefix("-XX:") {
            return self.apply_flag(flag);
        }
        let size = |what: &str| {
            parse_size(&option[4..]).ok_or_else(|| OptionError::Invalid(format!("Invalid {what} size: {option}")))
        };
        let (word, detail) = option.split_once(':').unwrap_or((option, ""));
        let flags = &mut self.flags;
        match (word, detail) {
            _ if option.starts_with("-Xmx") => flags.max_heap_size = Some(size("maximum heap")?),
            _ if option.starts_with("-Xms") => flags.initial_heap_size = Some(size("initial heap")?),
            _ if option.starts_with("-Xss") => flags.thread_stack_size = size("thread stack")?.div_ceil(1024),
            _ if option.starts_with("-Xmn") => {
                flags.new_size = Some(size("initial young generation")?);
                flags.max_new_size = flags.new_size;
            }
            ("-Xint" | "-Xcomp" | "-Xmixed", "") => {
                self.interpret = word == "-Xint";
                self.optimize_first_call = word == "-Xcomp";
                flags.background_compilation &= word != "-Xcomp";
            }
            ("-Xbatch", "") => flags.background_compilation = false,
            ("-Xcheck", "jni") => flags.check_jni = true,
            ("-Xrs", "") => flags.reduce_signal_usage = true,
            ("-Xverify", "" | "all" | "remote" | "none") => {
                flags.bytecode_verification_local = matches!(detail, "" | "all");
                flags.bytecode_verification_remote = detail != "none";
            }
            ("--enable-preview", "") => self.enable_preview = true,
            ("--finalization=enabled" | "--finalization=disabled", "") => {
                self.finalization_disabled = word.ends_with("disabled");
            }
            ("-ea" | "-enableassertions", _) => self.set_assertions(detail, true),
            ("-da" | "-disableassertions", _) => self.set_assertions(detail, false),
            ("-esa" | "-enablesystemassertions", "") => self.assertions.system = true,
            ("-dsa" | "-disablesystemassertions", "") => self.assertions.system = false,
            ("-verbose", "" | "class") => self.log_class_loading = true,
            ("-verbose", "gc") => self.log_gc = true,
            ("-Xlog", _) => self.select_logs(detail),
            // An embedding program's hooks. `exit` is called; the VM writes its own messages and aborts by itself.
            ("exit" | "vfprintf" | "abort", "") => {}
            _ if ignored::is_ignored_option(option) => {}
            _ => return Err(OptionError::Unrecognized(format!("Unrecognized option: {option}"))),
        }
        Ok(())
    }

    /// Handles the options whose values are paths or properties, which need not be UTF-8.
    fn apply_with_raw_value(&mut self, argument: &[u8]) -> Result<bool, OptionError> {
        if let Some(property) = argument.strip_prefix(b"-D") {
            let (name, value) = split_at_equals(property);
            self.properties.push((name.to_vec(), value.to_vec()));
            return Ok(true);
        }
        if let Some(list) = argument.strip_prefix(b"-Xbootclasspath/a:") {
            self.boot_class_path.extend(paths(list));
            return Ok(true);
        }
        let Some((prefix, name)) = PROPERTY_OPTIONS.iter().find(|entry| argument.starts_with(entry.0.as_bytes()))
        else {
            return Ok(false);
        };
        let value = &argument[prefix.len()..];
        if *prefix == "--patch-module=" {
            if !value.contains(&b'=') {
                return invalid("Missing '=' after module name in --patch-module".into());
            }
            let (module, list) = split_at_equals(value);
            self.patches.push((String::from_utf8_lossy(module).into_owned(), paths(list)));
        }
        let mut name = name.to_string();
        if name.ends_with('.') {
            name += &self.properties.iter().filter(|entry| entry.0.starts_with(name.as_bytes())).count().to_string();
        }
        self.properties.push((name.into_bytes(), value.to_vec()));
        Ok(true)
    }

    fn apply_flag(&mut self, text: &str) -> Result<(), OptionError> {
        let shown = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (name, setting) = match text.split_once('=') {
            _ if shown != text => (shown, Setting::Switch(text.starts_with('+'))),
            Some((name, value)) => (name, Setting::Value(value)),
            None => (text, Setting::Bare),
        };
        match (name, setting) {
            ("CompileCommand", Setting::Value(command)) => return self.compile_commands.add(command).or_else(invalid),
            ("CompileCommandFile", Setting::Value(path)) => return self.read_compile_commands(path),
            ("PrintGC", Setting::Switch(on)) => self.log_gc = on,
            ("AutoBoxCacheMax", Setting::Value(limit)) => {
                self.properties.push((b"java.lang.Integer.IntegerCache.high".to_vec(), limit.into()));
            }
            ("OnOutOfMemoryError", Setting::Value(command)) if !self.on_out_of_memory_error.is_empty() => {
                self.flags.on_out_of_memory_error += &format!("\n{command}");
            }
            ("DumpPerfMapAtExit", Setting::Switch(on)) => self.flags.perf_map = on,
            ("DisableIntrinsic", Setting::Value(names)) if !self.disable_intrinsic.is_empty() => {
                self.flags.disable_intrinsic += &format!(",{names}");
            }
            _ => match self.flags.set(name, setting) {
                Ok(()) => self.explicit_flags.push(name.to_owned()),
                Err(FlagError::Unknown) if ignored::is_ignored_flag(name) => {
                    let value = match setting {
                        Setting::Switch(on) => on.to_string(),
                        Setting::Value(text) => {
                            parse_size(text).map_or_else(|| text.to_owned(), |size| size.to_string())
                        }
                        Setting::Bare => String::new(),
                    };
                    self.ignored_flags.push((name.to_owned(), value));
                    self.explicit_flags.push(name.to_owned());
                }
                Err(FlagError::Unknown) => {
                    return Err(OptionError::Unrecognized(format!("Unrecognized VM option '{shown}'")));
                }
                Err(FlagError::UnexpectedSwitch) => {
                    return invalid(format!("Unexpected +/- setting in VM option '{shown}'"));
                }
                Err(FlagError::MissingSwitch) => {
                    return invalid(format!("Missing +/- setting for VM option '{shown}'"));
                }
                Err(FlagError::BadValue) => return invalid(format!("Improperly specified VM option '{shown}'")),
            },
        }
        Ok(())
    }

    fn read_compile_commands(&mut self, path: &str) -> Result<(), OptionError> {
        let text = std::fs::read_to_string(path)
            .or_else(|error| invalid(format!("Cannot read CompileCommandFile {path}: {error}")))?;
        let mut commands = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        commands.try_for_each(|command| self.compile_commands.add(command)).or_else(invalid)
    }

    fn set_assertions(&mut self, target: &str, enabled: bool) {
        match target.strip_suffix("...") {
            Some(package) => self.assertions.packages.push((package.to_owned(), enabled)),
            None if target.is_empty() => self.assertions.application = enabled,
            None => self.assertions.classes.push((target.to_owned(), enabled)),
        }
    }

    /// `-Xlog:SELECTORS:OUTPUT:...`. Logs go only to standard output, so one that is meant for elsewhere stays off.
    fn select_logs(&mut self, specification: &str) {
        let mut parts = specification.split(':');
        let selectors = parts.next().unwrap_or_default();
        if !matches!(parts.next(), None | Some("" | "stdout")) {
            return;
        }
        for selector in selectors.split(',') {
            let (tags, level) = selector.split_once('=').unwrap_or((selector, "info"));
            let on = matches!(level, "info" | "debug" | "trace");
            match tags.trim_end_matches('*') {
                "gc" => self.log_gc = on,
                "class+load" => self.log_class_loading = on,
                "startuptime" => self.log_startup_time = on,
                "disable" => (self.log_gc, self.log_class_loading, self.log_startup_time) = (false, false, false),
                _ => {}
            }
        }
    }
}
