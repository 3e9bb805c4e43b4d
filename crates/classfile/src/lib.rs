//! Parses, checks and verifies class files. Knows nothing of the running VM.
//!
//! The model borrows from the file's bytes, so parsing copies no text and no bytecode.
#![forbid(unsafe_code)]

mod access;
mod annotation_constants;
pub mod bytecode;
mod code;
pub mod descriptor;
mod equivalence;
mod error;
pub mod flow;
mod format;
mod model;
mod name;
mod null_pointer;
mod parser;
mod pool;
mod reader;
mod subroutines;
mod verifier;

pub use access::{Access, VmAnnotations};
pub use annotation_constants::{AnnotationForm, renumber_constants};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use descriptor::{FieldType, Kind, MethodDescriptor};
pub use equivalence::are_equivalent;
pub use error::{ClassFileError, ErrorKind};
pub use model::*;
pub use name::{Name, str_to_modified_utf8, utf16_to_modified_utf8};
pub use null_pointer::null_pointer_message;
pub use parser::{ParseOptions, parse, parse_named};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberRef, ReferenceKind};
pub use subroutines::inline_subroutines;
pub use verifier::{Hierarchy, VerifyFailure, verify};
