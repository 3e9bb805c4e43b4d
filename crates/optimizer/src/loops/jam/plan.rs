//! Decides whether an inner loop can be run for several trips of its outer loop at once, and whether that pays.

use crate::edit::copier::Values;
use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::edit::speculable::is_guarded_by_casts;
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::loops::body::{Body, test_before};
use crate::loops::inductions::Inductions;

/// The CPU overlaps a loop that waits for fewer cycles with the next by itself.
const LEAST_CYCLES: f32 = 56.0;
/// Loops that end apart must also repay one more mispredicted exit.
const LEAST_CYCLES_APART: f32 = 200.0;
/// A branch before the inner loop is taken for granted if it is this likely.
const CERTAIN: f32 = 0.98;
/// Cycles from the operands of a floating-point operation to its result, and those that a division keeps its unit busy.
const LATENCY: f32 = 4.0;
const DIVISION_CYCLES: f32 = 5.0;
/// The registers that the sums of all trips may take.
const MOST_SUMS: usize = 10;
const MOST_INTEGER_SUMS: usize = 4;

/// What the outer loop does on its way to the inner one.
#[derive(Clone, Copy)]
pub enum Step {
    Node(Node),
    Branch(Test),
}

#[derive(Clone, Copy)]
pub enum Ending {
    /// All trips leave the inner loop at once, and the later ones keep its results.
    Together {
        exit: Block,
        /// Its limit, if that is the length of an array that differs between trips.
        own_limit: Option<Node>,
    },
    /// They go together until one would leave. Then each finishes alone, from where it has got to.
    Apart,
}

pub struct Plan<'c> {
    pub inner: Body<'c>,
    pub outer: Body<'c>,
    pub inductions: Inductions,
    /// Holds if the outer loop makes another trip.
    pub goes_on: Test,
    /// Those that a later trip needs, in order.
    pub approach: Vec<Step>,
    pub ending: Ending,
    /// What differs between trips of the outer loop. It lists no casts.
    varying: EntitySet<Node>,
    /// For a load, the objects into which the outer loop stores what it might read.
    pub rivals: HashMap<Node, SmallVec<[Node; 2]>>,
    /// How many trips run at once.
    pub factor: usize,
}

impl<'c> Plan<'c> {
    /// `inner` must be closed, and innermost or a nest of sums. `is_eager` is for tests, whose loops are short.
    pub fn of(e: &Emitter, inner: Body<'c>, is_eager: bool) -> Option<Self> {
        let (graph, cfg) = (&*e.graph, inner.cfg);
        let outer = cfg.loops[inner.id].parent.map(|id| Body { cfg, id, header: cfg.loops[id].header })?;
        let is_busy = inner.is_warm() && outer.share(inner.preheader(graph)) > 0.5;
        let has_sums = graph[inner.header].phis.len() > 1;
        if !(is_busy || is_eager) || !has_sums {
            return None;
        }
        let goes_on = outer.closing_test(graph)?.test;
        let mut plan = Self {
            inductions: Inductions::of(graph, &outer),
            approach: approach(graph, &outer, &inner)?,
            inner,
            outer,
            goes_on,
            ending: Ending::Apart,
            varying: EntitySet::new(),
            rivals: HashMap::new(),
            factor: 1,
        };
        plan.find_varying(graph);
        plan.ending = plan.common_ending(graph).or(inner.is_straight(graph).then_some(Ending::Apart))?;
        plan.factor = plan.best_factor(graph, is_eager)?;
        plan.keep_needed(e)?;
        let is_number = |&value: &Node| !matches!(graph.kind(value), Kind::Ref | Kind::Void);
        let is_foreseeable = plan.is_of_inductions(graph, goes_on.1) && plan.is_of_inductions(graph, goes_on.2);
        (is_foreseeable && plan.results(graph).iter().all(is_number)).then_some(plan)
    }

    /// What a later trip keeps.
    pub fn results(&self, graph: &Graph) -> Values {
        match self.ending {
            Ending::Together { exit, .. } => graph.jump_values(exit),
            Ending::Apart => Values::from_slice(&graph[self.inner.header].phis),
        }
    }

