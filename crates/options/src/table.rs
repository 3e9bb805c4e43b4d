//! Every `-XX` flag. Parsing, `PrintFlagsFinal`, the beans and the warnings about missing features all ask here.

use crate::values::{Setting, normalize};
use crate::{Flags, Options};

const OTHER_FLAGS: &str = include_str!("other_flags.txt");

/// The one field of [`Flags`] that a bean may change.
pub(crate) const CODE_DETAILS: &str = "ShowCodeDetailsInExceptionMessages";

/// The flags that take a number from zero up to this.
const LARGEST: [(&str, u32); 4] = [
    ("DiagnoseSyncOnValueBasedClasses", 2),
    ("HeapDumpGzipLevel", 9),
    ("MaxHeapFreeRatio", 100),
    ("MinHeapFreeRatio", 100),
];

#[derive(Clone, Copy, Debug)]
pub struct Flag {
    pub name: &'static str,
    /// HotSpot's name for its type.
    pub kind: &'static str,
    /// `product`, `manageable`, `diagnostic` or `experimental`.
    pub category: &'static str,
    pub(crate) effect: Effect,
    /// `None` for a field of [`Flags`], which has its own.
    default: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// The VM does what it says.
    Obeyed,
    /// It tunes something that Sleipnir does in its own way.
    Hint,
    /// A hint about a fact that programs rely on, such as the size of a header. Its default is the truth.
    Fixed,
    /// Any value but its default asks for this feature.
    Missing(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    Given,
    Bean,
    /// `jcmd` or `jinfo`.
    Tool,
}

impl Flag {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::matching(|_| true)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::matching(|text| text.starts_with(name)).find(|flag| flag.name == name)
    }

    /// `is_wanted` gets text that begins with a flag's name. It spares start-up from splitting a thousand rows.
    fn matching(is_wanted: impl Fn(&str) -> bool + Copy) -> impl Iterator<Item = Self> {
        let declared = Flags::DECLARED.iter().filter(move |flag| is_wanted(flag.0)).map(|&(name, kind)| {
            let category = if name == CODE_DETAILS { "manageable" } else { "product" };
            Self { name, kind, category, effect: Effect::Obeyed, default: None }
        });
        let mut effect = Effect::Hint;
        declared.chain(OTHER_FLAGS.lines().filter_map(move |line| {
            if let Some(heading) = line.strip_prefix('[') {
                effect = match heading.trim_end_matches(']') {
                    "obeyed" => Effect::Obeyed,
                    "hint" => Effect::Hint,
                    "fixed" => Effect::Fixed,
                    other => Effect::Missing(other.trim_start_matches("missing: ")),
                };
            }
            let is_row = line.starts_with(char::is_alphabetic) && is_wanted(line);
            let mut columns = is_row.then(|| line.split_ascii_whitespace())?;
            let (name, kind, category) = (columns.next()?, columns.next()?, columns.next()?);
            Some(Self { name, kind, category, effect, default: Some(columns.next().unwrap_or_default()) })
        }))
    }

    pub fn default_value(self) -> String {
        self.default.map(str::to_owned).or_else(|| Flags::default().get(self.name)).unwrap_or_default()
    }

    /// Whether its default holds whatever was given.
    pub fn is_fixed(self) -> bool {
        self.effect == Effect::Fixed
    }

    pub fn is_manageable(self) -> bool {
        self.category == "manageable"
    }

    /// For a number from zero up to a bound that is checked.
    pub fn largest(self) -> Option<u32> {
        LARGEST.iter().find(|bound| bound.0 == self.name).map(|bound| bound.1)
    }

    /// Whether a value of its type is within its bounds.
    pub(crate) fn admits(self, value: &str) -> bool {
        self.largest().is_none_or(|most| value.parse().is_ok_and(|value: u32| value <= most))
    }

    /// The option that gives it `value`.
    pub fn option(self, value: &str) -> String {
        match (self.kind, value) {
            ("bool", "true") => format!("-XX:+{}", self.name),
            ("bool", _) => format!("-XX:-{}", self.name),
            _ => format!("-XX:{}={value}", self.name),
        }
    }
}

fn latest<T: Clone>(values: &[(&str, T)], name: &str) -> Option<T> {
    values.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1.clone())
}

impl Options {
    pub fn value_of(&self, flag: Flag) -> (String, Origin) {
        match (latest(&self.changed.lock(), flag.name), latest(&self.given, flag.name)) {
            (Some(changed), _) => changed,
            (None, Some(value)) => (value, Origin::Given),
            (None, None) => (self.flags.get(flag.name).unwrap_or_else(|| flag.default_value()), Origin::Default),
        }
    }

    /// Each value that the flag was given, in order.
    pub fn all_values_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |entry| entry.0 == name).map(|entry| entry.1.as_str())
    }

    /// Slower than a field of [`Flags`], but follows what a bean has set.
    pub fn is_on(&self, name: &str) -> bool {
        Flag::named(name).is_some_and(|flag| self.value_of(flag).0 == "true")
    }

    /// As [`Self::is_on`], for a flag of any type.
    pub fn text_of(&self, name: &str) -> String {
        Flag::named(name).map(|flag| self.value_of(flag).0).unwrap_or_default()
    }

    /// A quick test that rules out a flag which still has its default.
    pub fn may_be_set(&self, name: &str) -> bool {
        self.is_given(name) || self.changed_value(name).is_some()
    }

    pub(crate) fn changed_value(&self, name: &str) -> Option<String> {
        latest(&self.changed.lock(), name).map(|(value, _)| value)
    }

    /// Sets a manageable flag while the VM runs. Gives a warning if that asks for a missing feature, and refuses in
    /// HotSpot's words.
    pub fn change(&self, name: &str, text: Option<&str>, origin: Origin) -> Result<Option<String>, String> {
        let flag = Flag::named(name).ok_or_else(|| format!("flag {name} does not exist"))?;
        if !flag.is_manageable() {
            return Err("only 'writeable' flags can be set".to_owned());
        }
        let text = text.ok_or("flag value is missing")?;
        let (setting, expected) = match (flag.kind, &*text.to_ascii_lowercase()) {
            ("bool", "1" | "true") => (Setting::Switch(true), ""),
            ("bool", "0" | "false") => (Setting::Switch(false), ""),
            ("bool", _) => (Setting::Bare, "a boolean (1/0 or true/false)"),
            ("double", _) => (Setting::Value(text), "a double"),
            ("int" | "intx", _) => (Setting::Value(text), "an integer"),
            _ => (Setting::Value(text), "an unsigned integer"),
        };
        let value = normalize(flag.kind, setting).map_err(|_| format!("flag value must be {expected}"))?;
        if !flag.admits(&value) {
            return Err(format!("{name} error: {value} is outside the flag's range"));
        }
        let warning = self.warning_for(flag, &value);
        let mut changed = self.changed.lock();
        changed.retain(|entry| entry.0 != flag.name);
        changed.push((flag.name, (value, origin)));
        Ok(warning)
    }
}
