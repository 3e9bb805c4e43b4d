//! A file of cases. Each is a line `=== CLAIM: what it shows`, options, a graph, and after `---` the expected text.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, fs};

const OPTIONS: [&str; 6] = ["with", "then", "cpu", "failed", "remark", "drop"];

pub struct Case<'t> {
    /// What the author says will happen. Updating the expected text cannot change it.
    pub claim: &'t str,
    title: &'t str,
    /// The options and the graph.
    input: &'t str,
    expected: &'t str,
}

impl<'t> Case<'t> {
    fn parse(text: &'t str) -> Self {
        let (header, body) = text.split_once('\n').expect("a case has a graph");
        let (claim, title) = header.split_once(": ").expect("a case starts with `=== CLAIM: what it shows`");
        let (input, expected) = body.split_once("\n---\n").unwrap_or((body, ""));
        Self { claim, title, input: input.trim_end(), expected: expected.trim_end() }
    }

    /// The words after `name` on the line that starts with it.
    pub fn option(&self, name: &str) -> Vec<&'t str> {
        let mut lines = self.input.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        lines.next().unwrap_or_default().split_whitespace().collect()
    }

    pub fn graph(&self) -> String {
        let is_option = |line: &str| line.split_once(' ').is_some_and(|(word, _)| OPTIONS.contains(&word));
        self.input.lines().filter(|line| !is_option(line)).collect::<Vec<_>>().join("\n")
    }
}

pub fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

pub fn is_updating() -> bool {
    env::var_os("UPDATE_EXPECT").is_some()
}

/// Runs the cases in the file of each subject: `dead_code.ir` for `DeadCode`. A file must make both `claims`, and the
/// folder must hold no other file. `run` gives a case's text, or why its claim is wrong.
pub fn run_folder(folder: &str, subjects: &[String], claims: [&str; 2], run: impl Fn(&str, &Case) -> Outcome) {
    let folder = tests_folder().join(folder);
    let paths: Vec<PathBuf> = subjects.iter().map(|subject| folder.join(snake_case(subject) + ".ir")).collect();
    let mut failures = Vec::new();
    for (subject, path) in subjects.iter().zip(&paths) {
        let own_failures = run_file(path, claims, |case| run(subject, case));
        failures.extend(own_failures.iter().map(|failure| format!("{}: {failure}", path.display())));
    }
    for entry in fs::read_dir(&folder).unwrap() {
        let path = entry.unwrap().path();
        if !paths.contains(&path) {
            failures.push(format!("{} is named after nothing that is tested here", path.display()));
        }
    }
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n\n"));
}

pub type Outcome = Result<String, String>;

fn run_file(path: &Path, claims: [&str; 2], run: impl Fn(&Case) -> Outcome) -> Vec<String> {
    let text = format!("\n{}", fs::read_to_string(path).unwrap_or_default());
    let mut parts = text.split("\n=== ");
    let mut updated = parts.next().unwrap_or_default().to_string();
    let cases: Vec<Case> = parts.map(Case::parse).collect();

    let is_missing = |claim: &&str| cases.iter().all(|case| case.claim != *claim);
    let missing = claims.into_iter().filter(is_missing);
    let mut failures: Vec<String> = missing.map(|claim| format!("there is no case `=== {claim}: ...`")).collect();
    for case @ Case { claim, title, input, expected } in &cases {
        assert!(claims.contains(claim), "{}: `{claim}` is not one of {claims:?}", path.display());
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(case))).unwrap_or(Err("it panicked".into()));
        let found = outcome.as_deref().map_or(*expected, str::trim_end);
        if let Err(reason) = &outcome {
            failures.push(format!("{title}: {reason}"));
        } else if found != *expected && !is_updating() {
            failures.push(format!("{title}: found\n{found}\nIf that is right, run the test with UPDATE_EXPECT=1."));
        }
        updated += &format!("\n=== {claim}: {title}\n{input}\n");
        if !found.is_empty() {
            updated += &format!("---\n{found}\n");
        }
    }
    if is_updating() && updated != text && !cases.is_empty() {
        fs::write(path, updated.trim_start()).unwrap();
    }
    failures
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
