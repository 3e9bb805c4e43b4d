//! The intermediate form: a reducible control-flow graph in SSA form.
//!
//! Every node but a constant or a virtual object sits in a block. For a pure node that place only has to dominate its
//! uses; the scheduler picks the final one. A successor of a block with several successors has no other predecessor,
//! so no edge is critical.

mod cfg;
mod dominators;
mod graph;
mod memory;
mod op;
mod print;
mod scheduled;
mod state;
mod types;
mod vector;

pub use cfg::{Cfg, Loop, LoopData};
pub use dominators::Dominators;
pub use graph::{Block, BlockData, Graph, Node};
pub use memory::{Access, Alias, Mem, Order};
pub use op::*;
pub use scheduled::Scheduled;
pub use state::{BoxCache, Resume, Shape, ShapeId, State, StateData};
pub use types::{Kind, ObjectStamp, Stamp};
pub use vector::{BitwiseOp, LaneOp, LanesId, MIN_VECTOR_BYTES, Reduction, Selection, VectorOp};
