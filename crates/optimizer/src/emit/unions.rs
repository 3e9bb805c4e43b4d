//! [Unions](Shape::union): how they are made from objects, and how their parts are read.

use layout::adaptive::tagged;
use layout::hub::flags;
use layout::{ClassId, header};
use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{Access, Node, Op, Shape, Stamp};

impl Emitter<'_> {
    pub fn is_taggable(&self, class: ClassId) -> bool {
        self.cx.env.class(class).has(flags::TAGGABLE)
    }

    /// The slots of a union for a taggable object that is cast to not null. A word beyond the end of a box holds
    /// whatever comes next in the heap.
    pub fn union_slots(&mut self, object: Node) -> [Node; 4] {
        let [first, second, third] = tagged::WORDS.map(|offset| self.load_fixed(Access::I64, object, offset));
        [self.hub_of(object), first, second, third]
    }

    /// The class id of a union. It stays behind the test for null, as that of null leads to no hub.
    pub(super) fn fold_tag(&mut self, object: Node) -> Option<Node> {
        let value = self.graph.uncast(object);
        let Op::Value(shape) = self.graph.op(value) else { return None };
        let tag = self.graph.resolve(self.graph.input(value, 0));
        self.graph.shapes[shape].is_union().then(|| self.cast_here(tag, Stamp::Any))
    }

    /// A field of a union, or a union's word of another value.
    pub(super) fn fold_across_words(
        &mut self,
        value: Node,
        shape: &Shape,
        offset: u32,
        access: Access,
    ) -> Option<Node> {
        let inputs: SmallVec<[Node; 8]> = self.graph.inputs(value).iter().map(|&it| self.graph.resolve(it)).collect();
        let is_number = access != Access::Reference && !access.kind().has_lanes();
        if !is_number || !(header::SIZE..tagged::SIZE).contains(&offset) {
            return None;
        }
        if shape.is_union() {
            return Some(self.extract(inputs[offset as usize / 8], offset % 8, access));
        }
        let parts: SmallVec<[_; 8]> = shape.slots.iter().copied().zip(inputs).collect();
        let is_word = access == Access::I64 && offset.is_multiple_of(8) && self.is_taggable(shape.class);
        is_word.then(|| self.pack(&parts, offset, access.kind()))
    }
}
