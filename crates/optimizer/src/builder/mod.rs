//! Turns bytecode into a graph, inlining calls as it meets them.
//!
//! Each method's blocks are parsed once, in reverse postorder. Nodes go through the [`Emitter`], so constants, exact
//! types and the fields of new objects are known by the time that a call needs them.
//!
//! An instruction makes its checks while its operands are still on the stack, so that a failed guard can run it again.

mod access;
mod adaptive;
mod block_map;
mod bytecodes;
mod caller_profiles;
mod checks;
mod control;
mod dispatch;
mod elements;
mod equality;
mod exceptions;
mod expectation;
mod flat;
mod flat_slots;
mod holding;
mod inlining;
mod invoke;
mod layouts;
mod lending;
mod library;
mod linkers;
mod path;
mod rare_calls;
mod refusals;
mod remainder;
mod sampling;
mod special;
mod species;
mod switches;
mod tagged;
mod tailoring;
mod types;
mod versioned;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use classfile::{Access as Flags, Code};
use hashbrown::HashMap;
use smallvec::SmallVec;

pub use self::access::field_mem;
use self::block_map::BlockMap;
pub use self::flat_slots::FlatSlot;
pub use self::invoke::Invocation;
pub use self::library::{Intrinsic, Library, Signature};
pub use self::path::Path;
use crate::Bailout;
use crate::context::Context;
use crate::emit::Emitter;
use crate::interface::{Environment, MethodInfo};
use crate::ir::*;
use crate::remarks::Place;

/// Why parsing does not go on along the current path.
pub enum Stop {
    /// The path has ended, or has been handed on.
    Ended,
    /// From an intrinsic that has had no side effect: call the method as usual.
    Decline,
    Bailout(Bailout),
}

pub type Step<T = ()> = Result<T, Stop>;

/// Lets the end of a path pass as success.
fn finished(step: Step) -> Step {
    match step {
        Err(Stop::Ended) => Ok(()),
        other => other,
    }
}

/// A method that is being parsed.
struct Scope<'a> {
    method: MethodId,
    /// As in a [`Position`].
    inlining: u16,
    info: MethodInfo<'a>,
    code: &'a Code<'a>,
    map: Rc<BlockMap>,
    /// The first argument, without casts.
    receiver: Node,
    /// The class of the first known lambda among the arguments.
    lambda: Option<layout::ClassId>,
    /// The class of the last argument that is known to be a value.
    value_argument: Option<layout::ClassId>,
    part: u32,
    bci: u32,
    /// How often the method is entered for each entry to the root.
    frequency: f32,
    /// While a callee is parsed: this frame's values and locks, and its state once one is needed.
    suspended: path::Frame,
    suspended_state: Option<State>,
    /// The first state made in this scope has this index or a higher one.
    first_state: usize,
    /// For each part, the paths that wait to enter it.
    waiting: Vec<Vec<Path>>,
    /// The loops that have been opened, by the part of their header.
    loops: SmallVec<[control::OpenLoop; 1]>,
    /// Paths that have left the method, each with its result or its exception.
    returned: Vec<(Path, Node)>,
    thrown: Vec<(Path, Node)>,
}

pub struct Builder<'a> {
    emitter: Emitter<'a>,
    pub env: &'a dyn Environment,
    library: Library,
    path: Path,
    /// Paths that the last instruction left instead of the current one. They are merged as late as possible.
    forks: Vec<Path>,
    /// The root first.
    scopes: Vec<Scope<'a>>,
    maps: HashMap<MethodId, Rc<BlockMap>>,
    /// What was stored into the final fields of new objects, and where.
    final_fields: HashMap<(Node, u32), (Node, Block)>,
    /// The objects that are known to be like those of the example, with their indexes there.
    examples: HashMap<Node, u16>,
    /// The receivers whose classes come from samples under their callers.
    sampled_receivers: hashbrown::HashSet<Node>,
    /// How many calls this code is to sample.
    sampled_calls: i32,
    /// How many calls so far are not inlined, or are so only for some of their receivers.
    open_calls: u32,
    /// The word in which each value lay that has been loaded in one access, with its layout.
    stored_forms: HashMap<Node, (layout::Flat, Node)>,
    /// Escape analysis needs checkpoints only after the first allocation.
    has_allocated: bool,
    /// The object whose outermost constructor the current instruction has called.
    constructed: Option<Node>,
    /// The sizes of the root and of the methods inlined so far.
    bytecodes: u32,
    /// How much of that was parsed in methods that were inlined by choice.
    spent: u32,
    /// How often the busiest loop known so far turns for each entry to the root.
    peak_frequency: f32,
}

