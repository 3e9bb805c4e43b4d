//! How a graph names the runtime's methods and objects.

/// The address of the method's `MethodCell`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u32);

/// An object that the environment keeps alive during the compilation. One object has one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

/// How code finds an object constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectLocation {
    /// The root cell at this address holds the object's full address.
    Root(u32),
    /// The object is at this address, and never moves.
    Fixed(u64),
}
