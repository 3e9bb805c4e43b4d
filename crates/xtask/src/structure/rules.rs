//! What `cargo xtask structure` allows.

pub struct Rules {
    /// Each crate, with the crates of the workspace that it may depend on.
    pub crates: &'static [(&'static str, &'static [&'static str])],
    pub pairs: &'static [Pair],
}

/// Two sibling modules that are one idea, and so may use each other. To their other siblings they count as one module.
pub struct Pair {
    /// The path of their parent, from its crate's name.
    pub parent: &'static str,
    pub modules: [&'static str; 2],
    pub reason: &'static str,
}

pub const PROJECT: Rules = Rules { crates: CRATES, pairs: PAIRS };

const CRATES: &[(&str, &[&str])] = &[
    ("os", &[]),
    ("layout", &[]),
    ("codec", &[]),
    ("asm", &["codec"]),
    ("classfile", &[]),
    ("report", &[]),
    ("kernels", &["asm", "layout"]),
    ("optimizer", &["classfile", "layout"]),
    ("codegen", &["asm", "classfile", "codec", "layout", "optimizer"]),
    ("heap", &["layout", "os"]),
    ("options", &[]),
    ("logging", &["options", "os"]),
    ("store", &["os"]),
    ("model", &["classfile", "codegen", "kernels", "layout", "options", "os"]),
    ("runtime", &["classfile", "codegen", "heap", "kernels", "layout", "model", "options", "os"]),
    (
        "jit",
        &[
            "classfile",
            "codec",
            "codegen",
            "heap",
            "kernels",
            "layout",
            "model",
            "optimizer",
            "options",
            "os",
            "runtime",
        ],
    ),
    ("warm", &["classfile", "codec", "jit", "layout", "logging", "model", "options", "os", "runtime", "store"]),
    ("natives", &["classfile", "kernels", "layout", "model", "os", "runtime"]),
    ("jni", &["classfile", "layout", "model", "natives", "os", "runtime"]),
    ("jvmti", &["classfile", "jni", "layout", "model", "natives", "options", "os", "runtime"]),
    (
        "service",
        &[
            "classfile",
            "heap",
            "jit",
            "jvmti",
            "layout",
            "logging",
            "model",
            "natives",
            "options",
            "os",
            "report",
            "runtime",
        ],
    ),
    ("jfr", &["classfile", "layout", "logging", "model", "natives", "options", "os", "runtime", "service"]),
    (
        "libjvm",
        &[
            "classfile",
            "jfr",
            "jit",
            "jni",
            "jvmti",
            "layout",
            "model",
            "natives",
            "options",
            "os",
            "runtime",
            "service",
            "warm",
        ],
    ),
    ("sleipnir", &["store"]),
    ("xtask", &["sleipnir"]),
];

const PAIRS: &[Pair] = &[
    Pair { parent: "classfile", modules: ["parser", "format"], reason: "attributes are parsed when they are checked" },
    Pair {
        parent: "model::class",
        modules: ["method", "body"],
        reason: "a method has bodies, and each knows its method",
    },
    Pair { parent: "model::class", modules: ["method", "version"], reason: "a constant pool resolves to methods" },
    Pair {
        parent: "runtime::sync",
        modules: ["monitor", "unmounted"],
        reason: "virtual threads wait in a monitor's queues",
    },
];
