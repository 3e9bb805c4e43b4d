//! Writes a graph as text.

use std::fmt::Write;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use layout::ClassId;

use super::names::{Names, Table};
use crate::interface::Environment;
use crate::ir::*;

/// Appends to the printer's text.
macro_rules! put {
    ($printer:ident, $($format:tt)*) => {{
        _ = write!($printer.text, $($format)*);
    }};
}

pub struct Printer<'a> {
    graph: &'a Graph,
    /// Knows the classes and methods that have no names yet.
    env: &'a dyn Environment,
    names: &'a mut Names,
    text: String,
    /// Nodes that have no value, but need a name because a cast relies on them.
    anchors: HashSet<Node>,
    shapes: Table<ShapeId>,
    shape_lines: String,
    states: Table<State>,
    /// The virtual objects that the current state has spelt out.
    described: Vec<Node>,
    /// How many states have each text.
    state_counts: HashMap<String, usize>,
}

impl<'a> Printer<'a> {
    pub fn new(graph: &'a Graph, env: &'a dyn Environment, names: &'a mut Names) -> Self {
        let (text, anchors, shapes, shape_lines, states, described, state_counts) = Default::default();
        Self { graph, env, names, text, anchors, shapes, shape_lines, states, described, state_counts }
    }

    pub fn whole_graph(mut self) -> String {
        let (graph, cfg) = (self.graph, Cfg::new(self.graph));
        let nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes);
        let casts = nodes.filter(|&&node| graph.op(node) == Op::Cast);
        self.anchors = casts.filter_map(|&cast| graph.inputs(cast).get(1).copied()).collect();
        for &block in &cfg.order {
            self.block_header(&cfg, block);
            for node in graph.all_nodes(block) {
                put!(self, "  ");
                self.line(node);
                put!(self, "\n");
            }
        }
        format!("stage {:?}\n{}{}", graph.stage, self.shape_lines, self.text)
    }

    pub fn one_line(&mut self, node: Node) -> String {
        self.line(node);
        std::mem::take(&mut self.text)
    }

    pub fn one_operand(&mut self, node: Node) -> String {
        self.operand(node);
        std::mem::take(&mut self.text)
    }

    pub fn block_name(&mut self, block: Block) -> Rc<str> {
        let blocks = &mut self.names.blocks;
        match blocks.name_of(block) {
            Some(name) => name,
            None if blocks.len() == 0 => block.to_string().into(),
            None => blocks.add_numbered(block, 'b'),
        }
    }

    /// What passes add to a parsed graph is numbered from zero, so that the text does not depend on the nodes that
    /// died.
    fn node_name(&mut self, node: Node) {
        if self.names.blocks.len() == 0 {
            return put!(self, "{node}");
        }
        let nodes = &mut self.names.nodes;
        let name = nodes.name_of(node).unwrap_or_else(|| nodes.add_numbered(node, 'v'));
        put!(self, "{name}");
    }

    fn class_name(&mut self, class: ClassId) -> Rc<str> {
        let known = self.names.classes.name_of(class);
        known.unwrap_or_else(|| self.names.add_class(class, &self.env.class(class).name.to_str()))
    }

    fn class(&mut self, class: ClassId) {
        let name = self.class_name(class);
        put!(self, "{name}");
    }

    fn method(&mut self, method: MethodId) {
        let known = self.names.methods.name_of(method);
        let name = known.unwrap_or_else(|| self.names.add_method(method, &self.env.method(method).name.to_str()));
        put!(self, "{name}");
    }

    fn block_header(&mut self, cfg: &Cfg, block: Block) {
        let name = self.block_name(block);
        put!(self, "{name}");
        for (index, &pred) in self.graph[block].preds.iter().enumerate() {
            let name = self.block_name(pred);
            put!(self, "{} {name}", if index == 0 { " <-" } else { "" });
        }
        let mark = if cfg.loop_at(block).is_some() { " loop" } else { "" };
        put!(self, ":{mark} x{:.2}\n", cfg.frequency(block));
    }

    fn line(&mut self, node: Node) {
        let graph = self.graph;
        if graph.kind(node) != Kind::Void || graph.stamp(node) != Stamp::Any {
            self.node_name(node);
            put!(self, ": {:?}", graph.kind(node));
            self.stamp(graph.stamp(node), graph.kind(node));
            put!(self, " = ");
        } else if self.anchors.contains(&node) {
            self.node_name(node);
            put!(self, " = ");
        }
        self.operation(node);
        self.described.clear();
        for &input in graph.inputs(node) {
            put!(self, " ");
            self.operand(input);
        }
        let block = &graph[graph.block_of(node)];
        if block.end == node && !block.succs.is_empty() {
            self.successors(&block.succs);
        }
        if let Some(state) = graph.state(node) {
            let text = self.states.name_of(state).unwrap_or_else(|| self.state_text(state));
            put!(self, "  {{{text}}}");
        }
    }

    /// Leaves out the probabilities that go without saying.
    fn successors(&mut self, succs: &[Block]) {
        let probabilities: Vec<f32> = succs.iter().map(|&succ| self.graph[succ].probability).collect();
        let shown = match probabilities[..] {
            [_] => 0,
            _ if probabilities.iter().all(|&probability| probability == 1.0 / succs.len() as f32) => 0,
            [first, second] if second == 1.0 - first => 1,
            _ => succs.len(),
        };
        put!(self, " ->");
        for (index, &succ) in succs.iter().enumerate() {
            let name = self.block_name(succ);
            put!(self, " {name}");
            if index < shown {
                put!(self, "({:?})", probabilities[index]);
            }
        }
    }

    fn stamp(&mut self, stamp: Stamp, kind: Kind) {
        match stamp {
            Stamp::Any => {}
            Stamp::Range(min, max) if (min, max) == kind.limits() => put!(self, "[..]"),
            Stamp::Range(min, max) => put!(self, "[{min}..{max}]"),
            Stamp::Object(ObjectStamp { class: None, non_null, .. }) => {
                put!(self, "{}", if non_null { "!" } else { "?" });
            }
            Stamp::Object(ObjectStamp { class: Some(class), exact, non_null }) => {
                put!(self, "{}{}", if non_null { "!" } else { "" }, if exact { "=" } else { "<" });
                self.class(class);
            }
        }
    }

    fn operation(&mut self, node: Node) {
        match self.graph.op(node) {
            Op::Unary(op) => put!(self, "{op:?}"),
            Op::Binary(op) => put!(self, "{op:?}"),
            Op::Load(mem) => self.access(format_args!("Load("), mem, node),
            Op::Store(mem) => self.access(format_args!("Store("), mem, node),
            Op::Prefetch(mem) => self.access(format_args!("Prefetch("), mem, node),
            Op::Address(mem) => self.access(format_args!("Address("), mem, node),
            Op::CardMark(mem) => self.access(format_args!("CardMark("), mem, node),
            Op::Atomic(op, mem) => self.access(format_args!("Atomic({op:?}, "), mem, node),
            Op::LoadLanes(lanes, mem) => self.access(format_args!("LoadLanes({lanes:?}, "), mem, node),
            Op::StoreLanes(lanes, mem) => self.access(format_args!("StoreLanes({lanes:?}, "), mem, node),
            Op::Guard(cond, speculation) => {
                put!(self, "Guard({cond:?}, ");
                self.speculation(speculation, node);
            }
            Op::Deoptimize(speculation) => {
                put!(self, "Deoptimize(");
                self.speculation(speculation, node);
            }
            Op::Value(shape) => {
                let name = self.shape_name(shape);
                put!(self, "Value({name})");
            }
            Op::New { class, size, is_value, filled } => {
                put!(self, "New(");
                self.class(class);
                put!(self, ", size {size}{}", if is_value { ", value" } else { "" });
                if filled != 0 {
                    put!(self, ", filled {filled}");
                }
                put!(self, ")");
            }
            Op::NewArray { shift, zeroed } => {
                put!(self, "NewArray(*{}{})", 1u64 << shift, if zeroed { "" } else { ", unzeroed" });
            }
            Op::Switch(cases) => {
                let cases = self.graph.switches[cases].iter().map(|(key, succ)| format!("{key}:{succ}"));
                put!(self, "Switch({})", cases.collect::<Vec<_>>().join(" "));
            }
            Op::Call(call) => self.call(self.graph.calls[call]),
            op => put!(self, "{op:?}"),
        }
    }

    /// The place is left out if it is that of the node's state.
    fn speculation(&mut self, Speculation { method, bci, reason }: Speculation, node: Node) {
        put!(self, "{reason:?}");
        let state = self.graph.state(node).map(|state| self.graph.states[state]);
        if state.is_none_or(|state| (state.method, state.bci) != (method, bci.into())) {
            put!(self, " at ");
            self.method(method);
            put!(self, "@{bci}");
        }
        put!(self, ")");
    }

    fn call(&mut self, Call { target, on_exception, writes }: Call) {
        put!(self, "Call(");
        match target {
            CallTarget::Method(method) => self.method(method),
            CallTarget::Cell => put!(self, "Cell"),
            CallTarget::Lending { key, arguments } => put!(self, "Lending({key}, {arguments})"),
            CallTarget::Runtime(entry) => put!(self, "Runtime({entry:?})"),
            CallTarget::Leaf(address) => put!(self, "Leaf({address:#x})"),
        }
        if on_exception != OnException::Pass {
            put!(self, ", {on_exception:?}");
        }
        if writes == Alias::IMMUTABLE {
            put!(self, ", writes nothing");
        } else if writes != Alias::ANY {
            put!(self, ", writes ");
            self.alias(writes);
        }
        put!(self, ")");
    }

    fn access(&mut self, start: std::fmt::Arguments, Mem { access, order, shift, offset, alias }: Mem, node: Node) {
        put!(self, "{start}{access:?}");
        if order != Order::Plain {
            put!(self, ".{order:?}");
        }
        if shift != 0 {
            put!(self, "*{}", 1u64 << shift);
        }
        put!(self, "{offset:+}, ");
        if alias == Alias::element(access) {
            put!(self, "element");
        } else if let Some(holder) = self.holder(alias, offset, node) {
            put!(self, "field ");
            self.class(holder);
        } else {
            self.alias(alias);
        }
        put!(self, ")");
    }

    /// The class whose field at `offset` has this alias class, if the text or the type of the access's base names it.
    fn holder(&self, alias: Alias, offset: i32, access: Node) -> Option<ClassId> {
        let holder = alias.holder(u32::try_from(offset).ok()?)?;
        if self.names.classes.name_of(holder).is_some() {
            return Some(holder);
        }
        let base = self.graph.stamp(*self.graph.inputs(access).first()?).object().class;
        std::iter::successors(base, |&class| self.env.class(class).superclass).find(|&class| class == holder)
    }

    fn alias(&mut self, alias: Alias) {
        match (alias, alias.element_access()) {
            (Alias::ANY, _) => put!(self, "any"),
            (Alias::IMMUTABLE, _) => put!(self, "immutable"),
            (Alias::NATIVE, _) => put!(self, "native"),
            (Alias::THREAD, _) => put!(self, "thread"),
            (_, Some(access)) => put!(self, "element {access:?}"),
            (_, None) => put!(self, "field {:#x}", alias.number()),
        }
    }

    /// Declares the shape at the top of the text when it is first named.
    fn shape_name(&mut self, id: ShapeId) -> Rc<str> {
        if let Some(name) = self.shapes.name_of(id) {
            return name;
        }
        let Shape { class, length, slots, nullable, cache } = &self.graph.shapes[id];
        let class = self.class_name(*class);
        let name = self.shapes.add(id, &class.replace("[]", "s"));
        let slots: Vec<String> = slots.iter().map(|(offset, access)| format!("{access:?}+{offset}")).collect();
        let line = &mut self.shape_lines;
        _ = write!(line, "shape {name} = {class}({})", slots.join(" "));
        if let Some(length) = length {
            _ = write!(line, " length {length}");
        }
        if *nullable {
            *line += " nullable";
        }
        if let Some(BoxCache { array, low, length }) = cache {
            _ = write!(line, " cache({}, {low}, {length})", array.0);
        }
        *line += "\n";
        name
    }

    fn operand(&mut self, node: Node) {
        let graph = self.graph;
        match graph.op(node) {
            Op::Const(bits) => self.constant(graph.kind(node), bits),
            Op::Object(object) => {
                put!(self, "object({}, ", object.0);
                self.class(graph.stamp(node).object().class.expect("a constant object has a class"));
                put!(self, ")");
            }
            Op::Lanes(id) => self.lanes(&graph.lanes[id]),
            Op::Virtual(shape) if !self.described.contains(&node) => self.virtual_object(node, shape),
            _ => self.node_name(node),
        }
    }

    fn operands(&mut self, nodes: &[Node]) {
        for (index, &node) in nodes.iter().enumerate() {
            put!(self, "{}", if index == 0 { "" } else { " " });
            self.operand(node);
        }
    }

    fn constant(&mut self, kind: Kind, bits: i64) {
        let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
        let hub = u32::try_from(bits).ok().and_then(ClassId::new).and_then(|class| self.names.classes.name_of(class));
        match (kind, hub) {
            (Kind::Void, _) => put!(self, "_"),
            (Kind::Ref, _) if bits == 0 => put!(self, "null"),
            (Kind::Int, _) => put!(self, "{bits}"),
            (Kind::Long, Some(class)) => put!(self, "hub({class})"),
            (Kind::Long, None) if bits > 0xffff => put!(self, "{bits:#x}L"),
            (Kind::Long, None) => put!(self, "{bits}L"),
            (Kind::Float, _) if float.is_finite() => put!(self, "{float:?}f"),
            (Kind::Double, _) if double.is_finite() => put!(self, "{double:?}"),
            _ if bits == 0 => put!(self, "{kind:?}(0)"),
            _ => put!(self, "{kind:?}({bits:#x})"),
        }
    }

    /// The shortest run of bytes that repeats, and how often it does.
    fn lanes(&mut self, bytes: &[u8]) {
        let repeats = |&period: &usize| bytes.chunks(period).all(|chunk| chunk == &bytes[..period]);
        let period = (1..bytes.len()).find(repeats).unwrap_or(bytes.len());
        put!(self, "bytes(");
        for byte in &bytes[..period] {
            put!(self, "{byte:02x}");
        }
        put!(self, " * {})", bytes.len() / period);
    }

    fn virtual_object(&mut self, node: Node, shape: ShapeId) {
        self.described.push(node);
        self.node_name(node);
        let name = self.shape_name(shape);
        put!(self, "={name}(");
        self.operands(self.graph.inputs(node));
        put!(self, ")");
        if self.graph.stamp(node) != self.graph.shapes[shape].stamp() {
            self.stamp(self.graph.stamp(node), Kind::Ref);
        }
    }

    /// Two states that read the same may stand for different moments, so the second is marked `#2`.
    fn state_text(&mut self, state: State) -> Rc<str> {
        let start = self.text.len();
        self.described.clear();
        for frame in self.graph.frames(state) {
            put!(self, "{}", if frame == state { "" } else { " " });
            self.frame(frame);
        }
        let text = self.text.split_off(start);
        let count = self.state_counts.entry_ref(text.as_str()).or_insert(0);
        *count += 1;
        let text = if *count == 1 { text } else { format!("{text} #{count}") };
        self.states.add(state, &text)
    }

    fn frame(&mut self, frame: State) {
        let graph = self.graph;
        let StateData { method, bci, resume, holds_only_on_failure, .. } = graph.states[frame];
        self.method(method);
        put!(self, "{}{bci}[", if resume == Resume::Before { "@" } else { "^" });
        self.operands(graph.state_locals(frame));
        for (mark, values) in [("|", graph.state_stack(frame)), ("locks:", graph.state_locks(frame))] {
            if !values.is_empty() {
                put!(self, " {mark} ");
                self.operands(values);
            }
        }
        put!(self, "]{}", if holds_only_on_failure { " (on failure)" } else { "" });
    }
}
