//! The reasons for not inlining a call.

use crate::remarks::Why;

const fn why(cause: &'static str, advice: &'static str) -> Why {
    Why { cause, advice }
}

const SPLIT: &str = "Move its rare cases into methods of their own, so that what remains is short.";

pub const NO_BYTECODE: Why = why("it has no bytecode", "");
pub const NOT_ALLOWED: Why = why("an option or an annotation forbids it", "");
pub const GRAPH_TOO_LARGE: Why =
    why("the caller has grown too large", "Move the hot loop into a small method of its own.");
pub const RECURSIVE: Why = why("it is recursive", "");
pub const TOO_LARGE: Why = why("its bytecode is too long", SPLIT);
pub const TOO_COLD: Why = why("it is called too rarely here for its size", "");
pub const TOO_DEEP: Why = why("the chain of inlined calls is too deep", "");
pub const NEVER_RAN: Why = why("it had never run", "");
pub const LARGE_CODE: Why = why("its own optimized code is large", "");
pub const TANGLED: Why = why("its control flow is too tangled", "");
pub const MANY_RECEIVERS: Why = why(
    "its receivers are of many classes",
    "Let this call see one or two classes: group the objects by class, or give each class a loop of its own.",
);
pub const VARYING_HANDLE: Why = why("the method handle is not a constant", "");