    pub fn varies(&self, graph: &Graph, node: Node) -> bool {
        self.varying.contains(graph.uncast(node))
    }

    fn inner_nodes<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Node> + use<'c, 'g> {
        nodes_and_phis(graph, self.inner)
    }

    fn approach_nodes(&self) -> impl Iterator<Item = Node> {
        self.approach.iter().filter_map(|step| if let Step::Node(node) = step { Some(*node) } else { None })
    }

    fn find_varying(&mut self, graph: &Graph) {
        self.varying.extend(graph[self.outer.header].phis.iter().copied());
        let nodes: Vec<Node> = self.approach_nodes().chain(self.inner_nodes(graph)).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &node in nodes.iter().filter(|&&node| graph.op(node) != Op::Cast) {
                if graph.inputs(node).iter().any(|&input| self.varies(graph, input)) {
                    has_grown |= self.varying.insert(node);
                }
            }
        }
    }

    /// As many trips as the CPU has time for while it waits for the longest chain. `None` if it hardly waits.
    fn best_factor(&self, graph: &Graph, is_eager: bool) -> Option<usize> {
        let within = Body::all(self.inner.cfg).filter(|body| self.inner.contains(body.header));
        let core = within.max_by(|a, b| a.frequency().total_cmp(&b.frequency()))?;
        let trips = self.inner.trips() * self.inner.share(core.header);
        let own: Vec<Node> = nodes_and_phis(graph, core).filter(|&node| self.varying.contains(node)).collect();
        let sums: Vec<Node> = graph[core.header].phis.iter().copied().filter(|phi| own.contains(phi)).collect();
        let wait = sums.iter().map(|&sum| chain_cycles(graph, &core, sum)).fold(0.0, f32::max);
        let arithmetic: f32 = own.iter().filter_map(|&node| busy_cycles(graph, node)).sum();
        let loads = own.iter().filter(|&&node| matches!(graph.op(node), Op::Load(_))).count();
        let integers = sums.iter().filter(|&&sum| graph.kind(sum).is_integer()).count();
        let work = arithmetic.max(loads as f32 / 2.0).max(own.len() as f32 / 5.0);
        let fits = |&factor: &usize| {
            let is_used = is_eager || self.outer.trips() >= 2.0 * factor as f32;
            let has_registers = factor * sums.len() <= MOST_SUMS && factor * integers <= MOST_INTEGER_SUMS;
            is_used && has_registers && factor as f32 * work <= wait * (0.75 + factor as f32 / 4.0)
        };
        let (factors, least_cycles): (&[usize], _) = match self.ending {
            Ending::Together { .. } => (&[4, 2], LEAST_CYCLES),
            // Vector code is optimized after a few hundred operations, which say little about where data ends a loop.
            Ending::Apart if sums.iter().any(|&sum| graph.kind(sum).has_lanes()) => (&[2], 0.0),
            Ending::Apart => (&[2], LEAST_CYCLES_APART),
        };
        let is_long = wait > 0.0 && (is_eager || wait * trips >= least_cycles);
        factors.iter().copied().find(fits).filter(|_| is_long)
    }

    /// `None` unless the inner loop is as long in each trip. The rows of a matrix are expected to be.
    fn common_ending(&self, graph: &Graph) -> Option<Ending> {
        let exit = self.inner.closing_test(graph).filter(|_| self.inner.exits(graph).len() == 1)?;
        let Test(_, counter, limit) = self.inner.moving_side_first(graph, exit.test);
        let own_limit = Some(limit).filter(|&limit| self.varies(graph, limit));
        let mut source = graph.uncast(limit);
        while matches!(graph.op(source), Op::Binary(_)) && !self.varies(graph, graph.input(source, 1)) {
            source = graph.uncast(graph.input(source, 0));
        }
        let is_length = graph.op(source) == Op::Length && self.inner.is_invariant(graph, limit);
        let mut others = self.inner.blocks().iter().filter(|&&block| !graph[block].succs.contains(&exit.leave));
        let goes_alike = others.all(|&block| graph.inputs(graph[block].end).iter().all(|&it| !self.varies(graph, it)));
        let is_alike = goes_alike && !self.varies(graph, counter) && (own_limit.is_none() || is_length);
        is_alike.then_some(Ending::Together { exit: exit.leave, own_limit })
    }

    /// Drops the steps that the inner loop does not need. `None` if one of the others cannot be taken ahead of time.
    ///
    /// It needs all checks on its way, since any of them may have made one of its own needless.
    fn keep_needed(&mut self, e: &Emitter) -> Option<()> {
        let graph = &*e.graph;
        let stores: Vec<Node> = self.outer.nodes(graph).filter(|&it| graph.writes(it) != Alias::IMMUTABLE).collect();
        let (mut known, mut needed) = (EntitySet::<Node>::new(), EntitySet::<Node>::new());
        known.extend(self.approach_nodes().chain(self.inner_nodes(graph)));
        let is_check = |&node: &Node| matches!(graph.op(node), Op::Guard(..));
        let mut pending: Vec<Node> = self.approach_nodes().filter(is_check).chain(self.inner_nodes(graph)).collect();
        pending.extend(self.results(graph));
        pending.extend(self.inner.blocks().iter().flat_map(|&block| graph.inputs(graph[block].end)));
        for step in &self.approach {
            if let Step::Branch(Test(_, x, y)) = *step {
                pending.extend([x, y]);
            }
        }
        while let Some(node) = pending.pop() {
            if self.outer.is_invariant(graph, node) || self.inductions.get(node).is_some() || !needed.insert(node) {
                continue;
            }
            match graph.op(node) {
                _ if !known.contains(node) => return None,
                Op::Load(mem) if mem.is_plain() && is_guarded_by_casts(graph, node, mem) => {
                    self.rivals.insert(node, self.rivals_of(e, node, mem, &stores)?);
                }
                Op::Phi | Op::Guard(..) | Op::Anchor | Op::Checkpoint | Op::Poll => {}
                _ => (graph.is_pure(node) || matches!(graph.op(node), Op::Binary(_))).then_some(())?,
            }
            pending.extend(graph.inputs(node));
        }
        self.approach.retain(|step| !matches!(step, Step::Node(node) if !needed.contains(*node)));
        Some(())
    }

    fn rivals_of(&self, e: &Emitter, load: Node, mem: Mem, stores: &[Node]) -> Option<SmallVec<[Node; 2]>> {
        let graph = &*e.graph;
        let (base, mut rivals) = (graph.uncast(graph.input(load, 0)), SmallVec::new());
        for &store in stores.iter().filter(|&&store| mem.alias.is_changed_by(graph.writes(store))) {
            graph.op(store).mem().filter(|stored| stored.is_plain() && stored.alias == mem.alias)?;
            let target = graph.uncast(graph.input(store, 0));
            if target == base && self.is_own_element(graph, load, store) {
                continue;
            }
            let is_known = self.outer.is_invariant(graph, target) && target != base;
            (is_known && graph.kind(target) == Kind::Ref && graph.kind(base) == Kind::Ref).then_some(())?;
            if !e.are_distinct(base, target) && !rivals.contains(&target) {
                rivals.push(target);
            }
        }
        Some(rivals)
    }

    /// Whether each trip reads just the element that it writes after the inner loop, which no other trip writes.
    fn is_own_element(&self, graph: &Graph, load: Node, store: Node) -> bool {
        let index = graph.uncast(graph.input(load, 1));
        let moves = self.inductions.get(index).and_then(|motion| motion.constant_step()).is_some_and(|step| step != 0);
        let is_later = self.outer.cfg.dominators.dominates(self.inner.header, graph.block_of(store));
        let is_same = graph.op(load).mem() == graph.op(store).mem() && graph.uncast(graph.input(store, 1)) == index;
        moves && is_later && is_same
    }

    /// Whether the value is a sum or a difference of the outer loop's inductions and invariants.
    fn is_of_inductions(&self, graph: &Graph, value: Node) -> bool {
        let value = graph.uncast(value);
        let is_term =
            |&it: &Node| self.outer.is_invariant(graph, it) || self.inductions.get(graph.uncast(it)).is_some();
        let is_sum = matches!(graph.op(value), Op::Binary(BinaryOp::Add | BinaryOp::Sub));
        is_term(&value) || is_sum && graph.inputs(value).iter().all(is_term)
    }
}

