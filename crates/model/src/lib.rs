//! What the VM knows about classes: their versions, fields, methods, bodies and profiles, and the rules of subtyping,
//! selection and access.
//!
//! Nothing here runs Java or allocates on the heap. A class can be unloaded, so all that is reached from one is
//! borrowed from it. Only the boot loader's named classes are `&'static`.

pub mod build;
mod class;
pub mod constraints;
mod failure;
pub mod known;
pub mod linking;
pub mod modules;
pub mod placement;
pub mod profile;
pub mod resolve;
mod settings;
pub mod space;
pub mod unloading;
pub mod vectors;

pub use class::version::{Digest, dynamic, later};
pub use class::{
    Baseline, Class, ClassVersion, Dispatch, Field, Form, Loader, LoaderKind, Method, MethodBody, NativeBinding,
    Signature, State, strict_statics,
};
pub use failure::Failure;
pub use settings::{Settings, configure, is_debuggable, make_debuggable};
pub use space::{Arena, Exhausted, Link, NoUnloading};

/// A word in which the runtime keeps an object on behalf of some metadata. The word itself is never freed.
pub type RootCell = &'static layout::ObjectWord;
