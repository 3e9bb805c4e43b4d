//! Describes each call in finished code: its frame state, its references, and where an exception goes.

use cranelift_entity::{EntityRef, PrimaryMap};
use layout::{Primitive, Storage};
use optimizer::interface::{ObjectId, ObjectLocation};
use optimizer::ir::{self, Access, Graph, Node, Op, Resume};

use super::emitter::{Emitted, Instructions};
use super::metadata::*;
use super::mir::{self, Constant, Reg, Rep, SiteKind, VReg};
use super::regalloc::{Allocation, IN_MEMORY, Place};
use super::selection::{Handler, Selection};

/// The last description of one frame of a state, which the next site can often use again.
#[derive(Clone, Copy)]
struct Described {
    frame: FrameRef,
    caller: Option<FrameRef>,
    /// In `Describer::remembered`: the register of each of its values then.
    regs: u32,
}

struct Describer<'a, C: Instructions> {
    graph: &'a Graph,
    selection: &'a Selection<'a, C>,
    allocation: &'a Allocation,
    frame_size: u32,
    writer: MetadataWriter,
    /// The register in which the current site should look for each value.
    regs: PrimaryMap<VReg, Reg>,
    described: PrimaryMap<mir::State, Option<Described>>,
    remembered: Vec<Reg>,
    /// The virtual objects that the current site has met.
    objects: Vec<Node>,
    values: Vec<Value>,
    locks: Vec<Lock>,
}

pub fn describe<C: Instructions>(selection: &Selection<C>, allocation: &Allocation, emitted: &Emitted) -> Metadata {
    let function = &selection.function;
    let mut describer = Describer {
        graph: &selection.scheduled.graph,
        selection,
        allocation,
        frame_size: emitted.frame_size,
        writer: MetadataWriter::default(),
        regs: vec![IN_MEMORY; function.vregs.len()].into(),
        described: vec![None; function.states.len()].into(),
        remembered: Vec::new(),
        objects: Vec::new(),
        values: Vec::new(),
        locks: Vec::new(),
    };
    let (mut references, mut objects) = (Vec::new(), Vec::new());
    for &(label, site) in &emitted.calls {
        let (info, data) = (selection.sites[site], function.sites[site]);
        for held in allocation.held_at(site).iter().filter(|held| !allocation.always_stored(held.vreg)) {
            describer.regs[held.vreg] = held.reg;
        }
        describer.objects.clear();
        let frame = describer.frame(info.state, data.state);
        objects.clear();
        while let Some(&object) = describer.objects.get(objects.len()) {
            objects.push(describer.object(object));
        }

        references.clear();
        if data.kind == SiteKind::Resumes {
            allocation.references_at(function, site, |place| references.push(describer.offset(place)));
        } else {
            let values = function.state_values(data.state).filter(|&vreg| function.rep(vreg) == Rep::Reference);
            references.extend(values.map(|vreg| describer.offset_of(vreg)));
            references.sort_unstable();
            references.dedup();
        }
        let on_exception = match info.handler {
            Handler::Pass => OnException::Pass,
            Handler::Deoptimize => OnException::Deoptimize,
            Handler::Block(pad) => OnException::Land(emitted.code.offset_of(emitted.blocks[pad])),
        };
        let record = SiteRecord { on_exception, trap: info.trap, frame, references: &references, objects: &objects };
        describer.writer.site(emitted.code.offset_of(label), &record);
        allocation.held_at(site).iter().for_each(|held| describer.regs[held.vreg] = IN_MEMORY);
    }
    for &(access, exit) in &emitted.null_checks {
        describer.writer.null_check(emitted.code.offset_of(access), emitted.code.offset_of(exit));
    }
    let starts: Vec<_> = emitted.positions.iter().map(|&(label, it)| (emitted.code.offset_of(label), it)).collect();
    let mut metadata = describer.writer.finish(emitted.frame_size);
    metadata.positions = Positions::new(&starts, &describer.graph.inlinings);
    metadata
}