/// Whether the loop holds others and only computes floating-point sums, as that over a filter's rows does.
pub fn is_nest_of_sums(graph: &Graph, body: &Body) -> bool {
    !body.is_innermost()
        && body.cfg.loops[body.id].parent.is_some()
        && graph[body.header].phis.iter().any(|&phi| graph.kind(phi).is_floating())
        && !body.nodes(graph).any(|node| graph.has_side_effect(node))
}

fn nodes_and_phis<'c, 'g>(graph: &'g Graph, body: Body<'c>) -> impl Iterator<Item = Node> + use<'c, 'g> {
    body.blocks().iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied()
}

/// The time that it takes to get from a phi to its next value. Zero if the vectorizer may well reorder that work.
fn chain_cycles(graph: &Graph, body: &Body, phi: Node) -> f32 {
    // With each time, whether the steps so far are all of sums and products of integers.
    let mut chains = HashMap::<Node, (f32, bool)>::from([(phi, (0.0, true))]);
    for node in body.nodes(graph) {
        let inputs = graph.inputs(node).iter().filter_map(|input| chains.get(input).copied());
        let Some((ready, is_polynomial)) = inputs.reduce(|a, b| (a.0.max(b.0), a.1 && b.1)) else { continue };
        let is_arithmetic =
            matches!(graph.op(node), Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl));
        let stays_polynomial = is_polynomial && is_arithmetic && graph.kind(node).is_integer();
        chains.insert(node, (ready + latency(graph, node), stays_polynomial));
    }
    let chain =
        chains.get(&graph.input(phi, 1)).filter(|&&(cycles, is_polynomial)| !is_polynomial && cycles >= LATENCY);
    chain.map_or(0.0, |chain| chain.0)
}

