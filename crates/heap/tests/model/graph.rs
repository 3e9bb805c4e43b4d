//! Changes a heap and a model of it at random, and compares them after every collection.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use heap::{Config, CycleStep, Goal, Heap};
use layout::Strength;

use crate::mutator::{Class, Mutator, id_of, read, write};

const ROOTS: usize = 64;
/// The last roots hold the pinned objects.
const PINS: usize = 4;

struct Node {
    class: Class,
    length: usize,
    slots: Vec<usize>,
    children: Vec<usize>,
    fixed_at: Option<usize>,
}

pub struct Graph {
    vm: Mutator,
    nodes: HashMap<usize, Node>,
    roots: [usize; ROOTS],
    weak_roots: [usize; ROOTS],
    last_id: usize,
    seed: u64,
    pub collections: [usize; 2],
    pub cleared: usize,
    /// How many pauses have finished marking for a cycle, and how many have evacuated.
    pub cycle_steps: [usize; 2],
    /// Any other collection would cut a cycle short.
    pub asks_only_for_young: bool,
}

impl Graph {
    pub fn new(config: Config, seed: u64) -> Self {
        let (vm, nodes) = (Mutator::new(config, ROOTS), HashMap::new());
        Self {
            vm,
            nodes,
            roots: [0; _],
            weak_roots: [0; _],
            last_id: 0,
            seed,
            collections: [0; 2],
            cleared: 0,
            cycle_steps: [0; 2],
            asks_only_for_young: false,
        }
    }

    pub fn heap(&self) -> std::sync::Arc<Heap> {
        self.vm.heap.clone()
    }

