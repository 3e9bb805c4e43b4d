//! The part of instruction selection that every CPU shares: blocks, phis, operands, constants and frame states.
//!
//! `Machine::select` handles one node. It names an instruction's operands with the methods here, and ends the
//! instruction with the closure that emits it:
//!
//! ```text
//! let (src, dst) = (self.input(x), self.result(node));
//! self.pure(move |e| e.asm.popcnt(size, e.gpr(dst), e.gpr(src)));
//! ```
//!
//! Every node is selected where it stands. A user may fold a node into its own instruction; if no other use is left,
//! the allocator drops the node's instruction.

use bumpalo::Bump;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use optimizer::interface::ObjectLocation;
use optimizer::ir::{self, BinaryOp, CallTarget, Graph, Kind, Node, Op, Scheduled, UnaryOp};
use smallvec::SmallVec;

use super::Context;
use super::emitter::{Emit, Emitter, Instructions};
use super::mir::*;
use super::selection::{Handler, Opd, Selection, SiteInfo};

/// What selection needs from a CPU: its registers, and the instructions for a node.
pub trait Machine: Instructions {
    /// C's argument registers. Java uses the first `abi::INT_ARGUMENT_COUNT`.
    const INT_ARGUMENTS: &[Reg];
    /// Also the floating-point result. The other arguments follow it.
    const FIRST_FLOAT_ARGUMENT: Reg;
    /// Also the exception at a handler.
    const RESULT: Reg;
    /// The callee's method cell.
    const CELL: Reg;
    /// What a Java method and a C function destroy.
    const JAVA_CLOBBERS: RegSet;
    const C_CLOBBERS: RegSet;

    fn register_file(features: &Self::Features) -> RegisterFile;

    /// Selects a node that computes, accesses memory, allocates, locks or compares.
    fn select(selector: &mut Selector<Self>, node: Node);
}

pub struct Selector<'a, C: Machine> {
    pub graph: &'a Graph,
    pub out: Selection<'a, C>,
    /// For each instruction.
    code: Vec<Emit<'a, C>>,
    /// The current block, and the nodes of it that follow the current one, without its end.
    pub block: ir::Block,
    pub following: &'a [Node],
    /// Whether the method calls any other that could use up the stack.
    pub makes_calls: bool,
    /// A null check that was left to a later access: that access, and the guard.
    pub implicit_check: Option<(Node, Node)>,
    /// Grows at each new block and wherever memory may change or objects move.
    epoch: u32,
    epochs: Vec<u32>,
    /// The last `Decode` that was selected.
    pub last_decoded: Node,
    /// Nodes that are still to come, but whose results an earlier instruction has defined along with its own.
    pub selected_early: SmallVec<[Node; 4]>,
    states: Vec<PackedOption<State>>,
    first_operand: usize,
    clobbers: RegSet,
    site: Option<Site>,
    position: ir::Position,
}

impl<'a, C: Machine> Selector<'a, C> {
    pub fn new(scheduled: &'a Scheduled, context: &'a Context<'a, C>, arena: &'a Bump) -> Self {
        let graph = &scheduled.graph;
        let nodes: usize = scheduled.cfg.order.iter().map(|&block| graph[block].nodes.len() + 1).sum();
        let function = Function {
            vregs: PrimaryMap::with_capacity(nodes + nodes / 2),
            blocks: PrimaryMap::with_capacity(scheduled.cfg.order.len()),
            insts: Vec::with_capacity(nodes + 8),
            operands: Vec::with_capacity(nodes * 3),
            ..Function::default()
        };
        let is_call = |&node: &Node| matches!(graph.op(node), Op::Call(call) if !matches!(graph.calls[call].target, CallTarget::Leaf(_)));
        let out = Selection {
            scheduled,
            context,
            arena,
            function,
            sites: PrimaryMap::new(),
            positions: Vec::with_capacity(nodes + 8),
            vregs: vec![None.into(); graph.node_count()],
            zero_extended: Default::default(),
            displacements: Default::default(),
            outgoing_slots: 0,
            needs_frame: false,
            vector_bytes: 0,
        };
        Selector {
            graph,
            out,
            code: Vec::with_capacity(nodes + 8),
            block: ir::Block::ENTRY,
            following: &[],
            makes_calls: scheduled.cfg.order.iter().any(|&block| graph[block].nodes.iter().any(is_call)),
            implicit_check: None,
            epoch: 0,
            last_decoded: Node::NONE,
            selected_early: SmallVec::new(),
            epochs: vec![0; graph.node_count()],
            states: vec![None.into(); graph.states.len()],
            first_operand: 0,
            clobbers: 0,
            site: None,
            position: ir::Position::UNKNOWN,
        }
    }

