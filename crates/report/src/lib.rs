//! The report of `--explain`, and its three forms. It holds plain text and numbers, and knows nothing of the VM.

#![forbid(unsafe_code)]

mod json;
mod profile;
mod sources;
mod text;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

pub use profile::{FrameName, Profile, Tier};
pub use sources::SourcePath;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Html,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Self::Json,
            Some("html" | "htm") => Self::Html,
            _ => Self::Text,
        }
    }
}

/// All times count from the VM's start.
#[derive(Default)]
pub struct Report {
    pub command: String,
    pub time: Duration,
    /// The most costly first.
    pub findings: Vec<Finding>,
    /// The text of the findings' files, by `Location::file`.
    pub sources: BTreeMap<String, String>,
    pub layouts: Vec<Layout>,
    /// Those with the most elements first.
    pub flat_arrays: Vec<FlatArrays>,
    pub compilations: Vec<Compilation>,
    pub collections: Vec<Collection>,
    /// Only with `--profile`.
    pub profile: Option<Profile>,
}

impl Report {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self),
            Format::Json => json::of(self).pretty(1) + "\n",
            // Without a `<`, nothing in the data can end its element.
            Format::Html => [PAGE[0], &json::of(self).dump().replace('<', "\\u003c"), PAGE[1]].concat(),
        }
    }
}

const PAGE: [&str; 2] = [
    concat!(
        include_str!("page/head.html"),
        "<style>\n",
        include_str!("page/style.css"),
        "</style>\n<script id=\"data\" type=\"application/json\">"
    ),
    concat!("</script>\n<script>\n", include_str!("page/script.js"), include_str!("page/profile.js"), "</script>\n"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Boxed,
    VectorFallback,
    NotInlined,
    NotVectorized,
    Deoptimized,
    PointerArray,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Boxed => "boxed",
            Self::VectorFallback => "vector-fallback",
            Self::NotInlined => "not-inlined",
            Self::NotVectorized => "not-vectorized",
            Self::Deoptimized => "deoptimized",
            Self::PointerArray => "pointer-array",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// With the folders of its package.
    pub file: String,
    pub line: Option<u32>,
    pub method: String,
}

/// One decision of the VM at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement {
    pub kind: Kind,
    pub location: Location,
    /// The class or the method that it is about.
    pub subject: String,
    /// Follows "because".
    pub cause: String,
    pub advice: String,
}

pub struct Finding {
    pub statement: Statement,
    pub count: u64,
    /// Allocated, in all.
    pub bytes: u64,
}

impl Finding {
    /// A rough figure that only ranks findings.
    pub fn cost(&self) -> Duration {
        let nanoseconds_each = match self.statement.kind {
            Kind::Boxed | Kind::PointerArray => 5.0,
            Kind::VectorFallback => 100.0,
            Kind::NotInlined => 2.0,
            Kind::NotVectorized => 0.2,
            Kind::Deoptimized => 1e5,
        };
        Duration::from_nanos((self.count as f64 * nanoseconds_each) as u64 + self.bytes / 8)
    }

    fn title(&self) -> String {
        let (subject, count) = (&self.statement.subject, text::grouped(self.count));
        match self.statement.kind {
            Kind::Boxed => format!("{subject} was allocated {count} times ({})", text::size(self.bytes)),
            Kind::VectorFallback => format!("{subject} ran {count} times as Java code, lane by lane"),
            Kind::NotInlined => format!("{subject} was called {count} times without being inlined"),
            Kind::NotVectorized => format!("a loop ran {count} times, one element at a time"),
            Kind::PointerArray => format!("{count} elements of {subject} are pointers to boxes"),
            Kind::Deoptimized => format!("the optimized code of {subject} was left {count} times"),
        }
    }
}

/// The arrays of generic code that were given flat elements of one class at one place.
#[derive(Clone)]
pub struct FlatArrays {
    pub location: Location,
    /// As `ArrayList` or `Object[]`.
    pub container: String,
    pub element: String,
    pub arrays: u64,
    pub elements: u64,
}

impl FlatArrays {
    fn title(&self) -> String {
        format!("{} of {}, {} elements in all", self.container, self.element, text::grouped(self.elements))
    }
}

#[derive(Clone)]
pub struct Layout {
    pub class: String,
    pub size: u32,
    pub rows: Vec<Row>,
    /// Why fields are not flat, and what an array of the class is like.
    pub notes: Vec<String>,
}

/// Some bytes of an object. The parts of a flat field follow it, one level deeper.
#[derive(Clone)]
pub struct Row {
    pub offset: u32,
    pub size: u32,
    pub depth: usize,
    pub text: String,
}

#[derive(Clone)]
pub struct Compilation {
    pub method: String,
    /// It is not the JDK's.
    pub is_application: bool,
    /// Of the loop, if the code is for entering one that is running.
    pub loop_line: Option<u32>,
    pub start: Duration,
    pub time: Duration,
    pub code_size: u32,
    /// When the code was thrown away, and why.
    pub retired: Option<(Duration, String)>,
    /// Only for the last compilation of a method of the application.
    pub details: Option<Details>,
}

#[derive(Clone, Default)]
pub struct Details {
    /// In depth-first order.
    pub calls: Vec<Call>,
    /// Each with the name of the phase that left it.
    pub graphs: Vec<(String, String)>,
    pub disassembly: String,
}

#[derive(Clone)]
pub struct Call {
    pub depth: usize,
    pub line: Option<u32>,
    pub callee: String,
    /// For each run of the compiled method.
    pub frequency: f32,
    /// "inlined", "intrinsic" or "called".
    pub outcome: &'static str,
    pub cause: &'static str,
}

#[derive(Clone)]
pub struct Collection {
    pub start: Duration,
    pub time: Duration,
    pub is_full: bool,
    /// Bytes in use.
    pub before: usize,
    pub after: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKUP: &str = "</script><!--<b>\x1b[2J";

    fn report() -> Report {
        let location = Location { file: "a/B.java".into(), line: Some(2), method: "a.B.run".into() };
        let statement =
            Statement { kind: Kind::Boxed, location, subject: MARKUP.into(), cause: "so".into(), advice: "Do.".into() };
        Report {
            findings: vec![Finding { statement, count: 1_234_567, bytes: 29_629_608 }],
            sources: [("a/B.java".into(), format!("class B {{\r\n\trun(\"{MARKUP}\");\r\n}}"))].into(),
            ..Report::default()
        }
    }

    #[test]
    fn text_shows_the_line_and_no_control_character() {
        let expected = "\
boxed: </script><!--<b>\u{fffd}[2J was allocated 1,234,567 times (28 MB)
  --> a/B.java:2, in a.B.run
   |
 2 | run(\"</script><!--<b>\u{fffd}[2J\");
   |
   = cause: so
   = advice: Do.

sleipnir: 1 finding
";
        assert_eq!(report().render(Format::Text), expected);
        assert_eq!(Report::default().render(Format::Text).lines().count(), 1);
    }

    #[test]
    fn markup_cannot_end_the_data_of_the_page() {
        let page = report().render(Format::Html);
        let data = page.split("application/json\">").nth(1).unwrap().split('<').next().unwrap();
        assert_eq!(jzon::parse(data).unwrap()["findings"][0]["subject"], MARKUP);
    }
}
