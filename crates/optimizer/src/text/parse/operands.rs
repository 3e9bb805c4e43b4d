//! Reads what nodes take: constants, other nodes, virtual objects and frame states.

use smallvec::SmallVec;

use super::Parser;
use crate::ir::*;
use crate::text::scanner::{Parsed, Scanner};

type Operands = SmallVec<[Node; 8]>;

impl Parser<'_, '_> {
    /// As many as there are.
    pub(super) fn operands(&mut self) -> Parsed<Operands> {
        let mut operands = Operands::new();
        while !self.is_after_operands() {
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    fn is_after_operands(&self) -> bool {
        let rest = self.scanner.rest();
        rest.is_empty()
            || rest.starts_with(['{', ')', ']', '|'])
            || rest.starts_with("->")
            || rest.starts_with("locks:")
    }

    fn operand(&mut self) -> Parsed<Node> {
        if self.scanner.rest().starts_with(|letter: char| letter == '-' || letter.is_ascii_digit()) {
            return self.literal();
        }
        if let Some(kind) = self.scanner.try_word::<Kind>() {
            let bits: u64 = self.bracketed(|this| this.scanner.integer())?;
            return Ok(self.graph.constant(kind, bits as i64));
        }
        let name = self.scanner.name()?;
        match (name, self.scanner.sees("(")) {
            ("_", _) => Ok(Node::NONE),
            ("null", _) => Ok(Node::NULL),
            ("hub", true) => self.bracketed(Self::class).map(|class| self.graph.hub(class)),
            ("object", true) => self.bracketed(Self::object),
            ("bytes", true) => self.bracketed(Self::lanes),
            _ if self.scanner.eat_adjacent("=") => self.virtual_object(name),
            _ => Ok(self.node_named(name)),
        }
    }

    /// A number as Java writes it.
    fn literal(&mut self) -> Parsed<Node> {
        let before = self.scanner;
        if let Ok(integer) = self.scanner.integer::<i64>()
            && !self.scanner.sees(".")
            && !self.scanner.eat_adjacent("e")
        {
            let kind = if self.scanner.eat_adjacent("L") { Kind::Long } else { Kind::Int };
            return Ok(self.graph.constant(kind, integer));
        }
        self.scanner = before;
        let float = self.number()?;
        if self.scanner.eat_adjacent("f") {
            return Ok(self.graph.float(float));
        }
        self.scanner = before;
        self.number().map(|double| self.graph.double(double))
    }

    fn object(&mut self) -> Parsed<Node> {
        let object = ObjectId(self.scanner.integer()?);
        self.comma()?;
        self.class().map(|class| self.graph.object(object, class))
    }

    fn lanes(&mut self) -> Parsed<Node> {
        let decode = |digits: &str| -> Option<Vec<u8>> {
            (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
        };
        let bytes = self.scanner.read("bytes in hexadecimal", |letter| letter.is_ascii_hexdigit(), decode)?;
        self.scanner.expect("*")?;
        let times: u8 = self.scanner.integer()?;
        Ok(self.graph.vector_constant(&bytes.repeat(times.into())))
    }

    /// Each state that has the object spells it out again.
    fn virtual_object(&mut self, name: &str) -> Parsed<Node> {
        let before = self.scanner;
        let (node, shape) = (self.node_named(name), self.shape()?);
        let slots = self.bracketed(Self::operands)?;
        let stamp = match self.stamp(Kind::Ref)? {
            Stamp::Any => self.graph.shapes[shape].stamp(),
            stamp => stamp,
        };
        let graph = &mut self.graph;
        if self.defined.insert(node) {
            graph.redefine(node, Op::Virtual(shape), Kind::Ref, stamp, &slots);
        } else if (graph.op(node), graph.stamp(node), graph.inputs(node)) != (Op::Virtual(shape), stamp, &slots[..]) {
            return Err(before.expected("the same object as before"));
        }
        Ok(node)
    }

    /// The state at the end of the line, if there is one. The scanner stays where it is.
    pub(super) fn trailing_state(&mut self) -> Parsed<Option<State>> {
        let rest = self.scanner.rest().trim_end();
        let Some(text) = rest.find('{').map(|start| &rest[start..]) else { return Ok(None) };
        if let Some(&state) = self.states.get(text) {
            return Ok(Some(state));
        }
        let line = std::mem::replace(&mut self.scanner, Scanner::new(text));
        self.scanner.expect("{")?;
        let state = self.frames()?;
        if self.scanner.eat("#") {
            self.scanner.integer::<u32>()?;
        }
        self.scanner.expect("}")?;
        if !self.scanner.rest().is_empty() {
            return Err(self.scanner.expected("the end of the line"));
        }
        self.scanner = line;
        self.states.insert(text, state);
        Ok(Some(state))
    }

    /// A frame, and then its callers.
    fn frames(&mut self) -> Parsed<State> {
        let method = self.method()?;
        let resume = if self.scanner.eat("^") {
            Resume::During
        } else {
            self.scanner.expect("@")?;
            Resume::Before
        };
        let bci = self.scanner.integer()?;
        self.scanner.expect("[")?;
        let locals = self.operands()?;
        let stack = if self.scanner.eat("|") { self.operands()? } else { Operands::new() };
        let locks = if self.scanner.eat("locks:") { self.operands()? } else { Operands::new() };
        self.scanner.expect("]")?;
        let holds_only_on_failure = self.scanner.eat("(on failure)");
        let is_outermost = self.scanner.sees("}") || self.scanner.sees("#");
        let caller = if is_outermost { None } else { Some(self.frames()?) };
        let values = [&locals[..], &stack, &locks].concat();
        let state = self.graph.add_state((method, bci, resume), caller, (locals.len(), stack.len()), &values);
        self.graph.states[state].holds_only_on_failure = holds_only_on_failure;
        Ok(state)
    }
}
