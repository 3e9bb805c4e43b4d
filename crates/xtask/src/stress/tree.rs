//! A generated method as a tree of expansions, and as Java source.

use std::collections::HashSet;
use std::fmt::Write;

use super::grammar::{Grammar, Variable};

#[derive(Clone)]
pub struct Tree<'g> {
    pub rule: &'g str,
    pub parts: Vec<Part<'g>>,
}

#[derive(Clone)]
pub enum Part<'g> {
    Text(String),
    Child(Tree<'g>),
}

impl<'g> Tree<'g> {
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.parts.iter().filter_map(|part| if let Part::Child(child) = part { Some(child) } else { None })
    }

    pub fn size(&self) -> usize {
        self.parts.iter().map(|part| if let Part::Child(child) = part { child.size() } else { 1 }).sum()
    }

    /// The class `Case{number}`. `seed` picks its inputs and its vector size.
    pub fn to_class(&self, grammar: &Grammar, number: usize, seed: u64) -> String {
        let mut printer = Printer { grammar, methods: Vec::new() };
        let body = printer.text(self, 2);
        let mut class = format!("final class Case{number} extends Case {{\n    long seed() {{ return {seed}L; }}\n\n");
        class += "    long run(Inputs in) {\n";
        let variables = printer.variables_in(&format!("{body} hash"));
        variables.iter().for_each(|variable| _ = writeln!(class, "        {}", variable.declaration));
        _ = writeln!(class, "        {}", body.trim_start());
        for variable in variables.iter().filter(|variable| !variable.hashed.is_empty() && variable.name != "hash") {
            _ = writeln!(class, "        hash = mix(hash, {});", variable.hashed);
        }
        class += &format!("        return hash;\n    }}\n{}}}\n\n", printer.methods.concat());
        class.replace('$', &(64 << (seed % 4)).to_string())
    }
}

struct Printer<'g> {
    grammar: &'g Grammar,
    methods: Vec<String>,
}

impl<'g> Printer<'g> {
    fn text(&mut self, tree: &Tree, indent: usize) -> String {
        let is_statement = matches!(tree.rule, "statement" | "kernel");
        let mut text = if is_statement { format!("\n{}", "    ".repeat(indent)) } else { String::new() };
        for part in &tree.parts {
            match part {
                Part::Text(words) => text += words,
                Part::Child(child) => text += &self.text(child, indent + usize::from(is_statement)),
            }
        }
        if tree.rule.ends_with("Call") { self.call(&text) } else { text }
    }

    /// Makes a method whose parameters are the variables that it mentions, and returns a call of it.
    fn call(&mut self, text: &str) -> String {
        let [result, name, body] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("bad call: {text}") };
        let (name, variables) = (format!("{name}{}", self.methods.len()), self.variables_in(body));
        let list = |of: fn(&Variable) -> &str| variables.iter().map(|it| of(it)).collect::<Vec<_>>().join(", ");
        let parameters = list(|variable| variable.declaration.split(" = ").next().unwrap_or_default());
        self.methods.push(format!("\n    static {result} {name}({parameters}) {{ {body}\n    }}\n"));
        format!("{name}({})", list(|variable| &variable.name))
    }

    fn variables_in(&self, text: &str) -> Vec<&'g Variable> {
        let words: HashSet<&str> = text.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        self.grammar.variables.iter().filter(|variable| words.contains(variable.name.as_str())).collect()
    }
}
