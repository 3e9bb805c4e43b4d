//! The stubs that only baseline code calls: helpers, and a selector for each way to dispatch a call.

/// Stubs with a fast path, called like a runtime entry. Their slow paths are runtime entries, so a call is a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    /// `(data cell) -> its content`, after `Entry::Resolve` if it was zero.
    ReadCell,
    /// `(hub) -> object`
    NewInstance,
    /// `(hub, length) -> array`
    NewArray,
    /// `(object, address of the frame's monitor count, its capacity)`
    Lock,
    /// `(object, address of the frame's monitor count)`
    Unlock,
    /// `(array, index, record) -> object`, with all checks, for any layout.
    LoadElement,
    /// `(array, index, value, record)`, with all checks, for any layout.
    StoreElement,
    /// `(a, b, record) -> boolean`: `==` where values may exist.
    Same,
    /// These two are called by `MacroAssembler::check_type`.
    Cast,
    InstanceOf,
}

/// The addresses of the stubs that only baseline code calls.
#[derive(Clone, Debug, Default)]
pub struct Helpers {
    pub helpers: [u32; Helper::InstanceOf as usize + 1],
    pub selectors: [u32; Dispatch::ALL.len()],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// By the vtable; the link is known.
    Virtual,
    /// By whichever way the link says.
    Any,
    /// `invokeBasic`.
    Basic,
    /// The `linkTo` methods, whose last argument is a `MemberName`.
    ToStatic,
    ToSpecial,
    ToVirtual,
    ToInterface,
}

impl Dispatch {
    pub const ALL: [Self; 7] =
        [Self::Virtual, Self::Any, Self::Basic, Self::ToStatic, Self::ToSpecial, Self::ToVirtual, Self::ToInterface];

    pub const fn takes_member_name(self) -> bool {
        !matches!(self, Self::Virtual | Self::Any | Self::Basic)
    }
}