fn latency(graph: &Graph, node: Node) -> f32 {
    match (busy_cycles(graph, node), graph.op(node)) {
        (Some(busy), _) => LATENCY.max(3.0 * busy),
        (_, Op::Load(_)) => LATENCY,
        (_, Op::Binary(BinaryOp::Mul)) => 3.0,
        (_, Op::Select(_)) => 2.0,
        (_, Op::Cast) => 0.0,
        _ => 1.0,
    }
}

/// For how long a floating-point operation or a division keeps the CPU from starting others.
fn busy_cycles(graph: &Graph, node: Node) -> Option<f32> {
    let is_scalar = matches!(graph.kind(node), Kind::Float | Kind::Double);
    let is_division = match graph.op(node) {
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) | Op::Fma if is_scalar => false,
        Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt) if is_scalar => true,
        Op::Binary(op) if op.is_division() => true,
        Op::Vector(VectorOp::Lanewise(op, lane)) if lane.is_floating() => matches!(op, LaneOp::Div | LaneOp::Sqrt),
        _ => return None,
    };
    Some(if is_division { DIVISION_CYCLES } else { 0.5 })
}

/// All that is sure to have run between the outer loop's header and the inner loop's. `None` if later trips may well
/// go another way.
fn approach(graph: &Graph, outer: &Body, inner: &Body) -> Option<Vec<Step>> {
    let mut blocks = vec![inner.preheader(graph)];
    while let Some(&block) = blocks.last().filter(|&&block| block != outer.header) {
        blocks.push(outer.cfg.dominators.parent(block));
    }
    let mut steps = Vec::new();
    for &block in blocks.iter().rev() {
        (outer.cfg.loop_of(block) == Some(outer.id)).then_some(())?;
        if let [pred] = graph[block].preds[..]
            && graph[pred].succs.len() > 1
        {
            let test = test_before(graph, block)?;
            if !outer.is_fixed(graph, test) {
                (graph[block].probability >= CERTAIN && outer.exit_test(graph, pred).is_none()).then_some(())?;
                steps.push(Step::Branch(test));
            }
        }
        steps.extend(graph[block].nodes.iter().map(|&node| Step::Node(node)));
    }
    Some(steps)
}
