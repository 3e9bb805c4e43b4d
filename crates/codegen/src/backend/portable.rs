//! Optimized code as bytes, for a run in which the classes, methods and objects that it names lie elsewhere.
//!
//! An address is one more constant to the compiler, so nothing tracks it through the passes. The fields of instructions
//! that hold one are found by their values. That is exact only if no other number in the code has such a value, and
//! nothing has been computed from an address. Where that is not certain, the code is not saved.

use codec::{Reader, Writer};
use hashbrown::{HashMap, HashSet};
use layout::HeapGeometry;
use optimizer::ir::{BinaryOp, CallTarget, Cond, Kind, Node, ObjectLocation, Op, Scheduled};
use std::sync::atomic::AtomicU8;

use super::{CompiledCode, Metadata};

/// No address is smaller, and nothing that the back end works out for itself, such as a size or a slot, is as large.
pub(crate) const LARGE: u32 = 1 << 24;
/// A number this little above the address of a hub or a cell may have been computed from it.
const METADATA_REACH: u64 = 1024;

/// An immediate or a displacement of four or eight bytes.
pub struct Field {
    pub at: u32,
    pub bytes: u32,
}

/// How a field follows from an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The low half, plus an offset.
    Offset(u32),
    /// As a reference in the heap.
    Narrow,
}

impl Form {
    fn of(self, address: u64, heap: &HeapGeometry) -> u64 {
        match self {
            Self::Offset(offset) => address + u64::from(offset),
            Self::Narrow => address >> heap.references.address_shift(),
        }
    }
}

/// The VM's own functions keep their distances from one run of a build to the next.
fn library_base() -> u64 {
    // A small function would not do, since each unit of compilation may have its own copy.
    static ANCHOR: AtomicU8 = AtomicU8::new(0);
    ANCHOR.as_ptr().addr() as u64
}

/// What a graph has of addresses, and of numbers that are none.
#[derive(Default)]
struct Census {
    /// Hubs and cells.
    metadata: Vec<u64>,
    pinned: Vec<u64>,
    functions: HashSet<u64>,
    /// Halves of the other constants, as they may appear in a field.
    plain: HashSet<u32>,
}

impl Census {
    fn of(scheduled: &Scheduled, heap: &HeapGeometry) -> Option<Self> {
        let (graph, mut census) = (&scheduled.graph, Self::default());
        census.metadata.extend(graph.hubs.iter().map(|hub| u64::from(hub.get())));
        let hubs: HashSet<i64> = census.metadata.iter().map(|&hub| hub as i64).collect();
        let is_hub =
            |node: Node| graph.kind(node) == Kind::Long && graph.as_constant(node).is_some_and(|it| hubs.contains(&it));
        graph.large_longs.iter().chain([&heap.card_base]).for_each(|&number| census.add_plain(number));
        for location in scheduled.objects.values() {
            match *location {
                ObjectLocation::Root(cell) => census.metadata.push(cell.into()),
                ObjectLocation::Fixed(address) => census.pinned.push(address),
            }
        }
        for node in scheduled.cfg.nodes(graph) {
            let (op, inputs) = (graph.op(node), graph.inputs(node));
            for (place, &input) in inputs.iter().enumerate() {
                if is_hub(input) {
                    keeps_hub_whole(op, place).then_some(())?;
                } else if let Op::Const(bits) = graph.op(input) {
                    census.add_plain(bits);
                }
            }
            match op {
                Op::New { class, .. } => census.metadata.push(class.get().into()),
                Op::Call(call) => match graph.calls[call].target {
                    CallTarget::Method(method) => census.metadata.push(method.0.into()),
                    // A stub is where it is in any run that takes this code.
                    CallTarget::Leaf(stub) if i32::try_from(stub).is_ok() => {}
                    CallTarget::Leaf(function) => _ = census.functions.insert(function),
                    _ => {}
                },
                Op::Switch(cases) => {
                    let (least, greatest) = graph.range(inputs[0]);
                    let keys = graph.switches[cases].iter().map(|case| i64::from(case.0)).chain([least, greatest]);
                    keys.flat_map(|key| [key - 1, key, key + 1])
                        .flat_map(|key| [key, -key])
                        .for_each(|key| census.add_plain(key));
                }
                _ => {}
            }
        }
        Some(census)
    }

    fn add_plain(&mut self, number: i64) {
        self.plain.extend([number as u32, (number >> 32) as u32].into_iter().filter(|&half| half >= LARGE));
    }

    /// The values of the fields that hold addresses, each with its address.
    fn field_values(mut self, code: &CompiledCode, heap: &HeapGeometry) -> Option<HashMap<u32, (u64, Form)>> {
        let whole = self.metadata.iter().chain(&self.pinned).map(|&address| (address, Form::Offset(0)));
        let narrow = self.pinned.iter().filter(|_| heap.references.address_shift() != 0).map(|&it| (it, Form::Narrow));
        let mut forms: Vec<(u64, Form)> = whole.chain(narrow).collect();
        if code.displacements.has_unlisted {
            return None;
        }
        for &(displacement, base) in &code.displacements.listed {
            match base.map(|base| base as u64).filter(|base| self.metadata.contains(base) || self.pinned.contains(base))
            {
                Some(base) => {
                    forms.push((base, Form::Offset(u32::try_from(i64::from(displacement) - base as i64).ok()?)))
                }
                None if self.pinned.iter().any(|&it| it < 1 << 31) => return None,
                None => self.add_plain(displacement.into()),
            }
        }
        self.metadata.sort_unstable();
        let is_near_metadata = |&number: &u32| {
            let below = &self.metadata[..self.metadata.partition_point(|&address| address <= number.into())];
            below.last().is_some_and(|address| u64::from(number) - address < METADATA_REACH)
        };
        if self.plain.iter().any(is_near_metadata) {
            return None;
        }
        let mut values = HashMap::new();
        for (address, form) in forms {
            let value = form.of(address, heap) as u32;
            let is_distinct =
                !self.plain.contains(&value) && *values.entry(value).or_insert((address, form)) == (address, form);
            (is_distinct && is_unremarkable(value)).then_some(())?;
        }
        Some(values)
    }
}

