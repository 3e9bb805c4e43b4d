//! Compiles seeded random graphs for old and new CPUs, runs them, and compares each result with Rust's arithmetic.

#![cfg(target_arch = "x86_64")]

use codegen::abi::Stubs;
use codegen::backend::Context;
use codegen::compile_optimized;
use codegen::target::CpuFeatures;
use layout::{HeapGeometry, RefEncoding};
use optimizer::ir::*;

const INPUTS: usize = 24;
const KINDS: [Kind; 4] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];

/// Runs the graph with the address of `memory` as its argument.
fn run(graph: Graph, features: CpuFeatures, memory: &mut [i64]) {
    let cfg = Cfg::new(&graph);
    let mut use_counts = cranelift_entity::SecondaryMap::new();
    for node in cfg.order.iter().flat_map(|&block| graph.all_nodes(block)) {
        graph.inputs(node).iter().for_each(|&input| use_counts[input] += 1);
    }
    let (objects, parameters) = (Default::default(), vec![Kind::Long]);
    let scheduled = Scheduled { graph, cfg, use_counts, objects, parameters, is_osr: false, bytecodes: 0 };
    let heap = HeapGeometry { references: RefEncoding::Narrow { shift: 3 }, card_base: 0 };
    let context = Context {
        features,
        heap,
        stubs: &Stubs::placeholders(0),
        verify: true,
        is_debuggable: false,
        stress: Default::default(),
    };
    let code = compile_optimized(&scheduled, &context).unwrap().code;
    // SAFETY: the mapping is fresh and as long as the code, which touches only `memory` and the registers named here.
    unsafe {
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let start = libc::mmap(std::ptr::null_mut(), code.len(), protection, flags | libc::MAP_32BIT, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        code.copy_to(std::slice::from_raw_parts_mut(start.cast(), code.len()), start as usize);
        std::arch::asm!("push rbx", "push rbx", "call rax", "pop rbx", "pop rbx", in("rax") start, in("rdi") memory.as_mut_ptr(),
            out("r12") _, out("r13") _, out("r14") _, clobber_abi("C"));
        libc::munmap(start, code.len());
    }
}

fn number(kind: Kind, bits: i64) -> f64 {
    if kind == Kind::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

fn bits_of(kind: Kind, number: f64) -> i64 {
    if kind == Kind::Float { (number as f32).to_bits().into() } else { number.to_bits() as i64 }
}

fn unsigned(kind: Kind, bits: i64) -> u64 {
    if kind.bits() == 32 { (bits as u32).into() } else { bits as u64 }
}

fn holds(cond: Cond, kind: Kind, x: i64, y: i64) -> bool {
    let (a, b) = (number(kind, x), number(kind, y));
    match cond {
        Cond::Eq if kind.is_floating() => a == b,
        Cond::Eq => x == y,
        Cond::Lt => x < y,
        Cond::Gt => x > y,
        Cond::Below => unsigned(kind, x) < unsigned(kind, y),
        Cond::Above => unsigned(kind, x) > unsigned(kind, y),
        Cond::FLt => a < b,
        Cond::FGt => a > b,
        Cond::FLe => a <= b,
        Cond::FGe => a >= b,
        _ => !holds(cond.negated(), kind, x, y),
    }
}

fn binary(op: BinaryOp, kind: Kind, x: i64, y: i64) -> Option<i64> {
    use BinaryOp::*;
    let (a, b, count) = (number(kind, x), number(kind, y), y as u32 & (kind.bits() - 1));
    if kind.is_floating() {
        let result = match op {
            Add | Sub | Mul | Div => [a + b, a - b, a * b, a / b][op as usize],
            Min | Max if a.is_nan() || b.is_nan() => f64::NAN,
            Min => std::cmp::min_by(a, b, f64::total_cmp),
            Max => std::cmp::max_by(a, b, f64::total_cmp),
            _ => return None,
        };
        return Some(bits_of(kind, result));
    }
    Some(kind.wrap(match op {
        _ if op.is_division() && y == 0 => return None,
        MulHigh | UnsignedMulHigh if kind == Kind::Int => return None,
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        Div => x.wrapping_div(y),
        Rem => x.wrapping_rem(y),
        UnsignedDiv => (unsigned(kind, x) / unsigned(kind, y)) as i64,
        UnsignedRem => (unsigned(kind, x) % unsigned(kind, y)) as i64,
        MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        UnsignedMulHigh => ((u128::from(x as u64) * u128::from(y as u64)) >> 64) as i64,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << count,
        Shr => x >> count,
        UShr => (unsigned(kind, x) >> count) as i64,
        RotateLeft if kind == Kind::Int => (x as i32).rotate_left(count).into(),
        RotateLeft => x.rotate_left(count),
        Min => x.min(y),
        Max => x.max(y),
    }))
}

fn unary(op: UnaryOp, from: Kind, to: Kind, x: i64) -> Option<i64> {
    use UnaryOp::*;
    let a = number(from, x);
    Some(match (op, from.is_floating(), to) {
        (Convert, _, _) if from == to => return None,
        (Convert, true, Kind::Int) => (a as i32).into(),
        (Convert, true, Kind::Long) => a as i64,
        (Convert, true, _) => bits_of(to, a),
        (Convert, false, Kind::Float) => (x as f32).to_bits().into(),
        (Convert, false, Kind::Double) => bits_of(to, x as f64),
        (Convert, false, _) => to.wrap(x),
        (ZeroExtend, _, Kind::Long) if from == Kind::Int => unsigned(from, x) as i64,
        (Reinterpret, false, _) if to.is_floating() && from.bits() == to.bits() => unsigned(from, x) as i64,
        (Reinterpret, true, _) if to.is_integer() && from.bits() == to.bits() && !a.is_nan() => to.wrap(x),
        _ if from != to => return None,
        (Neg, true, _) => bits_of(to, -a),
        (Abs, true, _) => bits_of(to, a.abs()),
        (Sqrt, true, _) => bits_of(to, a.sqrt()),
        (Neg, false, _) => to.wrap(x.wrapping_neg()),
        (Abs, false, _) => to.wrap(x.wrapping_abs()),
        (Not, false, _) => !x,
        (ReverseBytes, false, _) => x.swap_bytes() >> (64 - to.bits()),
        (SignExtend8, _, Kind::Int) => (x as i8).into(),
        (SignExtend16, _, Kind::Int) => (x as i16).into(),
        _ => return None,
    })
}

/// Builds a graph while it works out what each node will be.
struct Generator {
    graph: Graph,
    block: Block,
    base: Node,
    seed: u64,
    values: Vec<(Node, i64)>,
    memory: Vec<i64>,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut graph = Graph::default();
        let base = graph.add(Op::Parameter(0), Kind::Long, Stamp::Any, &[]);
        graph.append(Block::ENTRY, base);
        Generator { graph, block: Block::ENTRY, base, seed, values: Vec::new(), memory: Vec::new() }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % limit
    }

    fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn bits(&mut self, kind: Kind) -> i64 {
        if kind.is_floating() {
            return bits_of(kind, self.among(&[0.0, -0.0, 1.0, -2.5, 7.0, 3e9, -1e19, 1e30, f64::NAN, f64::INFINITY]));
        }
        let (least, greatest) = kind.limits();
        kind.wrap(self.among(&[
            0,
            0,
            1,
            -1,
            2,
            3,
            9,
            17,
            31,
            63,
            255,
            0xffff,
            0xffff_ffff,
            -200,
            least,
            greatest,
            self.seed as i64,
        ]))
    }

    fn add(&mut self, op: Op, kind: Kind, inputs: &[Node]) -> Node {
        let node = self.graph.add(op, kind, Stamp::Any, inputs);
        self.graph.append(self.block, node);
        node
    }

    fn mem(access: Access, index: usize) -> Mem {
        Mem::new(access, 8 * index as u32, Alias::NATIVE)
    }

    fn access(kind: Kind) -> Access {
        [Access::I32, Access::I64, Access::F32, Access::F64][KINDS.iter().position(|&other| other == kind).unwrap()]
    }

    fn store(&mut self, index: usize, value: Node) {
        let mem = Self::mem(Self::access(self.graph.kind(value)), index);
        self.add(Op::Store(mem), Kind::Void, &[self.base, Node::NO_INDEX, value]);
    }

    fn load(&mut self, kind: Kind) -> (Node, i64) {
        let index = self.below(INPUTS / 4) * 4 + KINDS.iter().position(|&other| other == kind).unwrap();
        let bits = self.memory[index];
        let narrow = [
            (Access::I8, bits as i8 as i64),
            (Access::U8, bits & 0xff),
            (Access::I16, bits as i16 as i64),
            (Access::U16, bits & 0xffff),
        ];
        let (access, bits) =
            if kind == Kind::Int && self.below(2) == 0 { self.among(&narrow) } else { (Self::access(kind), bits) };
        (self.add(Op::Load(Self::mem(access, index)), kind, &[self.base, Node::NO_INDEX]), bits)
    }

    /// A fresh expression, an older value, a load or a constant.
    fn operand(&mut self, kind: Kind, depth: u32) -> (Node, i64) {
        let older: Vec<_> = self.values.iter().copied().filter(|value| self.graph.kind(value.0) == kind).collect();
        match self.below(8) {
            0..4 if depth > 0 => self.expression(kind, depth - 1).unwrap_or_else(|| self.load(kind)),
            ..=4 if !older.is_empty() => self.among(&older),
            6.. => {
                let bits = self.bits(kind);
                (self.graph.constant(kind, bits), bits)
            }
            _ => self.load(kind),
        }
    }

    fn expression(&mut self, kind: Kind, depth: u32) -> Option<(Node, i64)> {
        use {BinaryOp::*, Cond::*, UnaryOp::*};
        let other = if self.below(2) == 0 { kind } else { self.among(&KINDS) };
        let (op, inputs, bits) = match self.below(5) {
            0 => {
                let op = self.among(&[
                    Neg,
                    Not,
                    Abs,
                    Sqrt,
                    ReverseBytes,
                    SignExtend8,
                    SignExtend16,
                    Convert,
                    Convert,
                    ZeroExtend,
                    Reinterpret,
                ]);
                let x = self.operand(other, depth);
                (Op::Unary(op), vec![x.0], unary(op, other, kind, x.1)?)
            }
            1 => {
                let cond = self.among(if other.is_floating() {
                    &[Eq, FLt, FGt, FLe, FGe]
                } else {
                    &[Eq, Lt, Gt, Below, Above]
                });
                let cond = self.among(&[cond, cond.negated()]);
                let [x, y] = [(); 2].map(|()| self.operand(other, depth));
                let [a, b] = if other == kind && self.below(3) == 0 {
                    self.among(&[[x, y], [y, x]])
                } else {
                    [(); 2].map(|()| self.operand(kind, 0))
                };
                (Op::Select(cond), vec![x.0, y.0, a.0, b.0], if holds(cond, other, x.1, y.1) { a.1 } else { b.1 })
            }
            _ => {
                let rare = self.among(&[Rem, UnsignedDiv, UnsignedRem, MulHigh, UnsignedMulHigh, RotateLeft, Or, Xor]);
                let op = self.among(&[Add, Add, Sub, Mul, Div, And, And, Shl, Shr, UShr, Min, Max, rare, rare]);
                let right = if matches!(op, Shl | Shr | UShr | RotateLeft) { Kind::Int } else { kind };
                let (x, y) = (self.operand(kind, depth), self.operand(right, depth));
                (Op::Binary(op), vec![x.0, y.0], binary(op, kind, x.1, y.1)?)
            }
        };
        Some((self.add(op, kind, &inputs), bits))
    }
}

#[test]
fn random_expressions_give_the_right_answers() {
    for seed in 0..600 {
        let mut generator = Generator::new(seed);
        generator.memory = (0..INPUTS).map(|index| generator.bits(KINDS[index % 4])).collect();
        for _ in 0..80 {
            let kind = generator.among(&KINDS);
            let value = generator.expression(kind, 2);
            generator.values.extend(value);
        }
        let values = std::mem::take(&mut generator.values);
        (INPUTS..).zip(&values).for_each(|(index, value)| generator.store(index, value.0));
        let Generator { mut graph, mut memory, .. } = generator;
        graph.set_end(Block::ENTRY, Op::Return, &[]);
        memory.resize(INPUTS + values.len(), 0);
        run(graph.clone(), if seed % 2 == 0 { CpuFeatures::detect() } else { CpuFeatures::default() }, &mut memory);
        for (&(node, expected), &found) in values.iter().zip(&memory[INPUTS..]) {
            let kind = graph.kind(node);
            let both_nan = kind.is_floating() && number(kind, expected).is_nan() && number(kind, found).is_nan();
            assert!(both_nan || unsigned(kind, expected) == found as u64, "seed {seed}: {node} = {:?}", graph.op(node));
        }
    }
}

#[test]
fn random_switches_reach_the_right_case() {
    for seed in 0..150 {
        let mut generator = Generator::new(seed);
        let (targets, spread) = (2 + generator.below(12), generator.among(&[1, 2, 3, 1000]));
        let mut key = generator.among(&[i32::MIN, -5, 0, i32::MAX - 40]);
        let mut cases = Vec::new();
        for _ in 0..1 + generator.below(30) {
            cases.push((key, generator.below(targets) as u32));
            key = key.saturating_add(1 + generator.below(spread) as i32);
        }
        cases.dedup_by_key(|case| case.0);
        let key = generator.add(Op::Load(Generator::mem(Access::I32, 0)), Kind::Int, &[generator.base, Node::NO_INDEX]);
        let switch = generator.graph.switches.push(cases.clone());
        generator.graph.set_end(Block::ENTRY, Op::Switch(switch), &[key]);
        for target in 0..targets {
            let probability = generator.among(&[0.0, 0.01, 0.05, 0.9]);
            generator.block = generator.graph.add_successor(Block::ENTRY, probability);
            let target = generator.graph.int(target as i32);
            generator.store(1, target);
            generator.graph.set_end(generator.block, Op::Return, &[]);
        }
        for key in cases.iter().flat_map(|case| [case.0.wrapping_sub(1), case.0, case.0.wrapping_add(1)]) {
            let mut memory = [key.into(), 0];
            run(generator.graph.clone(), CpuFeatures::default(), &mut memory);
            let expected = cases.iter().find(|case| case.0 == key).map_or(targets as i64 - 1, |case| case.1.into());
            assert_eq!(memory[1], expected, "seed {seed}, key {key}");
        }
    }
}