    fn random(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    pub fn step(&mut self) {
        let root = self.random(ROOTS - PINS);
        match self.random(10_000) {
            0..2 => {
                // A cycle goes by the rule that held when it began.
                self.vm.clears_soft = self.random(2) == 0 || self.vm.clears_soft && self.vm.heap.is_in_cycle();
                let goals = [Goal::Young, Goal::Full, Goal::Young, Goal::Gather { from: 0 }, Goal::Compact];
                let next = if self.asks_only_for_young { 0 } else { self.collections.iter().sum::<usize>() };
                self.collect(goals[next % goals.len()]);
            }
            2..10 => self.move_pin(root),
            10..100 => {
                self.weak_roots[root] = self.roots[root];
                self.vm.weak_roots[root].store(self.vm.root(root), Relaxed);
            }
            100..1000 => {
                let (id, object) = self.wander();
                self.set_root(root, id, object);
            }
            1000..2000 => {
                let (child, parent) = (self.wander(), self.wander());
                self.link(parent, child);
            }
            choice => {
                let node = self.allocate();
                for _ in 0..3 {
                    let child = self.wander();
                    self.link(node, child);
                }
                let parent = self.wander();
                self.link(parent, node);
                if choice < 3000 {
                    self.set_root(root, node.0, node.1);
                }
            }
        }
    }

    fn set_root(&mut self, root: usize, id: usize, object: usize) {
        self.roots[root] = id;
        self.vm.set_root(root, object);
    }

    fn move_pin(&mut self, from: usize) {
        let root = ROOTS - 1 - self.random(PINS);
        self.vm.heap.unpin(self.vm.root(root));
        self.set_root(root, self.roots[from], self.vm.root(from));
        if self.roots[root] != 0 {
            // SAFETY: a root holds a current address.
            unsafe { self.vm.heap.pin(self.vm.root(root)) };
        }
    }

    /// Follows a few references from a root.
    fn wander(&mut self) -> (usize, usize) {
        let root = self.random(ROOTS);
        let (mut id, mut object) = (self.roots[root], self.vm.root(root));
        for _ in 0..self.random(6) {
            let choice = self.random(1 << 30);
            let Some(node) = self.nodes.get(&id).filter(|node| !node.slots.is_empty()) else { break };
            let index = choice % node.slots.len();
            if node.children[index] != 0 {
                (id, object) = (node.children[index], self.vm.load(object + node.slots[index]));
            }
        }
        (id, object)
    }

    fn link(&mut self, parent: (usize, usize), child: (usize, usize)) {
        let choice = self.random(1 << 30);
        if let Some(node) = self.nodes.get_mut(&parent.0).filter(|node| !node.slots.is_empty()) {
            let index = choice % node.slots.len();
            node.children[index] = child.0;
            self.vm.store(parent.1 + node.slots[index], child.1);
        }
    }

    fn allocate(&mut self) -> (usize, usize) {
        use Class::*;
        let classes =
            [Leaf, Pair, Pair, Pair, Pair, Aligned, Aligned, Bytes, Objects, Objects, Flat, Weak, Soft, Phantom];
        let class = if self.random(200) == 0 { Mirror } else { classes[self.random(classes.len())] };
        let length = match self.random(4000) {
            0 => self.random(50_000),
            1..40 => self.random(3000),
            _ => self.random(30),
        };
        self.last_id += 1;
        let id = self.last_id;
        let mut retry = false;
        let object = loop {
            match self.vm.allocate(class, length, id, retry) {
                Ok(object) => break object,
                Err(goal) => self.collect(goal),
            }
            retry = true;
        };
        if class == Bytes {
            (0..length).for_each(|index| write(object + 16 + index, (id + index) as u8));
        }
        let slots = self.vm.slots(class, length);
        let fixed_at = (class == Mirror).then_some(object);
        self.nodes.insert(id, Node { class, length, children: vec![0; slots.len()], slots, fixed_at });
        (id, object)
    }

    fn is_weak(&self, node: &Node, index: usize) -> bool {
        index == 0 && node.class.strength().is_some_and(|strength| strength != Strength::Soft || self.vm.clears_soft)
    }

    fn strongly_reachable(&self) -> HashSet<usize> {
        let (mut reached, mut stack) = (HashSet::new(), self.roots.to_vec());
        while let Some(id) = stack.pop() {
            if id != 0 && reached.insert(id) {
                let node = &self.nodes[&id];
                stack.extend((0..node.slots.len()).filter(|&at| !self.is_weak(node, at)).map(|at| node.children[at]));
            }
        }
        reached
    }

    fn collect(&mut self, goal: Goal) {
        let strong = self.strongly_reachable();
        let pinned: Vec<usize> = (ROOTS - PINS..ROOTS).map(|root| self.vm.root(root)).collect();
        let report = self.vm.collect(goal);
        let full = report.was_full;
        self.cycle_steps[0] += usize::from(report.step == Some(CycleStep::FinishedMarking));
        self.cycle_steps[1] += usize::from(report.step == Some(CycleStep::Evacuated));
        self.collections[full as usize] += 1;
        assert!(pinned.into_iter().eq((ROOTS - PINS..ROOTS).map(|root| self.vm.root(root))));

        for reference in std::mem::take(&mut *self.vm.enqueued.lock().unwrap()) {
            // A young collection takes old references for alive, though the model may have dropped them.
            if let Some(node) = self.nodes.get_mut(&reference) {
                let referent = std::mem::take(&mut node.children[0]);
                assert!(referent != 0, "enqueued twice");
                assert!(!strong.contains(&referent), "cleared a reference to a reachable object");
                self.cleared += 1;
            }
        }
        let mut stack: Vec<_> = (0..ROOTS).map(|root| (self.roots[root], self.vm.root(root))).collect();
        for (id, root) in self.weak_roots.iter_mut().zip(&self.vm.weak_roots) {
            match root.load(Relaxed) {
                0 => assert!(!strong.contains(&std::mem::take(id))),
                object => stack.push((*id, object)),
            }
        }
        let addresses = self.compare(stack);
        assert!(!full || addresses.len() == strong.len(), "a full collection kept something that is weakly reachable");
        self.nodes.retain(|id, _| addresses.contains_key(id));
    }

    fn compare(&self, mut stack: Vec<(usize, usize)>) -> HashMap<usize, usize> {
        let mut addresses = HashMap::new();
        while let Some((id, object)) = stack.pop() {
            assert_eq!(id, if object == 0 { 0 } else { id_of(object) });
            let Some(node) = self.nodes.get(&id) else { continue };
            if let Some(known) = addresses.insert(id, object) {
                assert_eq!(known, object, "an object was copied twice");
                continue;
            }
            assert!(node.fixed_at.is_none_or(|address| address == object));
            match node.class {
                Class::Aligned | Class::Flat => assert_eq!(object % 16, 0),
                Class::Bytes => assert!((0..node.length).all(|at| read::<u8>(object + 16 + at) == (id + at) as u8)),
                _ => {}
            }
            let children =
                node.children.iter().zip(&node.slots).map(|(&child, slot)| (child, self.vm.load(object + slot)));
            stack.extend(children.filter(|&child| child != (0, 0)));
        }
        addresses
    }
}
