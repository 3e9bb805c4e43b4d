//! Checks the encoder against an independent decoder.

use asm::aarch64::*;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

const ADDRESS: usize = 0x1000;
const X9: Gpr = Gpr(9);
const V: [Vr; 3] = [Vr(1), Vr(17), Vr(30)];

fn decode(emit: impl FnOnce(&mut Assembler)) -> Vec<yaxpeax_arm::armv8::a64::Instruction> {
    let mut a = Assembler::with_capacity(CpuFeatures::default(), 0);
    emit(&mut a);
    let decode = |word| InstDecoder::default().decode(&mut U8Reader::new(word)).expect("a valid instruction");
    a.finish().to_vec(ADDRESS).chunks(4).map(decode).collect()
}

fn text(emit: impl FnOnce(&mut Assembler)) -> String {
    decode(emit).iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

macro_rules! encodings {
    ($($name:ident($($argument:expr),*) => $text:literal,)*) => {
        let pairs = [$((text(|a| a.$name($($argument),*)), $text)),*];
        let wrong: Vec<_> = pairs.iter().filter(|pair| pair.0 != pair.1).collect();
        assert!(wrong.is_empty(), "found and expected: {wrong:#?}");
    };
}

#[test]
fn integer_instructions() {
    encodings! {
        mov(S32, X9, X28) => "mov w9, w28",
        mov(S64, FP, SP) => "mov x29, sp",
        alu(Alu::Sub, S64, SP, SP, X9) => "sub sp, sp, x9",
        alu(Alu::Eon, S32, X1, X2, X3) => "eon w1, w2, w3",
        alu(Alu::Bic, S64, X1, X2, X3) => "bic x1, x2, x3",
        alu(Alu::Orn, S64, X1, X2, X3) => "orn x1, x2, x3",
        alu(Alu::Adds, S32, X1, X2, X3) => "adds w1, w2, w3",
        alu_shifted(Alu::Eor, S64, X1, X2, (X3, Shift::Ror, 63)) => "eor x1, x2, x3, ror #63",
        alu_extended(Alu::Add, S64, X1, X2, (X3, Extend::Sxtw, 4)) => "add x1, x2, w3, sxtw #4",
        add_imm(S32, X1, X2, -4095) => "sub w1, w2, #0xfff",
        add_imm(S64, X1, X2, -0x12345) => "sub x1, x2, #0x12, lsl #12; sub x1, x1, #0x345",
        cmp_imm(S32, X1, 0xffff_ffff) => "cmn w1, #0x1",
        cmp_imm(S64, X1, 0x1001) => "mov x16, #0x1001; cmp x1, x16",
        tst_imm(S32, X1, 0x70) => "tst w1, #0x70",
        alu_imm(Alu::Bic, S64, X1, X2, 7) => "and x1, x2, #0xfffffffffffffff8",
        binary(Binary::Sdiv, S32, X1, X2, X3) => "sdiv w1, w2, w3",
        binary(Binary::Udiv, S64, X1, X2, X3) => "udiv x1, x2, x3",
        binary(Binary::Mul, S32, X1, X2, X3) => "mul w1, w2, w3",
        binary(Binary::Smulh, S64, X1, X2, X3) => "smulh x1, x2, x3",
        binary(Binary::Umulh, S64, X1, X2, X3) => "umulh x1, x2, x3",
        multiply_add(true, S64, X1, [X2, X3], X4) => "msub x1, x2, x3, x4",
        unary(Unary::Rev, S32, X1, X2) => "rev w1, w2",
        unary(Unary::Rev, S64, X1, X2) => "rev x1, x2",
        unary(Unary::Rbit, S64, X1, X2) => "rbit x1, x2",
        unary(Unary::Clz, S32, X1, X2) => "clz w1, w2",
        shift(Shift::Asr, S32, X1, X2, X3) => "asr w1, w2, w3",
        shift_imm(Shift::Lsl, S64, X1, X2, 67) => "lsl x1, x2, #0x3",
        shift_imm(Shift::Lsr, S32, X1, X2, 31) => "lsr w1, w2, #0x1f",
        shift_imm(Shift::Ror, S64, X1, X2, 33) => "ror x1, x2, #0x21",
        extract(true, S64, X1, X2, 0, 32) => "sxtw x1, w2",
        extract(false, S32, X1, X2, 4, 9) => "ubfx w1, w2, #0x4, #0x9",
        insert_in_zeros(S64, X1, X2, 3, 32) => "ubfiz x1, x2, #0x3, #0x20",
        choose(Choice::Negated, Cond::Ge, S64, X1, X2, X3) => "csneg x1, x2, x3, ge",
        choose(Choice::Inverted, Cond::Hi, S32, X1, X2, X3) => "csinv w1, w2, w3, hi",
        choose(Choice::Plain, Cond::Le, S32, X1, X2, X3) => "csel w1, w2, w3, le",
        cset(Cond::Mi, X1) => "cset w1, mi",
        blr(X9) => "blr x9",
        br(X9) => "br x9",
        ret() => "ret",
        spin_hint() => "yield",
        call_abs(ADDRESS + 0x7ff_fffc) => "bl $+0x7fffffc",
        jcc_abs(Cond::Hi, 0) => "b.ls $+0x8; b $-0x1004",
    }
}

#[test]
fn memory_instructions() {
    let (acquire, both) = (Sync { acquire: true, release: false }, Sync { acquire: true, release: true });
    encodings! {
        load(S64, X1, Mem::Offset(SP, 32760)) => "ldr x1, [sp, #0x7ff8]",
        load(S32, X1, Mem::Offset(FP, -256)) => "ldur w1, [x29, #-0x100]",
        load(S16, X1, Mem::Offset(X2, 257)) => "add x16, x2, #0x101; ldrh w1, [x16]",
        load_signed(S8, X1, Mem::sum(X2, X3)) => "ldrsb w1, [x2, x3]",
        load_signed(S16, X1, Mem::indexed(X2, X3, Extend::Uxtw, 1, 0)) => "ldrsh w1, [x2, w3, uxtw #1]",
        store(S32, ZR, Mem::indexed(X2, X3, Extend::Sxtw, 2, 16)) => "add x16, x2, w3, sxtw #2; str wzr, [x16, #0x10]",
        store(S8, X1, Mem::indexed(X2, X3, Extend::Sxtw, 1, 1 << 30))
            => "mov x16, #0x40000000; add x16, x2, x16; add x16, x16, w3, sxtw #1; strb w1, [x16]",
        store(S64, X1, Mem::PreIndex(X2, -8)) => "str x1, [x2, #-0x8]!",
        load(S64, X1, Mem::PostIndex(X2, 8)) => "ldr x1, [x2], #0x8",
        load_vector(16, V[1], Mem::Offset(X2, 8)) => "ldur q17, [x2, #0x8]",
        store_vector(16, V[1], Mem::Offset(X2, 32)) => "str q17, [x2, #0x20]",
        store_vector(4, V[0], Mem::Offset(X2, 4)) => "str s1, [x2, #0x4]",
        prefetch_write(Mem::Offset(X2, 384)) => "prfm pstl1keep, [x2, #0x180]",
        stp([FP, LR], Mem::PreIndex(SP, -16)) => "stp x29, x30, [sp, #-0x10]!",
        ldp([FP, LR], Mem::PostIndex(SP, 16)) => "ldp x29, x30, [sp], #0x10",
        ldp([X1, X2], Mem::Offset(X3, 512)) => "add x16, x3, #0x200; ldp x1, x2, [x16]",
        store_vector_pair(16, [V[0], V[1]], Mem::Offset(SP, 1008)) => "stp q1, q17, [sp, #0x3f0]",
        load_vector_pair(8, [V[0], V[1]], Mem::Offset(FP, -512)) => "ldp d1, d17, [x29, #-0x200]",
        ldar(S16, X1, X2) => "ldarh w1, [x2]",
        stlr(S64, X1, X2) => "stlr x1, [x2]",
        cas(acquire, S32, X1, X2, X3) => "casa w1, w2, [x3]",
        cas(both, S8, X1, X2, X3) => "casalb w1, w2, [x3]",
        atomic(Atomic::Add, both, S64, X1, X2, X3) => "ldaddal x1, x2, [x3]",
        atomic(Atomic::Swap, acquire, S32, X1, X2, X3) => "swpa w1, w2, [x3]",
        dmb(Barrier::All) => "dmb ish",
        dmb(Barrier::LoadsBeforeAll) => "dmb ishld",
        dmb(Barrier::StoresBeforeStores) => "dmb ishst",
    }
}

#[test]
fn floating_point_and_vector_instructions() {
    let [d, n, m] = V;
    encodings! {
        float(FloatBinary::Min, S64, d, n, m) => "fmin d1, d17, d30",
        float(FloatBinary::Div, S32, d, n, m) => "fdiv s1, s17, s30",
        float_unary(FloatUnary::ToDouble, S32, d, n) => "fcvt d1, s17",
        float_unary(FloatUnary::Floor, S64, d, n) => "frintm d1, d17",
        fmadd(S32, d, [n, m], V0) => "fmadd s1, s17, s30, s0",
        fcmp(S64, n, m) => "fcmp d17, d30",
        fcsel(Cond::Gt, S32, d, n, m) => "fcsel s1, s17, s30, gt",
        int_to_float(S32, S64, d, X2) => "scvtf s1, x2",
        float_to_int(S32, S64, X2, n) => "fcvtzs w2, d17",
        move_to_vector(S64, d, X2) => "fmov d1, x2",
        move_from_vector(S32, X2, n) => "fmov w2, s17",
        neon3(neon::SQADD, Lanes::of(S16, 8), d, n, m) => "sqadd v1.4h, v17.4h, v30.4h",
        neon3(neon::FMLA, Lanes::of(S64, 16), d, n, m) => "fmla v1.2d, v17.2d, v30.2d",
        move_vector(d, n) => "mov v1.16b, v17.16b",
        zero_vector(n) => "movi v17.2d, #0x0",
        shift_lanes(Shift::Lsr, Lanes::of(S64, 16), d, n, 63) => "ushr v1.2d, v17.2d, #0x3f",
        shift_lanes(Shift::Asr, Lanes::of(S8, 8), d, n, 1) => "sshr v1.8b, v17.8b, #0x1",
        shift_lanes(Shift::Lsl, Lanes::of(S32, 16), d, n, 31) => "shl v1.4s, v17.4s, #0x1f",
        widen_lanes(false, S16, d, n) => "ushll v1.4s, v17.4h, #0x0",
        broadcast(Lanes::of(S16, 16), d, X2) => "dup v1.8h, w2",
        broadcast_lane(Lanes::of(S32, 16), d, n, 3) => "mov v1.4s, v17.s[3]",
        insert(S64, d, 1, X2) => "mov v1.d[1], x2",
        insert_lane(S32, d, 2, n, 3) => "mov v1.s[2], v17.s[3]",
        extract_lane(true, S8, X2, n, 15) => "smov w2, v17.b[15]",
        extract_lane(true, S64, X2, n, 1) => "mov x2, v17.d[1]",
        slide(16, d, n, m, 15) => "ext v1.16b, v17.16b, v30.16b, #0xf",
    }
}

#[test]
fn every_vector_operation_has_its_name() {
    for &(name, op) in neon::ALL {
        let found = text(|a| a.neon2(op, Lanes::of(S32, 16), V[0], V[1]));
        assert_eq!(found.split([' ', '2']).next(), name.to_lowercase().split('2').next(), "{found}");
    }
}

#[test]
fn every_bit_pattern_is_one_instruction() {
    for period in [2, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
            let value =
                (0..64).step_by(period).map(|at| ((1u64 << ones) - 1) << at).sum::<u64>().rotate_left(rotation as u32);
            assert_eq!(text(|a| a.alu_imm(Alu::Eor, S64, X1, X2, value as i64)), format!("eor x1, x2, #{value:#x}"));
            assert!(
                period == 64 || text(|a| a.tst_imm(S32, X2, value as i64)) == format!("tst w2, #{:#x}", value as u32)
            );
        }
    }
    assert!([0, -1, 5, 0x0f0f_0f0f, 0x0101_0101_0101_0103].iter().all(|&value| !Alu::And.takes(S64, value)));
}