impl<C: Instructions> Describer<'_, C> {
    fn offset(&self, place: Place) -> i32 {
        match place {
            Place::Reg(reg) => C::saved_offset(reg) - self.frame_size as i32,
            Place::Slot(offset) => offset,
            Place::Outgoing(_) | Place::Constant => unreachable!("no value lives there"),
        }
    }

    fn offset_of(&self, vreg: VReg) -> i32 {
        match self.regs[vreg] {
            IN_MEMORY => self.allocation.slot(vreg),
            reg => self.offset(Place::Reg(reg)),
        }
    }

    fn frame(&mut self, state: ir::State, part: mir::State) -> FrameRef {
        let (graph, function) = (self.graph, &self.selection.function);
        let data = &graph.states[state];
        let caller = data.caller.zip(function.states[part].parent).map(|(state, part)| self.frame(state, part));
        let vregs = &function.lists[function.states[part].values.range()];
        if let Some(last) = self.described[part]
            && last.caller == caller
            && vregs.iter().zip(&self.remembered[last.regs as usize..]).all(|(&vreg, &reg)| self.regs[vreg] == reg)
        {
            return last.frame;
        }

        self.values.clear();
        for &node in graph.state_values(state) {
            let value = self.value(node);
            self.values.push(value);
        }
        let (locals, rest) = self.values.split_at(data.locals.into());
        let (stack, locked) = rest.split_at(data.stack.into());
        self.locks.clear();
        self.locks.extend(locked.iter().map(|&object| Lock { object, elided: matches!(object, Value::Virtual(_)) }));
        let scope = Scope { method: data.method.0, bci: data.bci, in_call: data.resume == Resume::During };
        let frame = self.writer.frame(caller, scope, &self.locks, locals, stack);
        // Virtual objects are numbered afresh at each site.
        if !self.values.iter().any(|value| matches!(value, Value::Virtual(_))) {
            self.described[part] = Some(Described { frame, caller, regs: self.remembered.len() as u32 });
            self.remembered.extend(vregs.iter().map(|&vreg| self.regs[vreg]));
        }
        frame
    }

    #[inline]
    fn value(&mut self, node: Node) -> Value {
        if node == Node::NONE {
            return Value::Dead;
        }
        let function = &self.selection.function;
        let Some(vreg) = self.selection.vregs[node.index()].expand() else { return self.floating(node) };
        match function.rep(vreg) {
            rep if function.is_constant(vreg) => constant(function.constant(vreg), rep == Rep::Reference),
            Rep::Int32 | Rep::Float32 => Value::Slot(self.offset_of(vreg), Kind::Bits32),
            Rep::Int64 | Rep::Float64 | Rep::Mask => Value::Slot(self.offset_of(vreg), Kind::Bits64),
            Rep::Reference => Value::Slot(self.offset_of(vreg), Kind::Reference),
            Rep::Vector(_) => Value::Slot(self.offset_of(vreg), Kind::Vector),
        }
    }

    fn floating(&mut self, node: Node) -> Value {
        match self.graph.op(node) {
            Op::Const(bits) => constant(Constant::Bits(bits), self.graph.kind(node) == ir::Kind::Ref),
            Op::Object(object) => self.object_constant(object),
            Op::Virtual(_) => {
                let index = self.objects.iter().position(|&known| known == node).unwrap_or(self.objects.len());
                if index == self.objects.len() {
                    self.objects.push(node);
                }
                Value::Virtual(index as u32)
            }
            op => unreachable!("{op:?} is in a state but was never selected"),
        }
    }

    fn object_constant(&self, object: ObjectId) -> Value {
        match self.selection.scheduled.objects[&object] {
            ObjectLocation::Root(cell) => Value::Root(cell),
            ObjectLocation::Fixed(address) => Value::Pinned(address),
        }
    }

    fn object(&mut self, node: Node) -> VirtualObject {
        let graph = self.graph;
        let Op::Virtual(shape) = graph.op(node) else { unreachable!("only virtual objects are listed") };
        let shape = &graph.shapes[shape];
        let mut fields = Vec::with_capacity(shape.slots.len());
        for (&(offset, access), &input) in shape.slots.iter().zip(graph.inputs(node)) {
            let field = |offset, lanes, value| Field { offset, storage: storage(access), lanes, value };
            if let Some(bytes) = graph.as_vector_constant(input) {
                let words = bytes.as_chunks().0.iter().map(|&word| Value::Bits(i64::from_le_bytes(word)));
                fields.extend((offset..).step_by(8).zip(words).map(|(offset, word)| field(offset, 1, word)));
            } else {
                let words = (graph.kind(input).vector_bytes() / 8).max(1);
                fields.push(field(offset, words as u8, self.value(input)));
            }
        }
        fields.retain(|field| {
            shape.cache.is_some() || !matches!(field.value, Value::Dead | Value::Null | Value::Bits(0))
        });
        let present = shape.nullable.then(|| self.value(graph.input(node, shape.slots.len())));
        let cache =
            shape.cache.map(|cache| BoxCache { array: self.object_constant(cache.array), low: cache.low.into() });
        VirtualObject { class: shape.class, length: shape.length, present, cache, fields }
    }
}

fn constant(constant: Constant, is_reference: bool) -> Value {
    match constant {
        Constant::Bits(0) if is_reference => Value::Null,
        Constant::Bits(address) if is_reference => Value::Pinned(address as u64),
        Constant::Bits(bits) => Value::Bits(bits),
        Constant::Root(cell) => Value::Root(cell),
        Constant::Bytes(_) => unreachable!("a state names a vector constant"),
    }
}

fn storage(access: Access) -> Storage {
    Storage::Primitive(match access {
        Access::I8 | Access::U8 => Primitive::Byte,
        Access::I16 => Primitive::Short,
        Access::U16 => Primitive::Char,
        Access::I32 | Access::U32 => Primitive::Int,
        Access::I64 | Access::Vector(_) | Access::Mask => Primitive::Long,
        Access::F32 => Primitive::Float,
        Access::F64 => Primitive::Double,
        Access::Reference | Access::Narrow | Access::Address => return Storage::Reference,
    })
}
