//! What `cargo xtask structure` allows.

pub struct Rules {
    /// Each crate, with the crates of the workspace that it may depend on.
    pub crates: &'static [(&'static str, &'static [&'static str])],
    pub pairs: &'static [Pair],
    pub not_yet_checked: &'static [&'static str],
}

/// Two sibling modules that are one idea, and so may use each other. To their other siblings they count as one module.
pub struct Pair {
    /// The path of their parent, from its crate's name.
    pub parent: &'static str,
    pub modules: [&'static str; 2],
    pub reason: &'static str,
}

pub const PROJECT: Rules = Rules { crates: CRATES, pairs: PAIRS, not_yet_checked: NOT_YET_CHECKED };

const CRATES: &[(&str, &[&str])] = &[
    ("layout", &[]),
    ("asm", &[]),
    ("classfile", &[]),
    ("report", &[]),
    ("kernels", &["asm", "layout"]),
    ("optimizer", &["classfile", "layout"]),
    ("codegen", &["asm", "classfile", "layout", "optimizer"]),
    ("heap", &["layout", "os"]),
    ("runtime", &["classfile", "codegen", "heap", "kernels", "layout", "optimizer", "report"]),
    ("libjvm", &["classfile", "heap", "layout", "runtime"]),
    ("sleipnir", &[]),
    ("xtask", &["sleipnir"]),
];

const PAIRS: &[Pair] = &[];

/// TEMPORARY: crates whose cycles and puzzles count only when the command names them. Delete this list once it is empty.
#[rustfmt::skip]
const NOT_YET_CHECKED: &[&str] = &[
    "libjvm", "runtime", "layout",

];
