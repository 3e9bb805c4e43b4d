//! What the names in a text stand for. The printer adds to them, so that the parser can read its text back.

use std::hash::Hash;
use std::rc::Rc;

use hashbrown::HashMap;
use layout::{ClassId, Primitive};

use crate::interface::MethodId;
use crate::ir::{Block, Node};

#[derive(Clone, Default)]
pub struct Names {
    pub(super) classes: Table<ClassId>,
    pub(super) methods: Table<MethodId>,
    /// Only a graph that was parsed has names for these two.
    pub(super) nodes: Table<Node>,
    pub(super) blocks: Table<Block>,
}

impl Names {
    /// `internal_name` is one like `java/lang/String` or `[I`, which become `String` and `int[]`.
    pub fn add_class(&mut self, class: ClassId, internal_name: &str) -> Rc<str> {
        let element = internal_name.trim_start_matches('[');
        let dimensions = internal_name.len() - element.len();
        let element = match element.as_bytes() {
            _ if dimensions == 0 => element,
            &[letter] => Primitive::from_letter(letter).map_or(element, |primitive| primitive.name()),
            _ => element.trim_end_matches(';').strip_prefix('L').unwrap_or(element),
        };
        let without_package = element.rsplit_once('/').map_or(element, |(_, name)| name);
        self.classes.add(class, &(as_word(without_package) + &"[]".repeat(dimensions)))
    }

    pub fn add_method(&mut self, method: MethodId, name: &str) -> Rc<str> {
        // These would read as the other targets of a call.
        let suffix = if matches!(name, "Cell" | "Lending" | "Runtime" | "Leaf") { "_" } else { "" };
        match name {
            "<init>" | "<clinit>" => self.methods.add(method, name),
            _ => self.methods.add(method, &(as_word(name) + suffix)),
        }
    }

    /// The node that a parsed text gave this name.
    pub fn node(&self, name: &str) -> Option<Node> {
        self.nodes.find(name)
    }

    pub fn block(&self, name: &str) -> Option<Block> {
        self.blocks.find(name)
    }
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$' | '#')
}

/// A class file allows almost any character in a name.
fn as_word(name: &str) -> String {
    name.replace(|letter| !is_in_word(letter), "_")
}

/// Each thing has one name, and each name one thing.
#[derive(Clone)]
pub(super) struct Table<T> {
    names: HashMap<T, Rc<str>>,
    things: HashMap<Rc<str>, T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { names: HashMap::new(), things: HashMap::new() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn name_of(&self, thing: T) -> Option<Rc<str>> {
        self.names.get(&thing).cloned()
    }

    pub fn find(&self, name: &str) -> Option<T> {
        self.things.get(name).copied()
    }

    /// Gives `wanted`, or if that is taken `wanted#2` and so on.
    pub fn add(&mut self, thing: T, wanted: &str) -> Rc<str> {
        let mut name: Rc<str> = wanted.into();
        let mut number = 1;
        while self.things.contains_key(&name) {
            number += 1;
            name = format!("{wanted}#{number}").into();
        }
        self.names.insert(thing, name.clone());
        self.things.insert(name.clone(), thing);
        name
    }

    /// Gives the first free name of `prefix` and a number.
    pub fn add_numbered(&mut self, thing: T, prefix: char) -> Rc<str> {
        let mut names = (0..).map(|number| format!("{prefix}{number}"));
        let free = names.find(|name| self.find(name).is_none()).expect("numbers do not run out");
        self.add(thing, &free)
    }
}
