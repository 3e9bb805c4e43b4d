//! What the back end receives.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::{Cfg, Graph, Kind, Node, ObjectId, ObjectLocation};

/// A lowered graph in which every node is live, and sits where it is to run.
///
/// Constants are in no block: the back end makes them where it needs them. A pure node comes just before its first
/// use in its block. Blocks may be empty. Type checks, and virtual and interface dispatch, are already loads and
/// comparisons.
pub struct Scheduled {
    pub graph: Graph,
    pub cfg: Cfg,
    /// How many inputs name each node. Being in any states counts as one more.
    pub use_counts: SecondaryMap<Node, u32>,
    /// Every object constant that a node or state uses.
    pub objects: HashMap<ObjectId, ObjectLocation>,
    /// The kinds of all arguments, used or not, the receiver first.
    pub parameters: Vec<Kind>,
    /// The code takes one `Long`, the address of a buffer, and reads it before any safepoint; so its entry must not
    /// poll. Slot `i` is 8 bytes at `8 * i`: the locals, then the locked objects, oldest first.
    pub is_osr: bool,
    /// The size of the method and of all that was inlined into it.
    pub bytecodes: u32,
}
