//! Object, class and thread layouts that the runtime, the collector and both compilers share.
//!
//! Everything here is a plain description. Nothing allocates an object or touches the heap.

#![forbid(unsafe_code)]

pub mod adaptive;
mod address;
pub mod alignment;
pub mod array;
pub mod field;
pub mod flat;
pub mod header;
pub mod hub;
pub mod instance;
pub mod kernel;
pub mod low;
pub mod method_cell;
pub mod monitor;
pub mod reference;
pub mod secondary;
pub mod thread;
pub mod vector;

pub use address::{Bits, ObjectAddress, ObjectWord, SlotAddress};
pub use alignment::Alignment;
pub use field::{FieldSlot, Primitive, Storage};
pub use flat::{Flat, FlatKind};
pub use hub::{Hub, RefRun, Shape, ShapeKind, Strength};
pub use instance::InstanceLayout;
pub use low::{ClassId, LowId};
pub use method_cell::MethodCell;
pub use reference::{HeapGeometry, RefEncoding};
pub use thread::ThreadWords;

/// Every object starts at a multiple of this, and its size is one too.
pub const OBJECT_ALIGNMENT: u32 = 8;
