//! Reads option strings into [`Options`]. Refusals use HotSpot's words, since scripts and people know them.

use crate::Sharing;
use crate::agents::{Agent, INSTRUMENT};

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::Options;
use crate::error::{OptionError, invalid};
use crate::values::{Setting, parse_size};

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

/// Options that tune what Sleipnir does not have, or that do nothing on HotSpot either.
const HINTS: [&str; 8] =
    ["-Xdebug", "-Xnoagent", "--illegal-access=", "-Xminf", "-Xmaxf", "-Xmaxjitcodesize", "-Xprof", "-Xconcurrentio"];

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

fn words_in_file(path: &[u8], has_comments: bool) -> Result<Vec<Vec<u8>>, OptionError> {
    let path = OsStr::from_bytes(path);
    let mut text = std::fs::read(path)
        .or_else(|error| invalid(format!("Could not open options file '{}': {error}", path.display())))?;
    if has_comments {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        text = lines.filter(|line| !line.trim_ascii().starts_with(b"#")).collect::<Vec<_>>().concat();
    }
    split_variable(&text).ok_or_else(|| OptionError::Invalid(format!("Unmatched quote in {}", path.display())))
}

/// Replaces each `-XX:VMOptionsFile=` with the options in its file. The flags in the file of `-XX:Flags=` come before
/// all others.
fn expand_option_files(arguments: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>, OptionError> {
    let mut expanded = Vec::new();
    for argument in arguments.iter().map(AsRef::as_ref) {
        match argument.strip_prefix(b"-XX:VMOptionsFile=") {
            Some(path) => expanded.extend(words_in_file(path, false)?),
            None => expanded.push(argument.to_vec()),
        }
    }
    const FLAGS_FILE: &[u8] = b"-XX:Flags=";
    if let Some(option) = expanded.extract_if(.., |option| option.starts_with(FLAGS_FILE)).last() {
        let flags = words_in_file(&option[FLAGS_FILE.len()..], true)?;
        expanded.splice(..0, flags.iter().map(|flag| [b"-XX:", &flag[..]].concat()));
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
        if options.management_server {
            options.apply(format!("--add-modules={}", crate::JMX_AGENT_MODULE).as_bytes())?;
        }
        options.check()?;
        Ok(options)
    }

    fn check(&mut self) -> Result<(), OptionError> {
        // HotSpot's ways to say that there is no choice, or no limit.
        let flags = &mut self.flags;
        flags.initial_heap_size.take_if(|size| *size == 0);
        flags.parallel_gc_threads.take_if(|count| *count == 0);
        flags.max_metaspace_size.take_if(|size| *size == usize::MAX);
        flags.max_new_size.take_if(|size| *size == usize::MAX);
        if self.thread_stack_size == 0 {
            self.flags.thread_stack_size = crate::Flags::default().thread_stack_size;
        }
        if self.thread_stack_size < MIN_STACK_KILOBYTES {
            return invalid(format!(
                "The Java thread stack size specified is too small. Specify at least {MIN_STACK_KILOBYTES}k"
            ));
        }
        if self.thread_stack_size > MAX_STACK_KILOBYTES {
            return invalid("The Java thread stack size specified is too large. Specify at most 1g".into());
        }
        for (name, share) in [
            ("Max", self.max_ram_percentage),
            ("Min", self.min_ram_percentage),
            ("Initial", self.initial_ram_percentage),
        ] {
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

        if let Some(flag) = option.strip_prefix("-XX:") {
            return self.apply_flag(flag);
        }
        let size = |what: &str| {
            parse_size(&option[4..]).ok_or_else(|| OptionError::Invalid(format!("Invalid {what} size: {option}")))
        };
        let (word, detail) = option.split_once(':').unwrap_or((option, ""));
        match (word, detail) {
            _ if option.starts_with("-Xmx") => self.set_sizes(&["MaxHeapSize"], size("maximum heap")?),
            _ if option.starts_with("-Xms") => {
                self.set_sizes(&["InitialHeapSize", "MinHeapSize"], size("initial heap")?)
            }
            _ if option.starts_with("-Xss") => {
                self.set_sizes(&["ThreadStackSize"], size("thread stack")?.div_ceil(1024))
            }
            _ if option.starts_with("-Xmn") => {
                self.set_sizes(&["NewSize", "MaxNewSize"], size("initial young generation")?)
            }
            ("-Xint" | "-Xcomp" | "-Xmixed", "") => {
                self.interpret = word == "-Xint";
                self.optimize_first_call = word == "-Xcomp";
                self.flags.background_compilation &= word != "-Xcomp";
            }
            ("-Xbatch", "") => self.switch("BackgroundCompilation", false),
            ("-Xcheck", "jni") => self.switch("CheckJNICalls", true),
            ("-Xrs", "") => self.switch("ReduceSignalUsage", true),
            ("-Xnoclassgc", "") => self.switch("ClassUnloading", false),
            ("-Xverify", "" | "all" | "remote" | "none") | ("-Xfuture", "") => {
                self.switch("BytecodeVerificationLocal", matches!(detail, "" | "all"));
                self.switch("BytecodeVerificationRemote", detail != "none");
            }
            ("-Xshare", "on" | "auto") => self.sharing = Sharing::On,
            ("-Xshare", "off") => self.sharing = Sharing::Off,
            ("-Xshare", "dump") => self.sharing = Sharing::Dump,
            ("-Xinternalversion", "") => self.print_internal_version = true,
            ("--enable-preview", "") => self.enable_preview = true,
            ("--finalization=enabled" | "--finalization=disabled", "") => {
                self.finalization_disabled = word.ends_with("disabled");
            }
            ("-ea" | "-enableassertions", _) => self.set_assertions(detail, true),
            ("-da" | "-disableassertions", _) => self.set_assertions(detail, false),
            ("-esa" | "-enablesystemassertions", "") => self.assertions.system = true,
            ("-dsa" | "-disablesystemassertions", "") => self.assertions.system = false,
            _ if self.note_if_log(option) => {}
            _ if HINTS.iter().any(|hint| option.starts_with(hint)) => {}
            _ => return Err(OptionError::Unrecognized(format!("Unrecognized option: {option}"))),
        }
        Ok(())
    }

    /// Handles the options whose values are paths or properties, which need not be UTF-8.
    fn apply_with_raw_value(&mut self, argument: &[u8]) -> Result<bool, OptionError> {
        if let Some(property) = argument.strip_prefix(b"-D") {
            let (name, value) = split_at_equals(property);
            if name.starts_with(b"com.sun.management") {
                self.switch("ManagementServer", true);
            }
            self.properties.push((name.to_vec(), value.to_vec()));
            return Ok(true);
        }
        if let Some(agent) = Agent::of_option(argument) {
            if agent.library == INSTRUMENT {
                self.apply_with_raw_value(b"--add-modules=java.instrument")?;
            }
            self.agents.push(agent);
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

    fn set_sizes(&mut self, names: &[&str], size: usize) {
        names.iter().for_each(|name| self.set_for_option(name, Setting::Value(&size.to_string())));
    }

    fn switch(&mut self, name: &str, on: bool) {
        self.set_for_option(name, Setting::Switch(on));
    }

    fn set_assertions(&mut self, target: &str, enabled: bool) {
        match target.strip_suffix("...") {
            Some(package) => self.assertions.packages.push((package.to_owned(), enabled)),
            None if target.is_empty() => self.assertions.application = enabled,
            None => self.assertions.classes.push((target.to_owned(), enabled)),
        }
    }
}
