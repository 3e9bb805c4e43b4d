//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean run.
//!
//! To add one, declare a [`Command`] in the file for its family, and list it in [`FAMILIES`].

mod agents;
mod arguments;
pub(crate) mod at_exit;
mod compiler;
mod heap;
mod help;
mod logs;
mod perf;
mod process;
mod threads;

use options::Origin;
use parking_lot::Mutex;
use runtime::{Handle, JResult, Thread};

pub use arguments::{Arguments, Kind, Parameter, Role};

const FAMILIES: &[&[Command]] = &[
    agents::COMMANDS,
    compiler::COMMANDS,
    heap::COMMANDS,
    help::COMMANDS,
    logs::COMMANDS,
    perf::COMMANDS,
    process::COMMANDS,
    threads::COMMANDS,
];

/// Those of crates that this one does not know.
static ADDED: Mutex<Vec<&[Command]>> = Mutex::new(Vec::new());

pub fn add_family(commands: &'static [Command]) {
    ADDED.lock().push(commands);
}

/// The output. A command that is given what it cannot use throws an `IllegalArgumentException`.
pub type Outcome = JResult<String>;

pub struct Command {
    pub name: &'static str,
    pub description: &'static str,
    /// How much it disturbs the program. It begins with `Low`, `Medium` or `High`.
    pub impact: &'static str,
    pub parameters: &'static [Parameter],
    /// Whether the bean lacks it, so that no remote client can run it.
    pub is_local: bool,
    /// For a command that parses its [`Parameter::rest`] itself: what `jcmd help` says in place of the parameters.
    pub manual: Option<fn(&mut Thread) -> Outcome>,
    pub run: fn(&mut Thread, &Arguments) -> Outcome,
}

impl Command {
    /// One with little impact and no parameters.
    pub const fn new(
        name: &'static str,
        description: &'static str,
        run: fn(&mut Thread, &Arguments) -> Outcome,
    ) -> Self {
        Self { name, description, impact: "Low", parameters: &[], is_local: false, manual: None, run }
    }
}

/// Who asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A process of the same user, which has attached.
    Tool,
    Bean,
}

impl Source {
    fn origin(self) -> Origin {
        if self == Self::Tool { Origin::Tool } else { Origin::Bean }
    }
}

/// Sorted by name.
pub(crate) fn commands(source: Source) -> Vec<&'static Command> {
    let is_offered = |command: &&Command| source == Source::Tool || !command.is_local;
    let mut commands: Vec<_> = FAMILIES.iter().chain(&*ADDED.lock()).copied().flatten().filter(is_offered).collect();
    commands.sort_unstable_by_key(|command| command.name);
    commands
}

pub(crate) fn find(name: &str, source: Source) -> Option<&'static Command> {
    commands(source).into_iter().find(|command| command.name == name)
}

/// Runs a line such as `Thread.print -l`.
pub fn execute(t: &mut Thread, line: &str, source: Source) -> Outcome {
    let (name, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    if name.is_empty() || name.starts_with('#') {
        return Ok(String::new());
    }
    let Some(command) = find(name, source) else {
        return Err(t.throw_illegal_argument(format!("Unknown diagnostic command '{name}'. 'help' lists them.")));
    };
    if matches!(rest.trim(), "-h" | "-help" | "--help") {
        return help::of_command(t, command, source);
    }
    let arguments =
        Arguments::parse(command.parameters, rest, source).map_err(|cause| t.throw_illegal_argument(cause))?;
    (command.run)(t, &arguments)
}

/// The library answers some commands itself, with bytes.
fn text_of(t: &Thread, bytes: Option<Handle>) -> String {
    bytes.map(|bytes| String::from_utf8_lossy(t.elements(bytes)).into_owned()).unwrap_or_default()
}
