//! Reads a graph from text. Whether the graph makes sense is for the verifier to say.

mod operands;
mod operations;

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use layout::ClassId;
use smallvec::SmallVec;

use super::names::{Names, Table, is_in_word};
use super::scanner::{Parsed, Scanner, SyntaxError};
use crate::ir::*;

/// `names` must know the text's classes. It learns the names of the nodes and blocks, and makes up new methods.
pub fn parse(text: &str, names: &mut Names) -> Result<Graph, SyntaxError> {
    (names.nodes, names.blocks) = (Table::default(), Table::default());
    let mut parser = Parser {
        graph: Graph::default(),
        names,
        scanner: Scanner::default(),
        blocks: Vec::new(),
        defined: EntitySet::new(),
        mentioned: Vec::new(),
        shapes: HashMap::new(),
        states: HashMap::new(),
    };
    for line in text.lines() {
        parser.scanner = Scanner::new(line.split_once("//").map_or(line, |(code, _)| code));
        parser.line()?;
        if !parser.scanner.rest().is_empty() {
            return Err(parser.scanner.expected("the end of the line"));
        }
    }
    parser.finish()
}

struct Parser<'t, 'n> {
    graph: Graph,
    names: &'n mut Names,
    scanner: Scanner<'t>,
    /// The blocks whose headers have been read. Nodes go into the last.
    blocks: Vec<Block>,
    defined: EntitySet<Node>,
    /// All nodes that have a name. One may be used before it is defined.
    mentioned: Vec<Node>,
    shapes: HashMap<&'t str, ShapeId>,
    /// By their texts.
    states: HashMap<&'t str, State>,
}

