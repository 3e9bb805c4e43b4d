//! Reads the code that both compilers emit, on any host. Emulation would not show a missing barrier.

use asm::aarch64::{Assembler, CpuFeatures, S32, X0, X1};
use classfile::bytecode::Element;
use expect_test::expect;
use layout::{ClassId, HeapGeometry, Primitive, RefEncoding};
use optimizer::interface::MethodId;
use optimizer::ir::*;

use super::baseline::Masm;
use super::{Aarch64, Settings, disassemble, emit, generate_stubs};
use crate::abi::{Helper, RuntimeFunctions, Stubs, ordering};
use crate::backend::{Context, compile};
use crate::baseline::FastPath;
use crate::baseline::masm::{Address, MacroAssembler, Operand, Reg};

const HEAP: HeapGeometry = HeapGeometry { references: RefEncoding::Narrow { shift: 3 }, card_base: 0x2000_0000 };
const VECTOR: Kind = Kind::Vector(16);

fn settings() -> Settings {
    Settings { features: CpuFeatures::default(), geometry: HEAP, profiling: false, values: true }
}

/// The instructions up to the first return.
fn main_path(bytes: &[u8]) -> Vec<String> {
    disassemble(bytes, 0).into_iter().map(|instruction| instruction.1).take_while(|text| text != "ret").collect()
}

/// The instructions that order memory, and the calls of the runtime among them.
fn ordering_in(instructions: &[String]) -> String {
    let orders = |text: &&String| {
        ["ldar", "stlr", "cas", "swp", "ldadd", "dmb", "blr"].iter().any(|start| text.starts_with(start))
    };
    let name = |text: &String| if text.starts_with("dmb") { text.clone() } else { text.split(' ').take(1).collect() };
    instructions.iter().filter(orders).map(name).collect::<Vec<_>>().join("; ")
}

/// A method of one block, which takes two references and a `long`.
struct Method {
    graph: Graph,
    from: Node,
    to: Node,
    index: Node,
}

impl Method {
    const PARAMETERS: [Kind; 3] = [Kind::Ref, Kind::Ref, Kind::Long];

    fn add(&mut self, op: Op, kind: Kind, inputs: &[Node]) -> Node {
        let node = self.graph.add(op, kind, Stamp::Any, inputs);
        self.graph.append(Block::ENTRY, node);
        if self.graph.is_safepoint(node) {
            let state = self.graph.add_state((MethodId(8), 0, Resume::Before), None, (0, 0), &[]);
            self.graph.set_state(node, Some(state));
        }
        node
    }

    fn load(&mut self, mem: Mem, array: Node) -> Node {
        self.add(Op::Load(mem), mem.access.kind(), &[array, self.index])
    }

    fn store(&mut self, mem: Mem, value: Node) {
        self.add(Op::Store(mem), Kind::Void, &[self.to, self.index, value]);
    }

    fn vector(&mut self, op: VectorOp, inputs: &[Node]) -> Node {
        self.add(Op::Vector(op), VECTOR, inputs)
    }
}

fn optimized(build: impl FnOnce(&mut Method)) -> Vec<String> {
    let mut m = Method { graph: Graph::default(), from: Node::NONE, to: Node::NONE, index: Node::NONE };
    [m.from, m.to, m.index] =
        [0, 1, 2].map(|number| m.add(Op::Parameter(number), Method::PARAMETERS[usize::from(number)], &[]));
    build(&mut m);
    let mut graph = m.graph;
    graph.set_end(Block::ENTRY, Op::Return, &[]);
    let mut use_counts = cranelift_entity::SecondaryMap::new();
    graph.all_nodes(Block::ENTRY).flat_map(|node| graph.inputs(node)).for_each(|&input| use_counts[input] += 1);
    let (cfg, objects, parameters) = (Cfg::new(&graph), Default::default(), Method::PARAMETERS.into());
    let scheduled = Scheduled { graph, cfg, use_counts, objects, parameters, is_osr: false, bytecodes: 0 };
    let (features, stubs) = (CpuFeatures::default(), &Stubs::placeholders(0));
    let context = Context::<Aarch64> {
        features,
        heap: HEAP,
        stubs,
        verify: true,
        is_debuggable: false,
        stress: Default::default(),
    };
    main_path(&compile(&scheduled, &context).unwrap().code.to_vec(0))
}

