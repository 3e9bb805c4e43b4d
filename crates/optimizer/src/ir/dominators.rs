//! A dominator tree that grows a leaf at a time, and answers in logarithmic time.

use cranelift_entity::SecondaryMap;

use super::Block;

#[derive(Clone, Copy, Default)]
struct Entry {
    parent: Block,
    /// A farther ancestor. The distances form a skew-binary sequence, so any ancestor is a few steps away.
    skip: Block,
    depth: u32,
}

/// At first it holds only the entry block.
#[derive(Clone, Default)]
pub struct Dominators(SecondaryMap<Block, Entry>);

impl Dominators {
    pub fn insert(&mut self, block: Block, parent: Block) {
        let above = self.0[parent];
        let far = self.0[above.skip];
        let skip = if above.depth - far.depth == far.depth - self.0[far.skip].depth { far.skip } else { parent };
        self.0[block] = Entry { parent, skip, depth: above.depth + 1 };
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.0[block].parent
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.0[block].depth
    }

    fn ancestor(&self, mut block: Block, depth: u32) -> Block {
        while self.0[block].depth > depth {
            let Entry { parent, skip, .. } = self.0[block];
            block = if self.0[skip].depth >= depth { skip } else { parent };
        }
        block
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        above == below || self.ancestor(below, self.depth(above)) == above
    }

    /// The deepest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Block {
        let depth = self.depth(a).min(self.depth(b));
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (x, y) = (self.0[a], self.0[b]);
            (a, b) = if x.skip == y.skip { (x.parent, y.parent) } else { (x.skip, y.skip) };
        }
        a
    }
}
