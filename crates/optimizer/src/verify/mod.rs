//! Checks the rules that every pass must keep. It shares no logic with the passes, and runs only for `-XX:+VerifyIR`.

mod casts;
mod comparison;
mod edges;
mod keep_alive;
mod places;
mod safepoints;
mod stages;
mod states;
mod types;
mod vector_types;

pub use self::comparison::first_difference;
pub use self::keep_alive::KeptAlive;
use self::places::Places;
use crate::interface::Environment;
use crate::ir::*;
use crate::text::{self, Names, Printer};

/// `docs/optimizer.md` states each under this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Edges,
    Places,
    Types,
    Stages,
    States,
    Casts,
    Safepoints,
    KeepAlive,
}

impl Rule {
    pub const ALL: [Self; 8] = [
        Self::Edges,
        Self::Places,
        Self::Types,
        Self::Stages,
        Self::States,
        Self::Casts,
        Self::Safepoints,
        Self::KeepAlive,
    ];

    fn require(self, holds: bool, what: &'static str, culprit: impl Into<Culprit>) -> Checked {
        if holds { Ok(()) } else { Err(Fault { rule: self, what, culprit: culprit.into() }) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub rule: Rule,
    pub what: &'static str,
    culprit: Culprit,
}

#[derive(Clone, Copy, Debug)]
enum Culprit {
    Block(Block),
    Node(Node),
    /// A node, and the value that it must not use.
    Use(Node, Node),
}

impl From<Block> for Culprit {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

impl From<Node> for Culprit {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

impl From<(Node, Node)> for Culprit {
    fn from((user, value): (Node, Node)) -> Self {
        Self::Use(user, value)
    }
}

impl Fault {
    pub fn describe(&self, printer: &mut Printer) -> String {
        let place = match self.culprit {
            Culprit::Block(block) => printer.block_name(block).to_string(),
            Culprit::Node(node) => format!("`{}`", printer.one_line(node)),
            Culprit::Use(user, value) => format!("{} in `{}`", printer.one_operand(value), printer.one_line(user)),
        };
        format!("{:?}: {}: {place}", self.rule, self.what)
    }
}

type Checked = Result<(), Fault>;

/// Each check relies on those before it.
pub fn check(graph: &Graph) -> Result<(), Fault> {
    let cfg = edges::check(graph)?;
    let places = Places::check(graph, &cfg)?;
    for node in cfg.nodes(graph) {
        types::check(graph, node)?;
        stages::check(graph, node)?;
        states::check(graph, node)?;
        casts::check(graph, node)?;
    }
    states::check_side_effects(graph, &cfg)?;
    safepoints::check(graph, &cfg, &places)
}

/// Prints the graph and parses it again, and says what was lost on the way.
pub fn round_trip(graph: &Graph, env: &dyn Environment) -> Result<(), String> {
    let mut names = Names::default();
    let text = Printer::new(graph, env, &mut names).whole_graph();
    let parsed = text::parse(&text, &mut names).map_err(|error| error.to_string())?;
    match first_difference(graph, &parsed) {
        Some(difference) => Err(difference),
        None => Ok(()),
    }
}