impl<'t> Parser<'t, '_> {
    fn line(&mut self) -> Parsed<()> {
        let is_in_block = self.blocks.last().is_some_and(|&block| self.graph[block].end == Node::NONE);
        if self.scanner.rest().is_empty() {
            Ok(())
        } else if is_in_block {
            self.node()
        } else if self.scanner.eat_word("stage") {
            self.scanner.word().map(|stage| self.graph.stage = stage)
        } else if self.scanner.eat_word("shape") {
            self.shape_declaration()
        } else {
            self.block_header()
        }
    }

    fn finish(mut self) -> Parsed<Graph> {
        let unfinished = |name: Option<std::rc::Rc<str>>, what: &str| {
            Err(SyntaxError(format!("`{}` {what}", name.as_deref().unwrap_or("the graph"))))
        };
        if let Some(&node) = self.mentioned.iter().find(|&&node| !self.defined.contains(node)) {
            return unfinished(self.names.nodes.name_of(node), "is not defined");
        }
        let mut all_blocks = (0..self.graph.block_count() as u32).map(Block::from_u32);
        if let Some(block) = all_blocks.find(|&block| self.graph[block].end == Node::NONE) {
            return unfinished(self.names.blocks.name_of(block), "has no end");
        }
        // A block that lists no predecessors has them in the order of the text.
        let unlisted: EntitySet<Block> = self.unlisted_blocks();
        for &block in &self.blocks {
            for succ in self.graph[block].succs.clone().into_iter().filter(|&succ| unlisted.contains(succ)) {
                self.graph[succ].preds.push(block);
            }
        }
        Ok(self.graph)
    }

    fn unlisted_blocks(&self) -> EntitySet<Block> {
        let mut unlisted = EntitySet::new();
        for &block in self.blocks.iter().filter(|&&block| self.graph[block].preds.is_empty()) {
            unlisted.insert(block);
        }
        unlisted
    }

    /// Reads `(`, then what `inside` does, then `)`.
    fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.scanner.expect("(")?;
        let value = inside(self)?;
        self.scanner.expect(")")?;
        Ok(value)
    }

    /// Reads a comma, and goes on with the scanner.
    fn comma(&mut self) -> Parsed<&mut Scanner<'t>> {
        self.scanner.expect(",")?;
        Ok(&mut self.scanner)
    }

    fn class(&mut self) -> Parsed<ClassId> {
        let before = self.scanner;
        self.names.classes.find(self.scanner.class_name()?).ok_or_else(|| before.expected("a known class"))
    }

    fn method(&mut self) -> Parsed<MethodId> {
        let name = self.scanner.read("a method", |letter| is_in_word(letter) || "<>".contains(letter), Some)?;
        let methods = &mut self.names.methods;
        Ok(methods.find(name).unwrap_or_else(|| {
            let method = MethodId(methods.len() as u32);
            methods.add(method, name);
            method
        }))
    }

    fn shape(&mut self) -> Parsed<ShapeId> {
        self.scanner.read("a declared shape", is_in_word, |name| self.shapes.get(name).copied())
    }

    /// The first block that the text names is the entry.
    fn block(&mut self) -> Parsed<Block> {
        let name = self.scanner.name()?;
        let blocks = &mut self.names.blocks;
        Ok(blocks.find(name).unwrap_or_else(|| {
            let block = if blocks.len() == 0 { Block::ENTRY } else { self.graph.add_block() };
            blocks.add(block, name);
            block
        }))
    }

    fn node_named(&mut self, name: &str) -> Node {
        self.names.nodes.find(name).unwrap_or_else(|| {
            let node = self.graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
            self.names.nodes.add(node, name);
            self.mentioned.push(node);
            node
        })
    }

    fn shape_declaration(&mut self) -> Parsed<()> {
        let name = self.scanner.name()?;
        self.scanner.expect("=")?;
        let mut shape = Shape { class: self.class()?, length: None, slots: Vec::new(), nullable: false, cache: None };
        self.scanner.expect("(")?;
        while !self.scanner.eat(")") {
            let access = self.access()?;
            shape.slots.push((self.scanner.integer()?, access));
        }
        if self.scanner.eat_word("length") {
            shape.length = Some(self.scanner.integer()?);
        }
        shape.nullable = self.scanner.eat_word("nullable");
        if self.scanner.eat_word("cache") {
            shape.cache = Some(self.bracketed(|this| {
                let array = ObjectId(this.scanner.integer()?);
                Ok(BoxCache { array, low: this.comma()?.integer()?, length: this.comma()?.integer()? })
            })?);
        }
        self.shapes.insert(name, self.graph.shape(shape));
        Ok(())
    }

    fn block_header(&mut self) -> Parsed<()> {
        let before = self.scanner;
        let block = self.block()?;
        if self.graph[block].end != Node::NONE {
            return Err(before.expected("a new block"));
        }
        self.blocks.push(block);
        if self.scanner.eat("<-") {
            while !self.scanner.sees(":") {
                let pred = self.block()?;
                self.graph[block].preds.push(pred);
            }
        }
        self.scanner.expect(":")?;
        // Loops and frequencies follow from the edges.
        self.scanner.eat_word("loop");
        if self.scanner.eat("x") {
            self.number::<f32>()?;
        }
        Ok(())
    }

    fn node(&mut self) -> Parsed<()> {
        let block = *self.blocks.last().expect("a block is open");
        let (node, kind, stamp) = self.result()?;
        // A guard's place may be left to its state, so that is read first.
        let state = self.trailing_state()?;
        let op = self.operation(state)?;
        let inputs = self.operands()?;
        self.graph.redefine(node, op, kind, stamp, &inputs);
        self.graph.set_state(node, state);
        self.graph.set_block(node, block);
        if op.is_end() {
            self.graph[block].end = node;
            self.successors(block)?;
        } else if op == Op::Phi && self.graph[block].nodes.is_empty() {
            self.graph[block].phis.push(node);
        } else {
            self.graph[block].nodes.push(node);
        }
        if state.is_some() && self.scanner.sees("{") {
            self.scanner.skip_rest();
        }
        Ok(())
    }

    /// Reads `name: type =`, or `name =` for a node without a value, or nothing for one without a name.
    fn result(&mut self) -> Parsed<(Node, Kind, Stamp)> {
        let before = self.scanner;
        let name = self.scanner.name()?;
        let (kind, stamp) = if self.scanner.eat(":") {
            let kind = self.kind()?;
            (kind, self.stamp(kind)?)
        } else if self.scanner.sees("=") {
            (Kind::Void, Stamp::Any)
        } else {
            self.scanner = before;
            return Ok((self.graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]), Kind::Void, Stamp::Any));
        };
        self.scanner.expect("=")?;
        let node = self.node_named(name);
        if !self.defined.insert(node) {
            return Err(before.expected("a new name"));
        }
        Ok((node, kind, stamp))
    }

    fn kind(&mut self) -> Parsed<Kind> {
        if self.scanner.eat_word("Vector") {
            return self.bracketed(|this| this.scanner.integer()).map(Kind::Vector);
        }
        self.scanner.word()
    }

    /// It follows its kind without a space.
    fn stamp(&mut self, kind: Kind) -> Parsed<Stamp> {
        if self.scanner.eat_adjacent("[..]") {
            return Ok(Stamp::Range(kind.limits().0, kind.limits().1));
        }
        if self.scanner.eat_adjacent("[") {
            let min = self.scanner.integer()?;
            self.scanner.expect("..")?;
            let max = self.scanner.integer()?;
            self.scanner.expect("]")?;
            return Ok(Stamp::Range(min, max));
        }
        if self.scanner.eat_adjacent("?") {
            return Ok(Stamp::Object(ObjectStamp::default()));
        }
        let non_null = self.scanner.eat_adjacent("!");
        let exact = self.scanner.eat_adjacent("=");
        if exact || self.scanner.eat_adjacent("<") {
            return Ok(Stamp::Object(ObjectStamp { class: Some(self.class()?), exact, non_null }));
        }
        Ok(if non_null { Stamp::NON_NULL } else { Stamp::Any })
    }

    fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let is_in_number = |letter: char| letter.is_ascii_digit() || ".-e".contains(letter);
        self.scanner.read("a number", is_in_number, |text| text.parse().ok())
    }

    /// Those without a probability share what the others leave.
    fn successors(&mut self, block: Block) -> Parsed<()> {
        if !self.scanner.eat("->") {
            return Ok(());
        }
        let (mut left, mut sharing) = (1.0, SmallVec::<[Block; 2]>::new());
        while !self.scanner.rest().is_empty() && !self.scanner.sees("{") {
            let succ = self.block()?;
            self.graph[block].succs.push(succ);
            if self.scanner.sees("(") {
                self.graph[succ].probability = self.bracketed(Self::number)?;
                left -= self.graph[succ].probability;
            } else {
                sharing.push(succ);
            }
        }
        for &succ in &sharing {
            self.graph[succ].probability = left / sharing.len() as f32;
        }
        Ok(())
    }
}