    /// Also returns the closure that emits each instruction.
    pub fn run(mut self) -> (Selection<'a, C>, Vec<Emit<'a, C>>) {
        let (graph, cfg) = (self.graph, &self.out.scheduled.cfg);
        // The optimizer numbers inner loops first.
        let renumber = |id: ir::Loop| Loop::new(cfg.loops.len() - 1 - id.index());
        for data in cfg.loops.values().rev() {
            let header = self.target(data.header);
            self.out.function.loops.push(LoopData { header, parent: data.parent.map(renumber) });
        }
        for &block in &cfg.order {
            let data = &graph[block];
            let first_inst = self.out.function.insts.len();
            self.block = block;
            self.epoch += 1;
            if block == ir::Block::ENTRY {
                self.select_parameters();
            }
            for (index, &node) in data.nodes.iter().enumerate() {
                self.following = &data.nodes[index + 1..];
                self.epochs[node.index()] = self.epoch;
                self.select(node);
                self.epoch += u32::from(self.disturbs_memory(node));
            }
            self.select(data.end);
            debug_assert!(self.implicit_check.is_none());

            let first_edge = self.out.function.edges.len();
            self.out.function.edges.extend(data.succs.iter().map(|&to| Block::from_u32(cfg.position(to))));
            let block_data = BlockData {
                insts: Span::new(first_inst, self.out.function.insts.len()),
                successors: Span::new(first_edge, self.out.function.edges.len()),
                predecessors: Span::default(),
                phis: self.list(data.phis.iter().copied()),
                arguments: self.phi_arguments(block),
                frequency: cfg.frequency(block),
                innermost_loop: cfg.loop_of(block).map(renumber),
            };
            self.out.function.blocks.push(block_data);
        }
        self.out.function.link_predecessors();
        (self.out, self.code)
    }

    fn select(&mut self, node: Node) {
        self.position = self.graph.position(node);
        match self.graph.op(node) {
            Op::Parameter(_) => {}
            Op::Poll => self.select_poll(node),
            Op::Call(call) => self.select_call(node, self.graph.calls[call]),
            Op::KeepAlive => self.select_keep_alive(self.graph.input(node, 0)),
            Op::Exception => self.select_exception(node),
            Op::Jump | Op::Catch => {
                let target = self.successor(0);
                self.effect(move |e| e.continue_with(target));
            }
            Op::Switch(cases) => self.select_switch(node, cases),
            Op::Return => self.select_return(node),
            Op::Unwind => self.select_unwind(node),
            Op::Deoptimize(_) => {
                let site = self.site(node, SiteKind::Exits, Handler::Deoptimize);
                self.effect(move |e| e.deoptimize(site));
            }
            Op::Unreachable => self.effect(C::trap),
            _ => C::select(self, node),
        }
    }

    fn select_keep_alive(&mut self, object: Node) {
        let vreg = self.vreg(object);
        if !self.out.function.is_constant(vreg) {
            self.operand_of(vreg, Role::Use, Constraint::RegisterOrMemory);
            self.effect(|_| {});
        }
    }

    fn disturbs_memory(&self, node: Node) -> bool {
        match self.graph.op(node) {
            Op::Load(mem) => !mem.is_plain(),
            // Even an initializing one: lowering takes every store to the newest object for initializing.
            Op::Store(_) => true,
            Op::StoreLanes(..) | Op::Atomic(..) | Op::Fence(_) | Op::Poll | Op::Lock | Op::Unlock | Op::Call(_) => true,
            Op::New { .. } | Op::NewArray { .. } => true,
            _ => false,
        }
    }

    fn phi_arguments(&mut self, block: ir::Block) -> Span {
        let graph = self.graph;
        let &[successor] = graph[block].succs.as_slice() else { return Span::default() };
        if graph[successor].phis.is_empty() {
            return Span::default();
        }
        let index = graph.pred_index(successor, block);
        let arguments = self.list(graph[successor].phis.iter().map(|&phi| graph.input(phi, index)));
        for &vreg in &self.out.function.lists[arguments.range()] {
            self.out.zero_extended.insert(vreg);
        }
        arguments
    }

