//! The tests in `tests/programs/graphs`: what the optimizer makes of Java methods in the real VM.
//!
//! `main` calls each method a thousand times. Comments above a static method say what its last compilation must be
//! like. `// final: no New, 2 Load, some Vector` counts the nodes whose operation has that name in the final graph, and
//! `// snapshot: PHASE` compares the graph after that phase with the one in `NAME.snap`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jzon::JsonValue;
use sleipnir::jdk::Jdk;

use crate::explain;
use crate::programs::{self, Program};
use crate::project::Vm;

const FLAGS: [&str; 4] = ["-Xbatch", "-XX:CompileThreshold=400", "-XX:+VerifyIR", "-XX:+AbortVMOnCompilationFailure"];

pub fn check(vm: &Vm, jdk: &Jdk, program: &Program, classes: &Path, record: bool) -> Result<()> {
    let class = &program.source.class;
    // Inlined into `main`, a method would never be compiled on its own.
    let exclude = format!("-XX:CompileCommand=exclude,{class}::main");
    let mut command = vm.command(jdk, 120);
    command.args(FLAGS).arg(exclude);
    let report = explain::report_of(command, &program.unit().vm_flags, classes, class)?.1;

    let (mut comments, mut snapshots) = (Vec::new(), String::new());
    let source = fs::read_to_string(&program.source.path)?;
    for line in source.lines().map(str::trim) {
        if let Some(comment @ ("final" | "snapshot", _)) = line.strip_prefix("// ").and_then(|it| it.split_once(": ")) {
            comments.push(comment);
            continue;
        }
        for (kind, text) in comments.drain(..) {
            let method = line.split('(').next().and_then(|start| start.rsplit(' ').next()).unwrap_or_default();
            let graph = graph(&report, &format!("{class}.{method}("), (kind == "snapshot").then_some(text))?;
            match kind {
                "snapshot" => snapshots += &format!("== {method}, after {text}\n{}\n", normalized(graph)),
                _ => text
                    .split(", ")
                    .try_for_each(|rule| count(graph, rule))
                    .with_context(|| format!("{method}:\n{graph}"))?,
            }
        }
    }
    let path = program.source.path.with_extension("snap");
    if record && !snapshots.is_empty() {
        return Ok(fs::write(path, snapshots)?);
    }
    match programs::first_difference(&fs::read_to_string(path).unwrap_or_default(), &snapshots) {
        Some(difference) => bail!("{difference}\nIf that is right, run `cargo xtask test --record graphs/{class}`"),
        None => Ok(()),
    }
}

/// The last graph if no phase is named.
fn graph<'a>(report: &'a JsonValue, method: &str, phase: Option<&str>) -> Result<&'a str> {
    let is_wanted = |it: &&JsonValue| {
        let name = it["method"].as_str().unwrap_or_default();
        name.starts_with(method) && name.ends_with(')') && it["loop_line"].is_null()
    };
    let compilation =
        report["compilations"].members().rfind(is_wanted).with_context(|| format!("{method}) was not compiled"))?;
    let graph = compilation["details"]["graphs"].members().rfind(|it| phase.is_none_or(|phase| it["phase"] == phase));
    graph.and_then(|graph| graph["text"].as_str()).with_context(|| format!("{method}) has no graph after {phase:?}"))
}

/// The names that a rule may count. A test of the optimizer keeps the list up to date.
const OPERATIONS: &str = include_str!("../../../tests/programs/graphs/operations.txt");

fn is_operation(name: &str) -> bool {
    OPERATIONS.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).any(|it| it == name)
}

fn count(graph: &str, rule: &str) -> Result<()> {
    let (wanted, name) = rule.split_once(' ').with_context(|| format!("`{rule}` is no count and name"))?;
    ensure!(is_operation(name), "`{name}` is no operation; tests/programs/graphs/operations.txt lists them");
    let operations =
        graph.lines().filter_map(|line| line.strip_prefix("  ")).map(|it| it.split_once(" = ").map_or(it, |it| it.1));
    let is_named =
        |operation: &&str| operation.strip_prefix(name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    let found = operations.filter(is_named).count();
    let holds = match wanted {
        "no" => found == 0,
        "some" => found > 0,
        _ => found == wanted.parse::<usize>()?,
    };
    ensure!(holds, "expected {rule}, but found {found}");
    Ok(())
}

/// Numbers nodes, blocks and addresses in the order of their appearance, and drops checkpoints and what comes from
/// the profile's exact counts.
fn normalized(graph: &str) -> String {
    let mut numbers: HashMap<&str, Vec<String>> = HashMap::new();
    let mut text = String::new();
    for line in graph.lines().filter(|line| !line.starts_with("  Checkpoint")) {
        let line = without_profile(line);
        for piece in line.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
            let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
            let is_numbered = |prefix: &&str| word.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u32>().is_ok());
            let is_address = word.starts_with("0x") && word.len() <= "0x7fffffffL".len();
            let Some(prefix) = ["v", "b"].into_iter().find(is_numbered).or(is_address.then_some("large")) else {
                text += piece;
                continue;
            };
            let seen = numbers.entry(prefix).or_default();
            let number = seen.iter().position(|other| other == word).unwrap_or(seen.len());
            seen.extend((number == seen.len()).then(|| word.to_string()));
            text += &format!("{prefix}{number}{}", &piece[word.len()..]);
        }
        text += "\n";
    }
    text
}

/// Drops a block's frequency, or the probabilities of an end's successors.
fn without_profile(line: &str) -> String {
    if let Some((end, successors)) = line.split_once(" -> ") {
        let blocks = successors.split(' ').map(|successor| successor.split('(').next().unwrap_or_default());
        return format!("{end} -> {}", blocks.collect::<Vec<_>>().join(" "));
    }
    let header = line.rsplit_once(" x").filter(|_| !line.starts_with(' '));
    header.map_or(line, |(start, _)| start).to_string()
}

#[cfg(test)]
mod tests {
    use super::count;

    const GRAPH: &str = "b0:\n  v1 = Guard(Below, BoundsCheck) 0 1\n  v2: Ref = NewArray(*4) 0L 1\n  Return v2\n";

    #[test]
    fn counts_whole_names() {
        for rule in ["1 Guard", "some Guard(Below", "no Guard(BelowEq", "no New", "1 NewArray"] {
            count(GRAPH, rule).unwrap();
        }
        assert!(count(GRAPH, "no Guard").is_err());
    }

    #[test]
    fn refuses_a_name_that_is_no_operation() {
        for rule in ["no Nwe", "no Guard(Belwo", "no Guard(Add", "no Below"] {
            assert!(count(GRAPH, rule).unwrap_err().to_string().contains("is no operation"), "{rule}");
        }
    }
}