#[test]
fn optimized_code_orders_memory() {
    let ordering = |build: &dyn Fn(&mut Method)| ordering_in(&optimized(build));
    let copy = |access: Access, order: Order| {
        ordering(&|m| {
            let mem = Mem::element(access, 3).ordered(order);
            let value = m.load(mem, m.from);
            m.store(mem, value);
        })
    };
    assert_eq!(copy(Access::Narrow, Order::Plain), "");
    assert_eq!(copy(Access::Narrow, ordering::VOLATILE), "ldar; stlr");
    assert_eq!(copy(Access::F64, ordering::VOLATILE), "ldar; stlr");
    assert_eq!(copy(Access::I8, ordering::VOLATILE), "ldarb; stlrb");
    assert_eq!(copy(Access::Vector(16), ordering::VOLATILE), "dmb ish; dmb ishld; dmb ish; dmb ish");

    let long = Mem::element(Access::I64, 3);
    for (op, operands, instruction) in
        [(AtomicOp::CompareAndExchange, 2, "casal"), (AtomicOp::Exchange, 1, "swpal"), (AtomicOp::Add, 1, "ldaddal")]
    {
        assert_eq!(
            ordering(
                &|m| _ = m.add(Op::Atomic(op, long), Kind::Long, &[m.to, m.index, m.index, m.index][..2 + operands])
            ),
            instruction
        );
    }
    for (fence, instruction) in [
        (Fence::Acquire, "dmb ishld"),
        (Fence::Release, "dmb ish"),
        (Fence::StoreStore, "dmb ishst"),
        (Fence::Full, "dmb ish"),
    ] {
        assert_eq!(ordering(&|m| _ = m.add(Op::Fence(fence), Kind::Void, &[])), instruction);
    }
    assert_eq!(
        ordering(&|m| [Op::Lock, Op::Unlock].into_iter().for_each(|op| _ = m.add(op, Kind::Void, &[m.to]))),
        "casa; casl"
    );
    assert_eq!(ordering(&|m| _ = m.add(Op::CardMark(long), Kind::Void, &[m.to, m.index])), "");
    assert_eq!(
        ordering(&|m| _ = m.add(Op::NewArray { shift: 2, zeroed: false }, Kind::Ref, &[m.index, Node::ONE])),
        "dmb ishst"
    );
}

