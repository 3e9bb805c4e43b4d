//! `-XX:CompileCommand`: instructions to the compilers about the methods that match a pattern.

const OTHER_COMMANDS: &str = "quiet log option memlimit memstat break BreakAtExecute BreakAtCompile Vectorize CloneMapDebug \
    NoRTMLockEliding UseRTMLockEliding DumpReplay DumpInline delayinline";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompileCommand {
    Exclude,
    CompileOnly,
    Inline,
    DontInline,
    Print,
}

#[derive(Debug, Default)]
pub struct CompileCommands(Vec<(CompileCommand, MethodPattern)>);

/// `java.lang.String::indexOf` or `java/lang/String.indexOf`, with an optional descriptor, and `*` at either end of a
/// name.
#[derive(Debug)]
struct MethodPattern {
    class: String,
    method: String,
    descriptor: String,
}

impl MethodPattern {
    fn parse(text: &str) -> Option<Self> {
        let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let names = names.trim_end_matches([',', ' ']);
        let (class, method) = names.split_once("::").or_else(|| names.rsplit_once(['.', ',', ' ']))?;
        (!class.is_empty() && !method.is_empty()).then(|| Self {
            class: class.replace('.', "/"),
            method: method.to_owned(),
            descriptor: descriptor.to_owned(),
        })
    }
}

fn name_matches(pattern: &str, name: &[u8]) -> bool {
    let core = pattern.trim_matches('*').as_bytes();
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => core.is_empty() || name.windows(core.len()).any(|window| window == core),
        (true, false) => name.ends_with(core),
        (false, true) => name.starts_with(core),
        (false, false) => name == core,
    }
}

impl CompileCommands {
    /// Adds `command,pattern`. HotSpot's other commands tune its own compilers, and have no effect here.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), String> {
        let (word, pattern) = text.split_once([',', ' ']).unwrap_or((text, ""));
        let command = match word.to_ascii_lowercase().as_str() {
            "exclude" => CompileCommand::Exclude,
            "compileonly" => CompileCommand::CompileOnly,
            "inline" => CompileCommand::Inline,
            // A blackhole is an empty method whose arguments must be computed, as a real call's are.
            "dontinline" | "blackhole" => CompileCommand::DontInline,
            "print" => CompileCommand::Print,
            other if OTHER_COMMANDS.split(' ').any(|known| known.eq_ignore_ascii_case(other)) => return Ok(()),
            // Many flags can also be given for single methods.
            other if crate::Flag::all().any(|flag| flag.name.eq_ignore_ascii_case(other)) => return Ok(()),
            _ => return Err(format!("CompileCommand: unrecognized command '{word}' in '{text}'")),
        };
        let pattern = MethodPattern::parse(pattern.trim()).ok_or_else(|| {
            format!("CompileCommand: '{text}' needs a method pattern such as java.lang.String::indexOf")
        })?;
        self.0.push((command, pattern));
        Ok(())
    }

    /// Whether `command` was given for a method. The class name has slashes.
    pub fn matches(&self, command: CompileCommand, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        self.0.iter().any(|(given, pattern)| {
            *given == command
                && name_matches(&pattern.class, class)
                && name_matches(&pattern.method, method)
                && descriptor.starts_with(pattern.descriptor.as_bytes())
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the optimizer must leave a method alone, by `exclude` or `compileonly`.
    pub fn excludes(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        let restricted = self.0.iter().any(|entry| entry.0 == CompileCommand::CompileOnly);
        self.matches(CompileCommand::Exclude, class, method, descriptor)
            || restricted && !self.matches(CompileCommand::CompileOnly, class, method, descriptor)
    }
}