    fn list(&mut self, nodes: impl Iterator<Item = Node>) -> Span {
        let start = self.out.function.lists.len();
        for node in nodes {
            let vreg = self.vreg(node);
            self.out.function.lists.push(vreg);
        }
        Span::new(start, self.out.function.lists.len())
    }

    pub fn target(&self, block: ir::Block) -> Block {
        Block::from_u32(self.out.scheduled.cfg.position(block))
    }

    pub fn successor(&self, index: usize) -> Block {
        self.target(self.graph[self.block].succs[index])
    }

    /// Whether the current node is the only user of `node`, which is in this block.
    pub fn owns(&self, node: Node) -> bool {
        self.out.scheduled.use_counts[node] == 1 && self.graph.block_of(node) == self.block
    }

    /// Whether the current node is the only user of `node`, and memory is as it was there.
    pub fn owns_undisturbed(&self, node: Node) -> bool {
        self.epochs[node.index()] == self.epoch && self.out.scheduled.use_counts[node] == 1
    }

    /// Keeps the load `node` in its place.
    pub fn forbid_folding(&mut self, node: Node) {
        self.epochs[node.index()] = 0;
    }

    /// Whether a narrow reference is the same bits as an address.
    pub fn narrow_is_address(&self) -> bool {
        self.out.context.heap.references.address_shift() == 0
    }

    #[inline]
    pub fn vreg(&mut self, node: Node) -> VReg {
        match self.out.vregs[node.index()].expand() {
            Some(vreg) => vreg,
            None => self.first_vreg(node),
        }
    }

    /// Makes `vreg` the result of `node`, which nothing has used yet.
    pub fn alias(&mut self, node: Node, vreg: VReg) {
        debug_assert!(self.out.vregs[node.index()].is_none());
        self.out.vregs[node.index()] = vreg.into();
    }

    fn first_vreg(&mut self, node: Node) -> VReg {
        let rep = self.rep(self.graph.kind(node));
        let vreg = match self.graph.op(node) {
            Op::Unary(UnaryOp::Encode | UnaryOp::Decode) if self.narrow_is_address() => {
                self.vreg(self.graph.input(node, 0))
            }
            Op::Const(bits) => self.out.function.new_constant(rep, Constant::Bits(bits)),
            Op::Lanes(lanes) => self.constant_bytes(&self.graph.lanes[lanes]),
            Op::Object(object) => {
                let constant = match self.out.scheduled.objects[&object] {
                    ObjectLocation::Root(cell) => Constant::Root(cell),
                    ObjectLocation::Fixed(address) => Constant::Bits(address as i64),
                };
                self.out.function.new_constant(rep, constant)
            }
            _ => self.out.function.new_vreg(rep),
        };
        self.out.vregs[node.index()] = vreg.into();
        vreg
    }

    pub fn rep(&mut self, kind: Kind) -> Rep {
        match kind {
            Kind::Narrow if self.narrow_is_address() => Rep::Reference,
            Kind::Int | Kind::Narrow => Rep::Int32,
            Kind::Long => Rep::Int64,
            Kind::Float => Rep::Float32,
            Kind::Double => Rep::Float64,
            Kind::Ref => Rep::Reference,
            Kind::Vector(bytes) => self.vector_rep(bytes.into()),
            Kind::Mask => {
                self.vector_rep(8);
                Rep::Mask
            }
            Kind::Void => unreachable!("a node without a value is used"),
        }
    }

    /// Also notes that vector registers of this width are in use.
    pub fn vector_rep(&mut self, bytes: u32) -> Rep {
        self.out.vector_bytes = self.out.vector_bytes.max(bytes);
        Rep::Vector(bytes as u8)
    }

    /// `x` and `c`, if `node` is `x op c`.
    pub fn with_constant(&self, node: Node, op: BinaryOp) -> Option<(Node, i64)> {
        if self.graph.op(node) != Op::Binary(op) {
            return None;
        }
        Some((self.graph.input(node, 0), self.graph.as_constant(self.graph.input(node, 1))?))
    }

