//! `cargo xtask structure`: checks that crates and modules depend on each other in one direction only.
//!
//! It reads the source and compiles nothing, so it goes by the paths that code names and by the names of methods.

mod cycles;
mod manifests;
mod puzzles;
mod resolve;
mod rules;
mod source;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, ensure};
use lexopt::{Arg, Parser, ValueExt};

use crate::project;
use cycles::Siblings;
use manifests::Workspace;
use rules::Rules;
use source::Crate;

#[derive(Default)]
struct Options {
    /// All of them, if empty.
    crates: Vec<String>,
    prints_edges: bool,
}

pub fn run(parser: &mut Parser) -> Result<()> {
    let mut options = Options::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("edges") => options.prints_edges = true,
            Arg::Value(name) => options.crates.push(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let faults = faults(project::root(), &rules::PROJECT, &options)?;
    for fault in &faults {
        println!("{fault}");
    }
    ensure!(faults.is_empty(), "{} faults of structure; see crates/xtask/src/structure/rules.rs", faults.len());
    Ok(())
}

fn faults(root: &Path, rules: &Rules, options: &Options) -> Result<Vec<String>> {
    let workspace = Workspace::read(root)?;
    for name in &options.crates {
        ensure!(workspace.has(name), "no crate is called {name}");
    }
    let is_whole = options.crates.is_empty();
    let mut faults = if is_whole { workspace.unused_dependencies() } else { Vec::new() };
    let mut families = Vec::new();
    for package in workspace.packages.iter().filter(|package| is_whole || options.crates.contains(&package.name)) {
        let targets = package.roots.iter().map(|file| Crate::read(&package.name, file, root));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        faults.extend(workspace.forbidden_dependencies(package, rules));
        faults.extend(package.unused_dependencies(&targets)?);

        for target in &targets {
            let siblings = Siblings::all_in(target);
            faults.extend(siblings.iter().flat_map(|siblings| siblings.cycles(rules.pairs)));
            faults.extend(target.puzzles.iter().cloned());
            families.extend(siblings);
        }
    }
    if options.prints_edges {
        families.iter().for_each(|siblings| println!("{siblings}"));
    }
    if is_whole {
        faults.extend(cycles::needless_pairs(rules.pairs, &families));
    }
    Ok(faults)
}
