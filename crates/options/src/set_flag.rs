//! Reads one `-XX` option.

use crate::error::invalid;
use crate::values::{FlagError, FlagType, Setting, normalize};
use crate::{Flag, OptionError, Options};

/// Flags that earlier releases had, and that start scripts still pass.
const RETIRED: &str = "ZGenerational OldSize GCLockerRetryAllocationCount ScavengeBeforeFullGC UseHeavyMonitors \
    DynamicDumpSharedSpaces DumpSharedSpaces RequireSharedSpaces UseSharedSpaces MetaspaceReclaimPolicy \
    PerfDataSamplingInterval UseLinuxPosixThreadCPUClocks ZMarkStackSpaceLimit";
/// HotSpot adds and drops tuning flags of these families with each release.
const FAMILIES: [&str; 5] = ["G1", "Shenandoah", "Tier0", "Tier3", "Tier4"];

/// Repeating one of these adds to its value, after this separator.
const LISTS: [(&str, &str); 3] = [("OnError", "\n"), ("OnOutOfMemoryError", "\n"), ("DisableIntrinsic", ",")];

fn split(text: &str) -> (&str, Setting<'_>) {
    if let Some(name) = text.strip_prefix(['+', '-']) {
        return (name, Setting::Switch(text.starts_with('+')));
    }
    // Flight Recorder's flags may have a colon for the equals sign, or nothing at all.
    match text.split_once(['=', ':']) {
        Some((name @ ("StartFlightRecording" | "FlightRecorderOptions"), value)) => (name, Setting::Value(value)),
        None if text == "StartFlightRecording" => (text, Setting::Value("dumponexit=false")),
        _ => text.split_once('=').map_or((text, Setting::Bare), |(name, value)| (name, Setting::Value(value))),
    }
}

impl Options {
    /// `text` is what follows `-XX:`.
    pub(crate) fn apply_flag(&mut self, text: &str) -> Result<(), OptionError> {
        let ((name, setting), shown) = (split(text), text.strip_prefix(['+', '-']).unwrap_or(text));
        let Some(flag) = Flag::named(if name == "CreateMinidumpOnCrash" { "CreateCoredumpOnCrash" } else { name })
        else {
            let is_known =
                RETIRED.split(' ').any(|known| known == name) || FAMILIES.iter().any(|&each| name.starts_with(each));
            return if is_known {
                Ok(())
            } else {
                Err(OptionError::Unrecognized(format!("Unrecognized VM option '{shown}'")))
            };
        };
        self.set(flag, setting).or_else(|error| {
            invalid(match error {
                FlagError::UnexpectedSwitch => format!("Unexpected +/- setting in VM option '{shown}'"),
                FlagError::MissingSwitch => format!("Missing +/- setting for VM option '{shown}'"),
                FlagError::BadValue => format!("Improperly specified VM option '{shown}'"),
            })
        })?;
        self.act_on(name, setting).or_else(invalid)
    }

    /// In bytes.
    pub fn malloc_limit(&self) -> Option<usize> {
        let text = &self.flags.malloc_limit_text;
        usize::from_setting(Setting::Value(text.strip_suffix(":fatal").unwrap_or(text))).ok()
    }

    /// For an option such as `-Xmx`, which is another spelling of a flag.
    pub(crate) fn set_for_option(&mut self, name: &str, setting: Setting) {
        let is_set = Flag::named(name).is_some_and(|flag| self.set(flag, setting).is_ok());
        debug_assert!(is_set, "{name} takes such a setting");
    }

    fn set(&mut self, flag: Flag, setting: Setting) -> Result<(), FlagError> {
        let mut value = normalize(flag.kind, setting)?;
        if !flag.admits(&value) {
            return Err(FlagError::BadValue);
        }
        if let Some((_, separator)) = LISTS.iter().find(|list| list.0 == flag.name)
            && let Some(earlier) = self.flags.get(flag.name).filter(|earlier| !earlier.is_empty())
        {
            value = earlier + separator + &value;
            self.flags.set(flag.name, Setting::Value(&value))?;
        } else {
            self.flags.set(flag.name, setting)?;
        }
        self.given.push((flag.name, value));
        Ok(())
    }

    /// The flags that are obeyed without a field of their own.
    fn act_on(&mut self, name: &str, setting: Setting) -> Result<(), String> {
        match (name, setting) {
            ("CompileCommand", Setting::Value(command)) => self.compile_commands.add(command)?,
            ("CompileCommandFile", Setting::Value(path)) => {
                let text = std::fs::read_to_string(path)
                    .map_err(|error| format!("Cannot read CompileCommandFile {path}: {error}"))?;
                let mut commands =
                    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
                commands.try_for_each(|command| self.compile_commands.add(command))?;
            }
            ("CompileOnly", Setting::Value(patterns)) => {
                let mut patterns = patterns.split(',').filter(|pattern| !pattern.is_empty());
                patterns.try_for_each(|pattern| self.compile_commands.add(&format!("compileonly,{pattern}")))?;
            }
            ("UseInterpreter", Setting::Switch(on)) => self.optimize_first_call = !on,
            ("AutoBoxCacheMax", Setting::Value(_)) => {
                let limit = self.given.last().map(|given| given.1.clone()).unwrap_or_default();
                self.properties.push((b"java.lang.Integer.IntegerCache.high".to_vec(), limit.into()));
            }
            ("NativeMemoryTracking", Setting::Value(level)) if !["off", "summary", "detail"].contains(&level) => {
                return Err("Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]".to_owned());
            }
            ("PrintNMethods" | "PrintOptoAssembly", Setting::Switch(true)) => self.flags.print_assembly = true,
            (
                "PrintAdapterHandlers"
                | "PrintInterpreter"
                | "PrintMethodHandleStubs"
                | "PrintNativeNMethods"
                | "PrintSignatureHandlers",
                Setting::Switch(true),
            ) => self.flags.print_stub_code = true,
            ("ShenandoahVerify", Setting::Switch(true)) => self.flags.verify_during_gc = true,
            ("MallocLimit", Setting::Value(text)) if !text.is_empty() && self.malloc_limit().is_none() => {
                return Err(format!("Invalid MallocLimit '{text}': expected SIZE or SIZE:fatal"));
            }
            ("PrintIntrinsics" | "TraceTypeProfile", Setting::Switch(true)) => self.flags.print_inlining = true,
            ("PrintCompilation2" | "PrintTieredEvents", Setting::Switch(true)) => self.flags.print_compilation = true,
            ("PrintFlatArrayLayout" | "PrintValueLayout", Setting::Switch(true)) => {
                self.flags.print_field_layout = true
            }
            ("DumpPerfMapAtExit", Setting::Switch(on)) => self.flags.perf_map = on,
            _ => {}
        }
        Ok(())
    }
}