impl<'a> Deref for Builder<'a> {
    type Target = Emitter<'a>;

    fn deref(&self) -> &Emitter<'a> {
        &self.emitter
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emitter
    }
}

/// The graph of the requested method, and how many bytes of bytecode went into it.
pub fn build(cx: &Context, library: Library) -> Result<(Graph, u32), Bailout> {
    let mut graph = Graph::default();
    graph.originals = cx.is_explaining().then(HashMap::new);
    let mut builder = Builder {
        emitter: Emitter::new(cx, &mut graph),
        env: cx.env,
        library,
        path: Path::at_entry(),
        forks: Vec::new(),
        scopes: Vec::new(),
        maps: HashMap::new(),
        final_fields: HashMap::new(),
        sampled_receivers: Default::default(),
        sampled_calls: 0,
        open_calls: 0,
        examples: HashMap::new(),
        stored_forms: HashMap::new(),
        has_allocated: false,
        constructed: None,
        bytecodes: 0,
        spent: 0,
        peak_frequency: 1.0,
    };
    if let Err(Stop::Bailout(bailout)) = builder.parse_root() {
        return Err(bailout);
    }
    let bytecodes = builder.bytecodes;
    graph.current_position = Position::UNKNOWN;
    cx.note_origin(&graph, None);
    Ok((graph, bytecodes))
}

