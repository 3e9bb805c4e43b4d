//! Counts what the back end wants to know of a finished graph.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;

use crate::interface::Environment;
use crate::ir::*;

/// See the fields of [`Scheduled`].
pub struct Census {
    pub use_counts: SecondaryMap<Node, u32>,
    pub objects: HashMap<ObjectId, ObjectLocation>,
}

impl Census {
    pub fn of(env: &dyn Environment, graph: &Graph, cfg: &Cfg) -> Self {
        let mut census = Self { use_counts: SecondaryMap::with_capacity(graph.node_count()), objects: HashMap::new() };
        let (mut seen_frames, mut in_states) = (EntitySet::<State>::new(), EntitySet::<Node>::new());
        let mut pending = Vec::new();
        for node in cfg.nodes(graph) {
            for &input in graph.inputs(node) {
                census.count_use(env, graph, input);
            }
            let frames = graph.state(node).into_iter().flat_map(|state| graph.frames(state));
            for frame in frames.take_while(|&frame| seen_frames.insert(frame)) {
                pending.extend_from_slice(graph.state_values(frame));
            }
            while let Some(value) = pending.pop() {
                if !in_states.insert(value) {
                    continue;
                }
                census.count_use(env, graph, value);
                if let Op::Virtual(shape) = graph.op(value) {
                    if let Some(cache) = graph.shapes[shape].cache {
                        census.locate(env, cache.array);
                    }
                    pending.extend_from_slice(graph.inputs(value));
                }
            }
        }
        census
    }

    fn count_use(&mut self, env: &dyn Environment, graph: &Graph, value: Node) {
        self.use_counts[value] += 1;
        if let Some(object) = graph.as_object(value) {
            self.locate(env, object);
        }
    }

    fn locate(&mut self, env: &dyn Environment, object: ObjectId) {
        self.objects.entry(object).or_insert_with(|| env.locate(object));
    }
}