#[test]
fn a_new_object_is_whole_before_it_can_be_published() {
    let new = Op::New { class: ClassId::new(0x4000).unwrap(), size: 24, is_value: false, filled: u32::MAX };
    expect![[r#"
        stp x29, x30, [sp, #-0x10]!
        mov x29, sp
        sub sp, sp, #0x10
        ldr x9, [x28, #0x10]
        add x17, x9, #0x18
        ldr x16, [x28, #0x18]
        cmp x17, x16
        b.hi $+0x28
        str x17, [x28, #0x10]
        prfm pstl1keep, [x17, #0x180]
        stp xzr, xzr, [x9, #0x8]
        mov x17, #0x400000000000
        str x17, [x9]
        dmb ishst
        mov sp, x29
        ldp x29, x30, [sp], #0x10"#]]
    .assert_eq(&optimized(|m| _ = m.add(new, Kind::Ref, &[])).join("\n"));
}

#[test]
fn baseline_code_and_stubs_order_memory() {
    let functions = RuntimeFunctions { entry: |_| 1 << 40, leaf: |_| 1 << 40, compile: 1 << 40 };
    let (settings, (code, stubs)) = (settings(), generate_stubs(0, &settings(), &functions));
    let bytes = code.to_vec(0);
    let stub = |address: u32| ordering_in(&main_path(&bytes[address as usize..]));
    let helper = |helper: Helper| stub(stubs.baseline.helpers[helper as usize]);
    let helpers = [Helper::ReadCell, Helper::NewInstance, Helper::NewArray, Helper::Lock, Helper::Unlock];
    assert_eq!(helpers.map(helper), ["ldar", "dmb ishst", "dmb ishst", "casa", "casl"]);
    // Every entry leads to one of the two bodies that come first.
    assert_eq!(ordering_in(&main_path(&bytes)), "blr; dmb ishst");
    let first_return = bytes.as_chunks().0.iter().position(|&word| u32::from_le_bytes(word) == 0xd65f_03c0).unwrap();
    assert_eq!(stub(4 * (first_return as u32 + 1)), "blr; dmb ishst");

    let baseline = |emit: &dyn Fn(&mut Masm)| {
        let mut masm = Masm::new(&settings, &stubs, 0);
        emit(&mut masm);
        ordering_in(&main_path(&masm.finish().to_vec(0)))
    };
    let (field, element, volatile) = (Address::Offset(Reg(9), 12), Element::Reference, true);
    assert_eq!(baseline(&|masm| masm.read_ordered(element, Reg(10), field, ordering::VOLATILE)), "ldar");
    assert_eq!(baseline(&|masm| masm.write_ordered(element, field, Operand::Reg(Reg(10)), ordering::VOLATILE)), "stlr");
    assert_eq!(baseline(&|masm| masm.fence(ordering::PUBLICATION)), "dmb ishst");
    let paths = [
        FastPath::UnsafeGet { element, volatile },
        FastPath::UnsafePut { element, volatile },
        FastPath::UnsafeCompareAndSet(element),
        FastPath::FullFence,
    ];
    assert_eq!(paths.map(|path| baseline(&|masm| masm.fast_path(path))), ["ldar", "stlr", "casal", "dmb ish"]);
}

#[test]
fn a_flat_complex_number_is_squared_between_two_indivisible_accesses() {
    let code = optimized(|m| {
        let whole = Mem::element(Access::Vector(16), 0).ordered(Order::Opaque);
        let z = m.load(whole, m.from);
        let [re, im] =
            [0, 1].map(|lane| m.add(Op::Vector(VectorOp::Extract(Primitive::Double, lane)), Kind::Double, &[z]));
        let [rr, ii, ri] =
            [[re, re], [im, im], [re, im]].map(|pair| m.add(Op::Binary(BinaryOp::Mul), Kind::Double, &pair));
        let re = m.add(Op::Binary(BinaryOp::Sub), Kind::Double, &[rr, ii]);
        let im = m.add(Op::Binary(BinaryOp::Add), Kind::Double, &[ri, ri]);
        let first = m.vector(VectorOp::FromScalar(Primitive::Double), &[re]);
        let square = m.vector(VectorOp::Insert(Primitive::Double, 1), &[first, im]);
        m.store(whole, square);
    });
    expect![[r#"
        add x16, x0, x2
        add x16, x16, #0x10
        ldp x16, x17, [x16]
        fmov d8, x16
        mov v8.d[1], x17
        mov v9.2d, v8.d[0]
        mov v8.2d, v8.d[1]
        fmul d10, d9, d9
        fmul d11, d8, d8
        fmul d8, d9, d8
        fsub d10, d10, d11
        fadd d8, d8, d8
        mov v10.2d, v10.d[0]
        mov v10.d[1], v8.d[0]
        fmov x9, d10
        mov x17, v10.d[1]
        add x16, x1, x2
        add x16, x16, #0x10
        stp x9, x17, [x16]"#]]
    .assert_eq(&code.join("\n"));
}

#[test]
fn a_vector_kernel_stays_in_registers() {
    let code = optimized(|m| {
        let (lanes, lane) = (Mem::element(Access::Vector(16), 2), Primitive::Float);
        let (x, y) = (m.load(lanes, m.from), m.load(lanes, m.to));
        let sum = m.vector(VectorOp::Lanewise(LaneOp::Fma, lane), &[x, x, y]);
        let is_less = m.vector(VectorOp::Compare(Cond::FLt, lane), &[sum, x]);
        let chosen = m.vector(VectorOp::Blend(lane), &[sum, x, is_less]);
        let total = m.add(Op::Vector(VectorOp::Reduce(Reduction::Lanewise(LaneOp::Add), lane)), Kind::Float, &[chosen]);
        m.store(Mem::element(Access::F32, 2), total);
    });
    expect![[r#"
        add x16, x0, x2, lsl #2
        ldr q8, [x16, #0x10]
        add x16, x1, x2, lsl #2
        ldr q9, [x16, #0x10]
        fmla v9.4s, v8.4s, v8.4s
        fcmgt v10.4s, v8.4s, v9.4s
        bit v9.16b, v8.16b, v10.16b
        ext v8.16b, v9.16b, v9.16b, #0x8
        fadd v8.4s, v9.4s, v8.4s
        ext v9.16b, v8.16b, v8.16b, #0x4
        fadd v8.4s, v8.4s, v9.4s
        mov v8.4s, v8.s[0]
        add x16, x1, x2, lsl #2
        str s8, [x16, #0x10]"#]]
    .assert_eq(&code.join("\n"));
}

#[test]
fn only_volatile_stores_get_a_barrier_under_emulation() {
    let store = |order: Order| {
        let mut features = CpuFeatures::default();
        features.is_emulated = true;
        let mut a = Assembler::with_capacity(features, 64);
        emit::store(&mut a, emit::Datum::Unsigned(S32, X1), emit::at(X0, 0), order);
        ordering_in(&main_path(&a.finish().to_vec(0)))
    };
    assert_eq!([store(ordering::VOLATILE), store(Order::Release)], ["stlr; dmb ish", "stlr"]);
}
