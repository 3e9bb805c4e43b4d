//! The check, on made-up workspaces.

use std::fs;

use super::rules::{Pair, Rules};
use super::{Options, faults};

const PLAIN: Rules = Rules { crates: &[("low", &[]), ("high", &["low"])], pairs: &[] };
const A_AND_B: Rules = Rules { pairs: &[Pair { parent: "low", modules: ["a", "b"], reason: "one idea" }], ..PLAIN };

/// The crates `low` and `high` are empty but for `files`, whose text is appended to what is there.
fn check(rules: &Rules, files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let empty = [
        ("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['low', 'high']\n"),
        ("low/Cargo.toml", "[package]\nname = 'low'\nedition = '2024'\n"),
        ("high/Cargo.toml", "[package]\nname = 'high'\nedition = '2024'\n"),
        ("low/src/lib.rs", ""),
        ("high/src/lib.rs", ""),
    ];
    for (name, text) in empty.iter().chain(files) {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    }
    faults(&root, rules, &Options::default()).unwrap()
}

/// The first line of each fault in a crate of one file.
fn headlines(rules: &Rules, source: &str) -> Vec<String> {
    check(rules, &[("low/src/lib.rs", source)]).iter().map(|fault| fault.lines().next().unwrap().into()).collect()
}

/// Whether `b`, which `a` uses, uses `a` too.
fn closes_cycle(in_root: &str, in_b: &str) -> bool {
    let a = "mod a { use crate::b; pub struct A; entity!(Id); #[macro_export] macro_rules! shout { () => {} } }";
    let faults = headlines(&PLAIN, &format!("{a} mod b {{ {in_b} }} {in_root}"));
    assert!(faults.iter().all(|fault| fault == "low: a cycle of a, b"), "{faults:?}");
    !faults.is_empty()
}

#[test]
fn a_cycle_is_shown_with_its_places() {
    let files = [
        (
            "low/src/lib.rs",
            "mod a; mod c; #[cfg_attr(unix, path = \"unix/mod.rs\")] mod b; mod outside { use crate::a; }",
        ),
        ("low/src/a.rs", "mod inner;"),
        ("low/src/a/inner.rs", "\nuse crate::b::{B, C};"),
        ("low/src/unix/mod.rs", "mod deep; pub struct B; pub struct C;"),
        ("low/src/unix/deep.rs", "fn f() { super::super::c::g() }"),
        ("low/src/c/mod.rs", "pub fn g(_: Vec<crate::a::A>) {}"),
    ];
    let expected = "low: a cycle of a, b, c
    b -> c (1): super::super::c::g at low/src/unix/deep.rs:1
    c -> a (1): crate::a::A at low/src/c/mod.rs:1
    a -> b (2): crate::b::B at low/src/a/inner.rs:2";
    assert_eq!(check(&PLAIN, &files), [expected]);
}

#[test]
fn every_way_to_name_a_sibling_counts() {
    assert!(closes_cycle("", "use super::a::{self as other};"));
    assert!(closes_cycle("", "fn f() { assert!(g(crate::a::A)); }"));
    assert!(closes_cycle("", "macro_rules! m { () => { $crate::a::A } }"));
    assert!(closes_cycle("", "fn f() { shout!() }"));
    assert!(closes_cycle("pub use a::A as Renamed;", "use crate::Renamed;"));
    assert!(closes_cycle("pub use a::*;", "use crate::Id;"));
    assert!(closes_cycle("use a::A;", "use super::*; fn f(_: A) {}"));
}

#[test]
fn tests_locals_and_the_parents_own_items_do_not_count() {
    assert!(!closes_cycle("pub struct Shared(a::A);", "use crate::Shared;"));
    assert!(!closes_cycle("", "#[cfg(test)] mod tests { use crate::a::A; } #[cfg(test)] use crate::a;"));
    assert!(!closes_cycle("use a::A; use b::*;", "use super::*; use std::A; fn f(a: A) -> A { a }"));
}

#[test]
fn a_method_belongs_to_the_module_that_adds_it() {
    let adds = "mod b { impl crate::a::A { pub fn added(self) {} } }";
    let calls = "mod a { pub struct A; fn f() { A.added() } }";
    assert_eq!(headlines(&PLAIN, &format!("{adds} {calls}")), ["low: a cycle of a, b"]);
    assert!(headlines(&PLAIN, &format!("{adds} mod a {{ pub struct A; }}")).is_empty());
}

#[test]
fn inner_levels_are_checked() {
    let source = "mod outer { mod a { use super::b; } mod b { use crate::outer::a; } }";
    assert_eq!(headlines(&PLAIN, source), ["low::outer: a cycle of a, b"]);
}

#[test]
fn a_pair_excuses_only_itself() {
    let source = |in_c: &str| format!("mod a {{ use crate::{{b, c}}; }} mod b {{ use crate::a; }} mod c {{ {in_c} }}");
    assert!(headlines(&A_AND_B, &source("")).is_empty());
    assert_eq!(headlines(&A_AND_B, &source("use crate::b;")), ["low: a cycle of a, b, c"]);
    let needless = "low: a and b do not use each other, so remove their pair (one idea)";
    assert_eq!(headlines(&A_AND_B, "mod a { use crate::b; } mod b {}"), [needless]);
}

#[test]
fn crates_know_only_what_the_table_allows() {
    let files = [("high/Cargo.toml", "[dependencies]\nlow.path = '../low'"), ("high/src/lib.rs", "use low::X;")];
    assert!(check(&PLAIN, &files).is_empty());
    let faults = check(&Rules { crates: &[("high", &[])], ..PLAIN }, &files);
    assert_eq!(faults, ["low is not in the table of crates", "high must not know low"]);
}

#[test]
fn dependencies_must_be_used() {
    let files = [
        ("Cargo.toml", "[workspace.dependencies]\nlow.path = 'low'\nspare = '1'"),
        ("high/Cargo.toml", "[dependencies]\nlow.workspace = true\n[dev-dependencies]\nfor-tests = '1'\nidle = '1'"),
        ("high/src/lib.rs", "fn f(low: u8) -> u8 { low } #[cfg(test)] use {low::X, for_tests::Y};"),
    ];
    let expected = [
        "no crate uses the workspace's dependency spare",
        "high does not use its dependency low",
        "high does not use its dependency idle",
    ];
    assert_eq!(check(&PLAIN, &files), expected);
}

#[test]
fn a_condition_is_no_head_of_another() {
    let source = "fn f() { if a {} else if b {}\n match if a { 1 } else { 2 } { _ => {} } }";
    assert_eq!(headlines(&PLAIN, source), ["low/src/lib.rs:2: `match if`: name the inner value first"]);
}
