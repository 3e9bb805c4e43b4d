//! Makes a failing method smaller. Each round tries many candidates in one program, so that javac and the VMs start
//! once.

use anyhow::Result;
use fastrand::Rng;

use super::generate;
use super::grammar::Grammar;
use super::tree::{Part, Tree};

const CANDIDATES: usize = 80;
const ROUNDS: usize = 12;

/// `first_failing` gets candidates in order of size.
pub fn shrink<'g>(
    grammar: &'g Grammar,
    seed: u64,
    mut tree: Tree<'g>,
    mut first_failing: impl FnMut(&[Tree<'g>]) -> Result<Option<usize>>,
) -> Result<Tree<'g>> {
    let mut editor = Editor { grammar, random: Rng::with_seed(seed) };
    for _ in 0..ROUNDS {
        // From about one edit in a candidate to an edit of every third part.
        let odds = |index: usize| (tree.size() >> (index % 6)).max(3);
        let mut candidates: Vec<Tree> = (0..4 * CANDIDATES).map(|index| editor.edited(&tree, odds(index))).collect();
        candidates.retain(|candidate| candidate.size() < tree.size());
        candidates.truncate(CANDIDATES);
        candidates.sort_by_key(Tree::size);
        match first_failing(&candidates)? {
            Some(index) => tree = candidates.swap_remove(index),
            None => break,
        }
    }
    Ok(tree)
}

struct Editor<'g> {
    grammar: &'g Grammar,
    random: Rng,
}

impl<'g> Editor<'g> {
    /// Replaces one in `odds` of the parts by their rule's simplest form, or by a part of their own.
    fn edited(&mut self, tree: &Tree<'g>, odds: usize) -> Tree<'g> {
        // A loop's header names the counter of its own depth.
        if !tree.rule.ends_with("Loop") && self.random.usize(..odds) == 0 {
            let mut inner = Vec::new();
            tree.children().for_each(|child| collect_movable(child, tree.rule, &mut inner));
            return match self.random.choice(inner).filter(|_| self.random.bool()) {
                Some(inner) => inner.clone(),
                None if tree.rule == "kernel" => Tree { rule: tree.rule, parts: Vec::new() },
                None => generate::simplest(self.grammar, tree.rule),
            };
        }
        let parts = tree.parts.iter().map(|part| match part {
            Part::Child(child) => Part::Child(self.edited(child, odds)),
            text => text.clone(),
        });
        Tree { rule: tree.rule, parts: parts.collect() }
    }
}

fn collect_movable<'t, 'g>(tree: &'t Tree<'g>, rule: &str, found: &mut Vec<&'t Tree<'g>>) {
    if tree.rule == rule && !may_jump(tree) {
        found.push(tree);
    } else {
        tree.children().for_each(|child| collect_movable(child, rule, found));
    }
}

/// Such a statement may not compile outside its loop.
fn may_jump(tree: &Tree) -> bool {
    tree.parts.iter().any(|part| match part {
        Part::Text(text) => text.contains(") break;") || text.contains(") continue;"),
        Part::Child(child) => may_jump(child),
    })
}