/// Whether the operation has a hub's address in its code as it is, and would be right for any other.
fn keeps_hub_whole(op: Op, input: usize) -> bool {
    match op {
        Op::Guard(cond, _) | Op::Branch(cond) | Op::Select(cond) if input < 2 => matches!(cond, Cond::Eq | Cond::Ne),
        Op::Load(_) => input == 0,
        Op::Select(_) | Op::Phi | Op::Call(_) | Op::NewArray { .. } | Op::Binary(BinaryOp::Mul) => true,
        _ => false,
    }
}

/// Whether the value is far from small numbers, from the limits of an `int`, and from masks.
fn is_unremarkable(value: u32) -> bool {
    let is_near = |other: u32| value.wrapping_sub(other).min(other.wrapping_sub(value)) < LARGE / 256;
    (LARGE..=u32::MAX - LARGE).contains(&value) && !is_near(1 << 31) && !value.is_power_of_two()
}

/// Instructions are chosen by whether an address fits 31 or 32 bits, and only its low half is changed.
fn range_of(value: u64) -> u64 {
    value >> 31
}

fn word_at<const N: usize>(bytes: &[u8], at: u32) -> Option<[u8; N]> {
    bytes.get(at as usize..)?.first_chunk().copied()
}

/// `fields` are all those of the code's instructions. `number` gives an address's place in the table that [`restore`]
/// will get. Each leaf that the code calls must be a stub, or a function of this library.
pub(crate) fn save(
    code: &CompiledCode,
    scheduled: &Scheduled,
    heap: &HeapGeometry,
    fields: &[Field],
    number: impl Fn(u64) -> Option<u32>,
    w: &mut Writer,
) -> Option<()> {
    let (mut census, bytes) = (Census::of(scheduled, heap)?, code.code.unplaced());
    let functions = std::mem::take(&mut census.functions);
    // Code may rely on a class with no field that names it, but never on one that the table lacks.
    census.metadata.iter().chain(&census.pinned).try_for_each(|&address| number(address).map(drop))?;
    let values = census.field_values(code, heap)?;
    let find = |at: u32| values.get(&u32::from_le_bytes(word_at(bytes, at)?));
    if (code.instruction_bytes.next_multiple_of(4)..bytes.len() as u32).step_by(4).any(|at| find(at).is_some()) {
        return None;
    }

    let (mut calls, mut patches) = (Vec::new(), Vec::new());
    for &Field { at, bytes: size } in fields {
        match word_at(bytes, at).map(u64::from_le_bytes).filter(|wide| size == 8 && functions.contains(wide)) {
            Some(function) => calls.push((at, function.wrapping_sub(library_base()))),
            None => patches.extend((at..at + size).step_by(4).filter_map(|at| Some((at, *find(at)?)))),
        }
    }
    if functions.iter().any(|&function| u32::try_from(function).is_ok()) {
        return None;
    }

    code.code.write(w);
    w.number(code.instruction_bytes);
    code.metadata.write(w, &number)?;
    w.list(&calls, |w, &(at, distance)| [at.into(), distance].into_iter().for_each(|it| w.number(it)));
    w.number(patches.len() as u64);
    for (at, (address, form)) in patches {
        let form_number = if let Form::Offset(offset) = form { u64::from(offset) + 1 } else { 0 };
        let parts = [at.into(), number(address)?.into(), form_number, range_of(form.of(address, heap))];
        parts.into_iter().for_each(|part| w.number(part));
    }
    Some(())
}

/// `None` if an address no longer suits the instruction that holds it.
pub fn restore(r: &mut Reader, addresses: &[u64], heap: &HeapGeometry) -> Option<CompiledCode> {
    let (mut code, instruction_bytes) = (asm::Code::read(r)?, r.number()?);
    let metadata = Metadata::read(r, addresses)?;
    let mut patch = |at: usize, bytes: &[u8]| {
        code.unplaced_mut().get_mut(at..at + bytes.len()).map(|field| field.copy_from_slice(bytes))
    };
    for _ in 0..r.number::<u32>()? {
        patch(r.number()?, &library_base().wrapping_add(r.number()?).to_le_bytes())?;
    }
    for _ in 0..r.number::<u32>()? {
        let (at, address) = (r.number()?, *addresses.get(r.number::<usize>()?)?);
        let value = r.number::<u32>()?.checked_sub(1).map_or(Form::Narrow, Form::Offset).of(address, heap);
        (range_of(value) == r.number::<u64>()?).then(|| patch(at, &(value as u32).to_le_bytes()))??;
    }
    Some(CompiledCode { code, metadata, instruction_bytes, displacements: Default::default() })
}
