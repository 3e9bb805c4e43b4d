//! The intermediate form: a reducible control-flow graph in SSA form.
//!
//! Every node but a constant or a virtual object sits in a block. For a pure node that place only has to dominate its
//! uses; the scheduler picks the final one. A successor of a block with several successors has no other predecessor,
//! so no edge is critical.

mod cfg;
mod cond;
mod dominators;
mod graph;
mod ids;
mod memory;
mod node;
mod op;
mod position;
mod runtime_call;
mod scheduled;
mod shape;
mod speculation;
mod state;
mod types;
mod vector;

pub use cfg::{Cfg, Loop, LoopData};
pub use cond::Cond;
pub use dominators::Dominators;
pub use graph::{BlockData, Graph, Stage};
pub use ids::{MethodId, ObjectId, ObjectLocation};
pub use memory::{Access, Alias, Mem, Order};
pub use node::{Block, Node};
pub use op::*;
pub use position::{Inlining, Position};
pub use runtime_call::RuntimeCall;
pub use scheduled::Scheduled;
pub use shape::{BoxCache, Shape, ShapeId};
pub use speculation::{Reason, Speculation};
pub use state::{Resume, State, StateData};
pub use types::{Kind, ObjectStamp, Stamp};
pub use vector::{BitwiseOp, LaneOp, LanesId, MIN_VECTOR_BYTES, Reduction, Selection, VectorOp};
