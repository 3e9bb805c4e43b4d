//! Reads the grammars in `support/stress`.
//!
//! A header `[RULE]` is followed by productions, each a weight and a template. A rule's first production is its
//! simplest, and must not lead back to it. `[RULE] any A B C` lists productions of equal weight in place.
//! `for X Y` after the name repeats the section with `@` standing for each word, and `@@` for it capitalized.
//! `if A !B` offers the productions only in a place that has the flag `A` and lacks `B`.
//!
//! In a template, `<rule>` is expanded, and `<rule+a-b>` adds the flag `a` and takes away `b` for that part.
//! `+loop` also goes one loop deeper: `#` is the depth and `^` is one less. `%` is a fresh number, and `%%` is `%`.
//! A rule whose name ends in `Call` makes a method: its template is a result type, a name and a body.
//!
//! The lines of `[variables]` are `name | declaration | expression to hash at the end`.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Grammar {
    pub rules: BTreeMap<String, Vec<Production>>,
    pub variables: Vec<Variable>,
}

pub struct Production {
    pub weight: u32,
    pub template: String,
    pub conditions: Vec<String>,
}

pub struct Variable {
    pub name: String,
    pub declaration: String,
    pub hashed: String,
}

impl Grammar {
    /// Panics on a malformed line, since the grammars are part of this program.
    pub fn parse(text: &str) -> Self {
        let mut grammar = Self::default();
        for section in text.split("\n[").skip(1) {
            let (header, body) = section.split_once('\n').unwrap_or((section, ""));
            let (header, listed) = header.split_once(" any ").unwrap_or((header, ""));
            let (header, conditions) = header.split_once(" if ").unwrap_or((header, ""));
            let (name, words) = header.split_once(" for ").unwrap_or((header, "_"));
            let written = body.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
            let listed = listed.split_whitespace().map(|template| format!("1 {template}"));
            let lines: Vec<String> = listed.chain(written.map(str::to_owned)).collect();
            for word in words.split(' ') {
                let capitalized = word[..1].to_uppercase() + &word[1..];
                let fill = |text: &str| text.replace("@@", &capitalized).replace('@', word);
                for line in &lines {
                    grammar.add(fill(name.trim_end_matches(']')), &fill(line), conditions);
                }
            }
        }
        grammar
    }

    fn add(&mut self, rule: String, line: &str, conditions: &str) {
        if rule == "variables" {
            let mut columns = line.split('|').map(|column| column.trim().to_owned());
            let mut next = || columns.next().expect("a variable has three columns");
            return self.variables.push(Variable { name: next(), declaration: next(), hashed: next() });
        }
        let (weight, template) = line.split_once(' ').expect("a production has a weight");
        self.rules.entry(rule).or_default().push(Production {
            weight: weight.parse().expect("a weight is a number"),
            template: template.to_owned(),
            conditions: conditions.split_whitespace().map(str::to_owned).collect(),
        });
    }
}