    /// The value of a constant that fits a sign-extended 32-bit immediate.
    pub fn immediate(&self, node: Node) -> Option<i32> {
        let graph = self.graph;
        match (graph.op(node), graph.kind(node)) {
            (Op::Const(bits), Kind::Int | Kind::Narrow) => Some(bits as i32),
            (Op::Const(_) | Op::Object(_), Kind::Long | Kind::Ref) => self.narrowed(self.fixed_bits(node)?),
            (Op::Unary(UnaryOp::Encode), _) => {
                let stored = self.fixed_bits(graph.input(node, 0))? >> self.out.context.heap.references.address_shift();
                self.narrowed((stored as i32).into())
            }
            _ => None,
        }
    }

    /// The bits of a constant, or the address of an object that never moves.
    pub fn fixed_bits(&self, node: Node) -> Option<i64> {
        match self.graph.op(node) {
            Op::Const(bits) => Some(bits),
            Op::Object(object) => match self.out.scheduled.objects[&object] {
                ObjectLocation::Fixed(address) => Some(address as i64),
                ObjectLocation::Root(_) => None,
            },
            _ => None,
        }
    }

    /// The 32-bit form of a number or an address. Whatever has none goes into a register.
    pub fn narrowed(&self, bits: i64) -> Option<i32> {
        let is_refused = self.out.context.stress.wide_constants && bits.count_ones() % 2 == 1;
        bits.try_into().ok().filter(|_| !is_refused)
    }

    /// A constant that no node stands for. Equal ones are shared, so that a loop keeps one copy.
    pub fn constant(&mut self, rep: Rep, constant: Constant) -> VReg {
        const SEARCH_LIMIT: usize = 64;
        let function = &mut self.out.function;
        let mut recent = function.constants.iter().rev().take(SEARCH_LIMIT);
        let same = recent.find(|&&(vreg, other)| other == constant && function.rep(vreg) == rep).map(|entry| entry.0);
        same.unwrap_or_else(|| function.new_constant(rep, constant))
    }

    /// A vector constant.
    pub fn constant_bytes(&mut self, bytes: &[u8]) -> VReg {
        const ENTRY_BYTES: usize = 64;
        let rep = self.vector_rep(bytes.len() as u32);
        if bytes.iter().all(|&byte| byte == 0) {
            return self.constant(rep, Constant::Bits(0));
        }
        let pool = &mut self.out.function.constant_bytes;
        let known = pool.chunks(ENTRY_BYTES).position(|entry| entry.starts_with(bytes));
        let offset = known.map_or(pool.len(), |index| index * ENTRY_BYTES);
        if known.is_none() {
            pool.extend_from_slice(bytes);
            pool.resize(offset + ENTRY_BYTES, 0);
        }
        self.constant(rep, Constant::Bytes(offset as u32))
    }

    #[inline]
    pub fn operand_of(&mut self, vreg: VReg, role: Role, constraint: Constraint) -> Opd {
        self.out.function.operands.push(Operand { vreg, role, constraint });
        Opd(self.out.function.operands.len() as u32 - 1)
    }

    pub fn operand(&mut self, node: Node, role: Role, constraint: Constraint) -> Opd {
        let vreg = self.vreg(node);
        self.operand_of(vreg, role, constraint)
    }

    /// In a register that a result may take.
    pub fn input(&mut self, node: Node) -> Opd {
        self.operand(node, Role::Use, Constraint::Register)
    }

    /// In a register that stays intact to the end of the instruction.
    pub fn late_input(&mut self, node: Node) -> Opd {
        self.operand(node, Role::LateUse, Constraint::Register)
    }

    /// An `Int` that is read as 64 bits.
    pub fn zero_extended_input(&mut self, node: Node, role: Role) -> Opd {
        let vreg = self.vreg(node);
        self.out.zero_extended.insert(vreg);
        self.operand_of(vreg, role, Constraint::Register)
    }

    /// Copied to `reg`, which the instruction may destroy.
    pub fn fixed_input(&mut self, node: Node, reg: Reg) -> Opd {
        self.clobber(bit(reg));
        self.operand(node, Role::Use, Constraint::Fixed(reg))
    }

    pub fn temp(&mut self, rep: Rep) -> Opd {
        let vreg = self.out.function.new_vreg(rep);
        self.operand_of(vreg, Role::Temp, Constraint::Register)
    }