#[test]
fn every_mix_of_half_words_is_loaded() {
    for choice in 0..256 {
        let value: u64 = (0..4).map(|half| [0, 0xffff, 0x1234, 0xff00][choice >> (2 * half) & 3] << (16 * half)).sum();
        let step = |held: u64, instruction: &yaxpeax_arm::armv8::a64::Instruction| match (
            instruction.opcode,
            instruction.operands,
        ) {
            (Opcode::MOVZ, [_, Operand::ImmShift(half, shift), ..]) => u64::from(half) << shift,
            (Opcode::MOVN, [_, Operand::ImmShift(half, shift), ..]) => !(u64::from(half) << shift),
            (Opcode::MOVK, [_, Operand::ImmShift(half, shift), ..]) => {
                held & !(0xffff << shift) | u64::from(half) << shift
            }
            (Opcode::ORR, [_, _, Operand::Imm64(bits), _]) => bits,
            (Opcode::ORR, [_, _, Operand::Immediate(bits), _]) => bits.into(),
            _ => panic!("{instruction:?}"),
        };
        assert_eq!(decode(|a| a.mov_imm(S64, X1, value as i64)).iter().fold(0, step), value);
        assert_eq!(decode(|a| a.mov_imm(S32, X1, value as i64)).iter().fold(0, step) as u32, value as u32);
    }
}

#[test]
fn branches_reach_their_labels_near_and_far() {
    let branches = |far_branches: bool| {
        text(|a| {
            a.far_branches = far_branches;
            let (start, end) = (a.here(), a.new_label());
            a.jcc(Cond::Lt, end);
            a.cbz(S32, X1, start);
            a.jump_on_bit(X1, 33, true, end);
            a.adr(X1, start);
            a.load_literal(16, V[0], end);
            a.bind(end);
        })
    };
    assert_eq!(branches(false), "b.lt $+0x14; cbz w1, $-0x4; tbnz x1, #0x21, $+0xc; adr x1, $-0xc; ldr q1, $+0x4");
    let far =
        "b.ge $+0x8; b $+0x1c; cbnz w1, $+0x8; b $-0xc; tbz x1, #0x21, $+0x8; b $+0xc; adr x1, $-0x18; ldr q1, $+0x4";
    assert_eq!(branches(true), far);
}
