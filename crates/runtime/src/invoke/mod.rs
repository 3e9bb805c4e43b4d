//! The VM's half of `java.lang.invoke`: dynamic call sites and constants, and method handles.
//!
//! The library turns a handle into bytecode that ends in `invokeBasic` or a `linkTo` method. The compilers expand
//! those [`Linker`]s where they are called, and every other polymorphic or dynamic call becomes a static call.

mod bridges;
mod call_sites;
mod constants;
pub mod member_name;
mod outcomes;

use std::sync::OnceLock;

pub use bridges::{bridge, hidden_native_method};
pub use call_sites::{link_call_site, link_polymorphic, peek_call_site, peek_polymorphic, set_call_site_target};
pub use constants::{constant, constant_root, peek_constant};
use model::{Method, RootCell};

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

/// What a dynamic or signature-polymorphic call site calls.
#[derive(Clone, Copy)]
pub struct Linked<'a> {
    /// A static method of an initialized class. It takes the site's operands, then the appendix.
    pub method: &'a Method,
    pub appendix: Option<RootCell>,
}

/// The signature-polymorphic methods that the compilers expand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    /// Calls `handle.form.vmentry.vmtarget` with all the arguments.
    InvokeBasic,
    /// Drops the last argument, a `MemberName`, and calls its `vmtarget`.
    Static,
    /// As `Static`, after a null check of the first argument.
    Special,
    /// Calls entry `vmindex` of the receiver's vtable.
    Virtual,
    /// Calls entry `vmindex` of the receiver's table for the interface `clazz`.
    Interface,
    /// Calls a foreign function. The last argument is a `NativeEntryPoint`.
    Native,
}

impl Linker {
    pub fn of(method: &Method) -> Option<Self> {
        if !method.is_signature_polymorphic() {
            return None;
        }
        Some(match method.name().0 {
            b"invokeBasic" => Self::InvokeBasic,
            b"linkToStatic" => Self::Static,
            b"linkToSpecial" => Self::Special,
            b"linkToVirtual" => Self::Virtual,
            b"linkToInterface" => Self::Interface,
            b"linkToNative" => Self::Native,
            _ => return None,
        })
    }
}

/// Where the fields that [`Linker`]s read are.
#[derive(Clone, Copy, Debug)]
pub struct Offsets {
    /// In `MethodHandle`.
    pub form: u32,
    /// In `LambdaForm`.
    pub vmentry: u32,
    /// In `MemberName`: a `long` that holds a method's id.
    pub vmtarget: u32,
    /// In `MemberName`: a `long`.
    pub vmindex: u32,
    /// In `MemberName`.
    pub clazz: u32,
}

/// `MethodHandle`, `LambdaForm` and `MemberName` must be loaded.
pub fn offsets() -> &'static Offsets {
    static OFFSETS: OnceLock<Offsets> = OnceLock::new();
    let offset = |class, name| model::known::field(class, name).slot.offset;
    OFFSETS.get_or_init(|| Offsets {
        form: offset("java/lang/invoke/MethodHandle", "form"),
        vmentry: offset("java/lang/invoke/LambdaForm", "vmentry"),
        vmtarget: offset(member_name::CLASS, "vmtarget"),
        vmindex: offset(member_name::CLASS, "vmindex"),
        clazz: offset(member_name::CLASS, "clazz"),
    })
}
