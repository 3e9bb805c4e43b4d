//! Who uses whom among the children of one module, each with all that lies below it, and the cycles in that.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use super::resolve;
use super::rules::Pair;
use super::source::{Crate, ModuleId};

pub struct Siblings {
    parent: String,
    /// By the user's name and that of the module that it uses.
    edges: BTreeMap<(String, String), Edge>,
}

struct Edge {
    /// Of different paths, in each module.
    count: usize,
    example: String,
}

impl Siblings {
    pub fn all_in(target: &Crate) -> Vec<Self> {
        let name = |module: ModuleId| target.modules[module].name.clone();
        let mut families = BTreeMap::new();
        let added_methods = resolve::added_methods(target);
        for (user, module) in target.modules.iter().enumerate() {
            let paths = module.mentions.iter().flat_map(|(mention, place)| {
                resolve::definers(target, user, mention)
                    .into_iter()
                    .map(move |definer| (definer, mention.path.join("::"), place))
            });
            let calls = module.calls.iter().filter_map(|(method, place)| {
                Some((*added_methods.get(method.as_str())?, format!(".{method}()"), place))
            });
            for (definer, what, place) in paths.chain(calls) {
                let (from, to) = (target.ancestry(user), target.ancestry(definer));
                // The lines do not part if one module lies within the other.
                let Some(depth) = from.iter().zip(&to).position(|(a, b)| a != b) else { continue };
                let parent = from[..depth].iter().map(|&outer| name(outer)).collect::<Vec<_>>().join("::");
                let edges: &mut BTreeMap<_, _> = families.entry(parent).or_default();
                let first = || Edge { count: 0, example: format!("{what} at {place}") };
                edges.entry((name(from[depth]), name(to[depth]))).or_insert_with(first).count += 1;
            }
        }
        families.into_iter().map(|(parent, edges)| Self { parent, edges }).collect()
    }

    /// Describes each largest set of modules that all lead to each other. Its weakest edges come first.
    pub fn cycles(&self, pairs: &[Pair]) -> Vec<String> {
        let pairs: Vec<_> = pairs.iter().filter(|pair| pair.parent == self.parent).map(|pair| pair.modules).collect();
        let are_one_idea = |a: &str, b: &str| {
            let links = pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
            reachable(&links.collect::<Vec<_>>(), a).contains(b)
        };
        let links: Vec<_> = self.edges.keys().map(|(from, to)| (from.as_str(), to.as_str())).collect();
        let reach: BTreeMap<_, _> = links.iter().map(|&(_, to)| (to, reachable(&links, to))).collect();
        let knot_of = |module: &str| -> Vec<&str> {
            reach[module].iter().copied().filter(|other| reach[other].contains(module)).collect()
        };
        let mut knots: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((from, to), edge) in &self.edges {
            if reach[to.as_str()].contains(from.as_str()) && !are_one_idea(from, to) {
                knots.entry(knot_of(to)).or_default().push((edge.count, describe(from, to, edge)));
            }
        }
        let describe_knot = |(modules, mut edges): (Vec<&str>, Vec<(usize, String)>)| {
            edges.sort();
            let edges: String = edges.into_iter().map(|(_, text)| text).collect();
            format!("{}: a cycle of {}{edges}", self.parent, modules.join(", "))
        };
        knots.into_iter().map(describe_knot).collect()
    }

    fn use_each_other(&self, [a, b]: [&str; 2]) -> bool {
        self.edges.contains_key(&(a.into(), b.into())) && self.edges.contains_key(&(b.into(), a.into()))
    }
}

impl Display for Siblings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:", self.parent)?;
        self.edges.iter().try_for_each(|((from, to), edge)| out.write_str(&describe(from, to, edge)))
    }
}

pub fn needless_pairs(pairs: &[Pair], families: &[Siblings]) -> Vec<String> {
    let is_needed =
        |pair: &Pair| families.iter().any(|family| family.parent == pair.parent && family.use_each_other(pair.modules));
    let fault = |Pair { parent, modules: [a, b], reason }: &Pair| {
        format!("{parent}: {a} and {b} do not use each other, so remove their pair ({reason})")
    };
    pairs.iter().filter(|pair| !is_needed(pair)).map(fault).collect()
}

fn describe(from: &str, to: &str, edge: &Edge) -> String {
    format!("\n    {from} -> {to} ({}): {}", edge.count, edge.example)
}

/// Includes `start`.
fn reachable<'a>(links: &[(&'a str, &'a str)], start: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut work) = (BTreeSet::new(), vec![start]);
    while let Some(module) = work.pop() {
        if reached.insert(module) {
            work.extend(links.iter().filter(|(from, _)| *from == module).map(|(_, to)| *to));
        }
    }
    reached
}
