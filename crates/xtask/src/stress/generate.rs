//! Expands a grammar at random.

use std::collections::HashMap;

use fastrand::Rng;

use super::grammar::{Grammar, Production};
use super::tree::{Part, Tree};

/// As many as the grammar has counters for.
const LOOP_DEPTH: usize = 3;
/// Past these limits every rule takes its simplest production.
const STATEMENT_DEPTH: usize = 4;
const EXPRESSION_DEPTH: usize = 4;
const EXPANSIONS: u32 = 400;

#[derive(Clone, Default)]
struct Place<'g> {
    flags: Vec<&'g str>,
    loops: usize,
    statements: usize,
    expressions: usize,
}

impl<'g> Place<'g> {
    fn meets(&self, condition: &str) -> bool {
        match condition {
            "counted" => self.loops > 0,
            "deep" => self.loops >= LOOP_DEPTH,
            _ => condition.strip_prefix('!').map_or(self.flags.contains(&condition), |flag| !self.meets(flag)),
        }
    }

    /// `changes` is like `+loop-long`.
    fn changed(mut self, changes: &'g str) -> Self {
        for (start, sign) in changes.match_indices(['+', '-']) {
            let flag = changes[start + 1..].split(['+', '-']).next().unwrap_or_default();
            self.flags.retain(|&other| other != flag);
            if sign == "+" {
                self.flags.push(flag);
                self.loops += usize::from(flag == "loop");
            }
        }
        self
    }
}

struct Generator<'g> {
    grammar: &'g Grammar,
    random: Rng,
    /// Each method leaves out some productions and favours others, which makes rare combinations common somewhere.
    tastes: HashMap<&'g str, u32>,
    expansions: u32,
}

pub fn method(grammar: &Grammar, seed: u64) -> Tree<'_> {
    Generator::new(grammar, seed).expand("body", Place::default())
}

/// What a rule's first productions give.
pub fn simplest<'g>(grammar: &'g Grammar, rule: &'g str) -> Tree<'g> {
    let mut generator = Generator::new(grammar, 0);
    generator.expansions = EXPANSIONS;
    generator.expand(rule, Place::default())
}

impl<'g> Generator<'g> {
    fn new(grammar: &'g Grammar, seed: u64) -> Self {
        Self { grammar, random: Rng::with_seed(seed), tastes: HashMap::new(), expansions: 0 }
    }

    fn choose(&mut self, rule: &str, place: &Place) -> &'g Production {
        let productions = self.grammar.rules.get(rule).unwrap_or_else(|| panic!("the grammar has no rule {rule}"));
        let is_list = productions.iter().all(|production| !production.template.contains(' '));
        let is_too_deep =
            place.statements > STATEMENT_DEPTH || place.expressions > EXPRESSION_DEPTH + usize::from(is_list);
        if is_too_deep || self.expansions >= EXPANSIONS {
            return &productions[0];
        }
        // Expressions lean more and more to their simplest form, or they would use up the whole budget.
        let weights: Vec<u32> = productions.iter().map(|production| self.weight(production, place)).collect();
        let total: u32 = weights.iter().sum();
        let leaning = if is_list { 0 } else { total * place.expressions as u32 / 2 };
        let mut ticket = self.random.u32(0..(total + leaning).max(1));
        let chosen = weights.iter().position(|&weight| ticket.checked_sub(weight).map(|rest| ticket = rest).is_none());
        &productions[chosen.unwrap_or(0)]
    }

    fn weight(&mut self, production: &'g Production, place: &Place) -> u32 {
        let taste =
            self.tastes.entry(&production.template).or_insert_with(|| [0, 0, 1, 1, 2, 6][self.random.usize(..6)]);
        production.weight * *taste * u32::from(production.conditions.iter().all(|condition| place.meets(condition)))
    }

    fn expand(&mut self, rule: &'g str, mut place: Place<'g>) -> Tree<'g> {
        if matches!(rule, "statement" | "kernel") {
            (place.statements, place.expressions) = (place.statements + 1, 0);
        }
        let mut rest = self.choose(rule, &place).template.as_str();
        self.expansions += 1;
        let fresh = self.expansions;
        // A production that only names another rule adds no depth.
        let is_alias = rest.starts_with('<') && rest.find('>') == Some(rest.len() - 1);
        place.expressions += usize::from(!is_alias && !matches!(rule, "body" | "block" | "statement" | "kernel"));
        let mut parts = Vec::new();
        while let Some(start) = find_reference(rest) {
            let (reference, after) = rest[start + 1..].split_once('>').expect("a reference is closed");
            let (name, changes) = reference.split_at(reference.find(['+', '-']).unwrap_or(reference.len()));
            parts.push(Self::text(&rest[..start], &place, fresh));
            parts.push(Part::Child(self.expand(name, place.clone().changed(changes))));
            rest = after;
        }
        parts.push(Self::text(rest, &place, fresh));
        Tree { rule, parts }
    }

    fn text(template: &str, place: &Place, fresh: u32) -> Part<'g> {
        let numbered: Vec<String> = template.split("%%").map(|piece| piece.replace('%', &fresh.to_string())).collect();
        let around = place.loops.saturating_sub(1);
        let text = numbered.join("%").replace("i^", &format!("i{around}")).replace("j^", &format!("j{around}"));
        Part::Text(text.replace('#', &place.loops.to_string()))
    }
}

/// Java's own `<` is never followed by a letter in a template.
fn find_reference(template: &str) -> Option<usize> {
    template.as_bytes().windows(2).position(|pair| pair[0] == b'<' && pair[1].is_ascii_lowercase())
}
