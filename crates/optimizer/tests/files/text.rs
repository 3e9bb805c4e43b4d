//! The text of a graph holds all of it.

use std::fs;

use optimizer::{text, verify};

use crate::cases::{is_updating, tests_folder};
use crate::world::{self, World};

/// As the printer writes it. It has every piece of syntax, and need not make sense.
const SAMPLE: &str = include_str!("../sample.ir");

#[test]
fn the_sample_is_printed_as_it_was_parsed() {
    let (graph, mut names) = world::parse(SAMPLE).unwrap();
    assert_eq!(World::default().print(&graph, &mut names), SAMPLE);
}

#[test]
fn the_comparison_notices_each_detail() {
    let edits = [
        ("stage Parsed", "stage Boxed"),
        ("I32+8 I32+12", "I32+12 I32+8"),
        (" length 2", " length 3"),
        (" nullable", ""),
        ("cache(7,", "cache(8,"),
        ("Int[0..9]", "Int[0..8]"),
        ("Int[..]", "Int"),
        ("Ref?", "Ref"),
        ("Ref!<Link", "Ref!=Link"),
        ("I32.Volatile", "I32"),
        ("field Point", "field Link"),
        ("element I8", "element I16"),
        (" at callee@3", " at callee@4"),
        (" (on failure)", ""),
        (" #2}", "}"),
        ("m^5", "m@5"),
        ("[i _ | 1L", "[i _ 1L"),
        ("locks: link", "link"),
        ("ints(i)", "ints(0)"),
        (", filled 3", ""),
        (", unzeroed", ""),
        (", writes nothing", ""),
        ("Lending(4, 3)", "Lending(4, 1)"),
        ("-1:0 5:1", "-1:0 6:1"),
        ("(0.25)", "(0.3)"),
        ("-0.0", "0.0"),
        ("Float(0x7fc00001)", "Float(0x7fc00000)"),
        ("bytes(0100 * 8)", "bytes(0001 * 8)"),
        ("object(3,", "object(4,"),
        ("Phi 1 2", "Phi 2 1"),
    ];
    let (sample, _) = world::parse(SAMPLE).unwrap();
    assert_eq!(verify::first_difference(&sample, &sample.clone()), None);
    for (old, new) in edits {
        let (edited, _) = world::parse(&SAMPLE.replace(old, new)).unwrap();
        assert!(verify::first_difference(&sample, &edited).is_some(), "`{old}` is taken for `{new}`");
    }
}

#[test]
fn the_parser_says_what_is_wrong() {
    let errors = [
        ("entry:\nx: Ref = Nwe(Point)", "expected an operation at `Nwe(Point)`"),
        ("entry:\nx: Ref = New(Pint, size 16)", "expected a known class at `Pint, size 16)`"),
        ("entry:\nx: Int = Add 1 2\nx: Int = Add 1 3", "expected a new name"),
        ("entry:\nx: Int = Parameter(70000)", "expected an integer that fits"),
        ("entry:\nPoll {m@0[]} 1", "expected the end of the line"),
        ("entry:\nReturn\nentry:\nReturn", "expected a new block"),
        (
            "shape S = Point(I32+8)\nentry:\nPoll {m@0[a=S(1)]}\nPoll {m@1[a=S(2)]}",
            "expected the same object as before",
        ),
        ("entry:\nReturn y", "`y` is not defined"),
        ("entry:\nJump -> nowhere", "`nowhere` has no end"),
        ("", "`the graph` has no end"),
    ];
    for (text, expected) in errors {
        let error = world::parse(text).err().unwrap_or_default();
        assert!(error.starts_with(expected), "{text:?} gave {error:?}");
    }
}

/// The graph tests of `xtask` read the list, to refuse a misspelt name.
#[test]
fn the_list_of_operations_is_up_to_date() {
    let path = tests_folder().join("../../../tests/programs/graphs/operations.txt");
    let mut list =
        "# How an operation's text can start. `UPDATE_EXPECT=1 cargo test -p optimizer` writes this.\n".to_string();
    for (prefix, words) in text::operation_names() {
        let names: Vec<String> = words.iter().map(|word| format!("{prefix}{word}")).collect();
        list += &(names.join(" ") + "\n");
    }
    if is_updating() {
        fs::write(&path, &list).unwrap();
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), list, "run the test with UPDATE_EXPECT=1");
}
