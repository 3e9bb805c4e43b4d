//! The graph as text.

use std::fmt::{self, Display, Formatter, Write};
use std::ops::Deref;

use layout::ClassId;

use super::*;
use crate::interface::{Environment, MethodId};

/// Prints a graph. Without an environment, classes and methods appear as their addresses.
pub struct Printer<'a> {
    graph: &'a Graph,
    env: Option<&'a dyn Environment>,
}

impl Deref for Printer<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.graph
    }
}

impl Graph {
    pub fn named<'a>(&'a self, env: &'a dyn Environment) -> Printer<'a> {
        Printer { graph: self, env: Some(env) }
    }

    /// One line about a node.
    pub fn describe(&self, node: Node) -> String {
        Printer { graph: self, env: None }.line(node)
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer { graph: self, env: None }.fmt(f)
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let cfg = Cfg::new(self);
        for &block in &cfg.order {
            write!(f, "{block}")?;
            if !self[block].preds.is_empty() {
                write!(f, " <- {}", join(self[block].preds.iter().map(Block::to_string)))?;
            }
            let header = if cfg.loop_at(block).is_some() { " loop" } else { "" };
            writeln!(f, ":{header} x{:.2}", cfg.frequency(block))?;
            for node in self.all_nodes(block) {
                writeln!(f, "  {}", self.line(node))?;
            }
        }
        Ok(())
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(" ")
}

impl Printer<'_> {
    /// Without its package.
    fn class(&self, class: ClassId) -> String {
        let Some(env) = self.env else { return format!("{:#x}", class.get()) };
        let name = env.class(class).name.to_str();
        let (dimensions, start) = (name.bytes().take_while(|&byte| byte == b'[').count(), name.rfind('/'));
        start.map_or(name.to_string(), |start| "[".repeat(dimensions) + &name[start + 1..])
    }

    fn method(&self, method: MethodId) -> String {
        self.env.map_or(format!("{:#x}", method.0), |env| env.method(method).name.to_string())
    }

    fn line(&self, node: Node) -> String {
        let mut line = match self.kind(node) {
            Kind::Void => String::new(),
            kind => format!("{node}: {kind:?}{} = ", self.stamp_text(node)),
        };
        line += &self.op_text(node);
        for &input in self.inputs(node) {
            _ = write!(line, " {}", self.operand(input, &mut Vec::new()));
        }
        let block = &self[self.block_of(node)];
        if block.end == node && !block.succs.is_empty() {
            _ = write!(line, " -> {}", join(block.succs.iter().map(Block::to_string)));
        }
        if let Some(state) = self.state(node) {
            let mut seen = Vec::new();
            _ = write!(line, "  {{{}}}", join(self.frames(state).map(|frame| self.frame_text(frame, &mut seen))));
        }
        line
    }

    fn stamp_text(&self, node: Node) -> String {
        match self.stamp(node) {
            Stamp::Range(min, max) if (min, max) != self.kind(node).limits() => format!("[{min}..{max}]"),
            Stamp::Object(ObjectStamp { class, exact, non_null }) => {
                let relation = if exact { "=" } else { "<" };
                let class = class.map(|class| format!("{relation}{}", self.class(class))).unwrap_or_default();
                format!("{}{class}", if non_null { "!" } else { "" })
            }
            _ => String::new(),
        }
    }

    fn op_text(&self, node: Node) -> String {
        let address = |mem: Mem| {
            let order = if mem.order == Order::Plain { String::new() } else { format!(".{:?}", mem.order) };
            let scale = if mem.shift == 0 { String::new() } else { format!("*{}", 1 << mem.shift) };
            format!("{:?}{order}{scale}{:+}", mem.access, mem.offset)
        };
        match self.op(node) {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Load(mem) => format!("Load({})", address(mem)),
            Op::Store(mem) => format!("Store({})", address(mem)),
            Op::CardMark(mem) => format!("CardMark({})", address(mem)),
            Op::Atomic(op, mem) => format!("{op:?}({})", address(mem)),
            Op::Guard(cond, speculation) => format!("Guard({cond:?}, {:?})", speculation.reason),
            Op::Deoptimize(speculation) => format!("Deoptimize({:?})", speculation.reason),
            Op::New { class, .. } => format!("New({})", self.class(class)),
            Op::NewArray { .. } => "NewArray".into(),
            Op::Switch(cases) => format!("Switch{:?}", self.switches[cases]),
            Op::Call(call) => match self.calls[call].target {
                CallTarget::Method(method) => format!("Call({})", self.method(method)),
                target => format!("Call({target:?})"),
            },
            op => format!("{op:?}"),
        }
    }

    fn operand(&self, node: Node, seen: &mut Vec<Node>) -> String {
        let node = self.resolve(node);
        match (self.op(node), self.kind(node)) {
            (Op::Const(_), Kind::Void) => "_".into(),
            (Op::Const(_), Kind::Ref | Kind::Narrow) => "null".into(),
            (Op::Const(bits), Kind::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Kind::Double) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(bits), Kind::Long) if bits > 0xffff => format!("{bits:#x}L"),
            (Op::Const(bits), Kind::Long) => format!("{bits}L"),
            (Op::Const(bits), _) => bits.to_string(),
            (Op::Object(object), _) => format!("object{}", object.0),
            (Op::Virtual(_), _) if !seen.contains(&node) => {
                seen.push(node);
                format!("{node}({})", join(self.inputs(node).iter().map(|&slot| self.operand(slot, seen))))
            }
            _ => node.to_string(),
        }
    }

    fn frame_text(&self, frame: State, seen: &mut Vec<Node>) -> String {
        let StateData { method, bci, resume, .. } = self.states[frame];
        let mut list = |values: &[Node]| join(values.iter().map(|&value| self.operand(value, seen)));
        let mut text = format!("{}{}{bci}[", self.method(method), if resume == Resume::Before { "@" } else { "^" });
        text += &list(self.state_locals(frame));
        for (mark, values) in [("|", self.state_stack(frame)), ("locks", self.state_locks(frame))] {
            if !values.is_empty() {
                _ = write!(text, " {mark} {}", list(values));
            }
        }
        text + "]"
    }
}