    pub fn result(&mut self, node: Node) -> Opd {
        self.operand(node, Role::Def, Constraint::Register)
    }

    /// A result that is cheapest in the register of an `input`.
    pub fn tied_result(&mut self, node: Node) -> Opd {
        self.operand(node, Role::TiedDef, Constraint::Register)
    }

    pub fn fixed_result(&mut self, node: Node, reg: Reg) -> Opd {
        self.clobber(bit(reg));
        self.operand(node, Role::Def, Constraint::Fixed(reg))
    }

    /// The instruction destroys these registers.
    pub fn clobber(&mut self, registers: RegSet) {
        self.clobbers |= registers;
    }

    /// A site with the state of `node`, which some instruction must `attach`.
    pub fn new_site(&mut self, node: Node, kind: SiteKind, handler: Handler) -> Site {
        let state = self.graph.state(node).expect("a safepoint or guard has a state");
        let trap = match self.graph.op(node) {
            Op::Guard(_, speculation) | Op::Deoptimize(speculation) => Some(speculation),
            _ => None,
        };
        self.out.needs_frame |= kind == SiteKind::Resumes;
        self.out.sites.push(SiteInfo { state, handler, trap });
        let state = self.state(state);
        self.out.function.sites.push(SiteData { kind, state })
    }

    pub fn attach(&mut self, site: Site) {
        debug_assert!(self.site.is_none());
        self.site = Some(site);
    }

    /// Gives the instruction a site with the state of `node`.
    pub fn site(&mut self, node: Node, kind: SiteKind, handler: Handler) -> Site {
        let site = self.new_site(node, kind, handler);
        self.attach(site);
        site
    }

    /// The site of a slow path that passes this many arguments to `Emitter::call_saving`.
    pub fn slow_site(&mut self, node: Node, arguments: u32) -> Site {
        self.out.outgoing_slots = self.out.outgoing_slots.max(arguments);
        self.site(node, SiteKind::Resumes, Handler::Deoptimize)
    }

    fn state(&mut self, state: ir::State) -> State {
        if let Some(known) = self.states[state.index()].expand() {
            return known;
        }
        let graph = self.graph;
        let parent = graph.states[state].caller.map(|caller| self.state(caller));
        let start = self.out.function.lists.len();
        let mut objects = SmallVec::<[Node; 8]>::new();
        let (mut values, mut visited) = (graph.state_values(state), 0);
        loop {
            for &value in values.iter().filter(|&&value| value != Node::NONE) {
                match graph.op(value) {
                    Op::Virtual(_) if !objects.contains(&value) => objects.push(value),
                    op if op.is_floating() => {}
                    _ => {
                        let vreg = self.vreg(value);
                        if !self.out.function.is_constant(vreg) {
                            self.out.function.lists.push(vreg);
                        }
                    }
                }
            }
            let Some(&object) = objects.get(visited) else { break };
            (values, visited) = (graph.inputs(object), visited + 1);
        }
        let values = Span::new(start, self.out.function.lists.len());
        let part = self.out.function.states.push(StateData { parent, values });
        self.states[state.index()] = part.into();
        part
    }

    /// Ends an instruction that is dropped if its results are unused.
    #[inline]
    pub fn pure(&mut self, emit: impl Fn(&mut Emitter<C>) + Copy + 'static) {
        self.finish(InstKind::Pure, emit);
    }

    /// Ends an instruction that must run.
    #[inline]
    pub fn effect(&mut self, emit: impl Fn(&mut Emitter<C>) + Copy + 'static) {
        self.finish(InstKind::Effect, emit);
    }

    #[inline]
    pub fn finish(&mut self, kind: InstKind, emit: impl Fn(&mut Emitter<C>) + Copy + 'static) {
        self.push_inst(kind, self.out.arena.alloc(emit));
    }

    fn push_inst(&mut self, kind: InstKind, emit: Emit<'a, C>) {
        let end = self.out.function.operands.len();
        let operands = Span::new(std::mem::replace(&mut self.first_operand, end), end);
        let (clobbers, site) = (std::mem::take(&mut self.clobbers), self.site.take());
        debug_assert!(kind != InstKind::Pure || site.is_none());
        self.out.function.insts.push(Inst { operands, clobbers, site, kind });
        self.out.positions.push(self.position);
        self.code.push(emit);
    }
}