impl<'a> Builder<'a> {
    fn scope(&self) -> &Scope<'a> {
        self.scopes.last().expect("a method is being parsed")
    }

    fn scope_mut(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a method is being parsed")
    }

    /// The method and the instruction that are being parsed.
    pub fn place(&self) -> (MethodId, u32) {
        (self.scope().method, self.scope().bci)
    }

    /// The same, and then the calls that have led there.
    pub fn full_place(&self) -> Place {
        self.scopes.iter().rev().map(|scope| (scope.method, scope.bci)).collect()
    }

    fn position(&self) -> Position {
        self.scopes
            .last()
            .map_or(Position::UNKNOWN, |scope| Position { inlining: scope.inlining, bci: scope.bci as u16 })
    }

    /// Lets profilers and `--explain` know where the next nodes come from.
    fn note_origin(&mut self) {
        self.graph.current_position = self.position();
        if self.cx.is_explaining() {
            self.cx.note_origin(self.graph, Some(self.full_place()));
        }
    }

    /// The method that is being parsed, and those that it is inlined into.
    pub fn inlined_methods(&self) -> impl Iterator<Item = MethodId> {
        self.scopes.iter().rev().map(|scope| scope.method)
    }

    /// How often the current path is taken for each entry to the root method.
    pub fn frequency(&self) -> f32 {
        self.path.frequency
    }

    fn push_scope(&mut self, method: MethodId, map: Rc<BlockMap>) {
        let info = self.env.method(method);
        let code = info.code.expect("the method has bytecode");
        self.bytecodes += code.bytecode.len() as u32;
        let (inlining, call) =
            (self.graph.inlinings.len().try_into().unwrap_or(Position::UNKNOWN.inlining), self.position());
        self.graph.inlinings.push(Inlining { method, call });
        self.scopes.push(Scope {
            method,
            inlining,
            info,
            code,
            receiver: Node::NONE,
            lambda: None,
            value_argument: None,
            part: 0,
            bci: map.blocks[map.parts[0].block].start,
            frequency: self.path.frequency,
            suspended: path::Frame::default(),
            suspended_state: None,
            first_state: self.emitter.graph.states.len(),
            waiting: std::iter::repeat_with(Vec::new).take(map.parts.len()).collect(),
            loops: SmallVec::new(),
            returned: Vec::new(),
            thrown: Vec::new(),
            map,
        });
    }

    fn parse_root(&mut self) -> Step {
        let request = self.cx.request;
        let info = self.env.method(request.method);
        let code = info.code.ok_or(Stop::Bailout(Bailout::Unsupported("the method has no bytecode")))?;
        let map = BlockMap::new(code, request.osr.map_or(0, |(bci, _)| bci)).map_err(Stop::Bailout)?;
        self.push_scope(request.method, Rc::new(map));
        self.peak_frequency = self.busiest_loop();
        match request.osr {
            Some((_, locks)) => {
                self.load_running_frame(locks);
                self.follow_example_locals()?;
            }
            None => {
                let mut arguments = self.parameters();
                let values = self.take_parameters(&mut arguments)?;
                self.enter_method(&arguments);
                let state = self.exact_checkpoint();
                values.into_iter().for_each(|value| self.graph.set_state(value, Some(state)));
                let poll = self.effect(Op::Poll, &[]);
                self.graph.set_state(poll, Some(state));
            }
        }
        self.parse_body_for_each_species()
    }

    fn parameters(&mut self) -> SmallVec<[Node; 8]> {
        let Scope { method, info, .. } = *self.scope();
        let receiver = (!info.access.contains(Flags::STATIC))
            .then(|| (Kind::Ref, Stamp::Object(ObjectStamp { non_null: true, ..self.cx.declared(Some(info.holder)) })));
        let (cx, env) = (self.cx, self.env);
        let declared =
            info.descriptor.parameters().enumerate().map(|(index, parameter)| match parameter.kind().into() {
                Kind::Ref => (Kind::Ref, Stamp::Object(cx.declared(env.signature_class(method, Some(index))))),
                kind => (kind, Stamp::Any),
            });
        let all = receiver.into_iter().chain(declared).enumerate();
        all.map(|(index, (kind, stamp))| self.pin(Op::Parameter(index as u16), kind, stamp, &[])).collect()
    }

    /// Makes the new scope's frame, and takes its lock.
    fn enter_method(&mut self, arguments: &[Node]) {
        self.path.frame = path::Frame::default();
        self.scope_mut().lambda = self.lambda_among(arguments);
        self.scope_mut().receiver = arguments.first().map_or(Node::NONE, |&first| self.graph.uncast(first));
        self.scope_mut().value_argument = arguments.iter().rev().find_map(|&argument| self.value_class_of(argument));
        arguments.iter().for_each(|&argument| self.push(argument));
        let Scope { info, code, .. } = *self.scope();
        self.path.frame.values.resize(code.max_locals.into(), Node::NONE);
        if info.access.contains(Flags::SYNCHRONIZED) {
            let object = if info.access.contains(Flags::STATIC) { self.mirror(info.holder) } else { arguments[0] };
            self.lock(object);
        }
    }

    /// Reads the frame of baseline code that this code takes over from.
    fn load_running_frame(&mut self, locks: usize) {
        let buffer = self.pin(Op::Parameter(0), Kind::Long, Stamp::Any, &[]);
        let kinds = self.live_local_kinds();
        for (slot, &kind) in kinds.iter().enumerate() {
            let value = self.load_slot(buffer, slot, kind, Stamp::Any);
            self.path.frame.values.push(value);
        }
        for slot in kinds.len()..kinds.len() + locks {
            let object = self.load_slot(buffer, slot, Kind::Ref, Stamp::NON_NULL);
            self.path.frame.locks.push(object);
        }
    }

    fn load_slot(&mut self, buffer: Node, slot: usize, kind: Kind, stamp: Stamp) -> Node {
        let access = match kind {
            Kind::Int => Access::I32,
            Kind::Long => Access::I64,
            Kind::Float => Access::F32,
            Kind::Double => Access::F64,
            Kind::Ref => Access::Address,
            _ => return Node::NONE,
        };
        self.pin(Op::Load(Mem::new(access, 8 * slot as u32, Alias::NATIVE)), kind, stamp, &[buffer, Node::NO_INDEX])
    }

    /// The kind of each local at the entry; `Void` for a dead one.
    fn live_local_kinds(&self) -> Vec<Kind> {
        let Scope { code, map, .. } = self.scope();
        let kind_of =
            |local| map.liveness.kind_in(&map.blocks, map.parts[0].block, local).map_or(Kind::Void, Kind::from);
        (0..code.max_locals.into()).map(kind_of).collect()
    }
}
