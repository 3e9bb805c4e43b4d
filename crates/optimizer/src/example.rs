//! The objects that one run of a loop has in hand, for code that is *tailored* to all runs with objects like those.

use layout::ClassId;

/// A loop of shared code asks for tailored code after so many trips. That is a few times what the change costs.
pub const TRIPS_BEFORE_TAILORING: i32 = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// Locals, each with an index into `objects`.
    pub locals: Vec<(u16, u16)>,
    pub objects: Vec<ExampleObject>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExampleObject {
    /// Its hub, or that of its storage if it is a facade. The class is never unloaded.
    pub class: ClassId,
    /// Offsets of fields that are final or lead to an array, each with an index into the example's objects.
    pub fields: Vec<(u32, u16)>,
}
