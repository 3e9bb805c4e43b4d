//! Checks the encoder against an independent decoder.

use asm::x64::*;
use iced_x86::{Decoder, DecoderOptions, FastFormatter, Instruction, Register};

const ADDRESS: usize = 0x1000;

fn decode(code: &Code) -> Vec<Instruction> {
    Decoder::with_ip(64, &code.to_vec(ADDRESS), ADDRESS as u64, DecoderOptions::NONE).into_iter().collect()
}

fn one(emit: impl FnOnce(&mut Assembler)) -> Instruction {
    let mut a = Assembler::new(CpuFeatures::default());
    emit(&mut a);
    let decoded = decode(&a.finish());
    assert_eq!(decoded.len(), 1, "{decoded:?}");
    decoded[0]
}

fn text(instruction: &Instruction) -> String {
    let (mut formatter, mut text) = (FastFormatter::new(), String::new());
    formatter.options_mut().set_always_show_memory_size(true);
    formatter.options_mut().set_use_pseudo_ops(false);
    formatter.format(instruction, &mut text);
    text.replace(" ptr ", "")
}

macro_rules! encodings {
    ($($name:ident($($argument:expr),*) => $text:literal,)*) => {
        $(assert_eq!(text(&one(|a| a.$name($($argument),*))), $text);)*
    };
}

#[test]
fn integer_instructions() {
    let m = Mem::base(R12, 8);
    encodings! {
        mov(S8, RSI, RAX) => "mov sil,al",
        store(S8, Mem::base(RAX, 0), RDI) => "mov byte[rax],dil",
        store_imm(S16, m, -1) => "mov word[r12+8h],0FFFFh",
        mov_imm(R9, -1) => "mov r9,0FFFFFFFFFFFFFFFFh",
        mov_imm(R9, 0xffff_ffff) => "mov r9d,0FFFFFFFFh",
        mov_imm(RAX, 1 << 32) => "mov rax,100000000h",
        movzx(S8, RAX, RSI) => "movzx eax,sil",
        movsx(S64, S32, R8, m) => "movsxd r8,dword[r12+8h]",
        movsx(S32, S16, RCX, RDX) => "movsx ecx,dx",
        alu_imm(Alu::Sbb, S64, R15, 128) => "sbb r15,80h",
        alu_imm(Alu::Cmp, S8, RBP, 7) => "cmp bpl,7h",
        alu_store(Alu::Xor, S16, m, R10) => "xor word[r12+8h],r10w",
        test_imm(S8, RDI, 1) => "test dil,1h",
        unary(Unary::Idiv, S64, R11) => "idiv r11",
        unary(Unary::Dec, S32, m) => "dec dword[r12+8h]",
        imul_imm(S32, RAX, RBX, 1000) => "imul eax,ebx,3E8h",
        sign_extend_rax(S64) => "cqo",
        shift_imm(Shift::Sar, S64, R8, 1) => "sar r8,1h",
        shift_cl(Shift::Rol, S32, RDX) => "rol edx,cl",
        shld_imm(S64, RAX, R9, 3) => "shld rax,r9,3h",
        bit(BitOp::Reset, S64, RAX, RCX) => "btr rax,rcx",
        bit_imm(BitOp::Complement, S32, RAX, 9) => "btc eax,9h",
        cmov(Cond::LessEqual, S64, RAX, R14) => "cmovle rax,r14",
        setcc(Cond::Parity, RSI) => "setp sil",
        bswap(S64, R13) => "bswap r13",
        movbe(S16, RAX, m) => "movbe ax,word[r12+8h]",
        crc32(S8, RAX, RSI) => "crc32 eax,sil",
        crc32(S16, RAX, RSI) => "crc32 eax,si",
        popcnt(S64, R8, RAX) => "popcnt r8,rax",
        lzcnt(S32, RAX, RAX) => "lzcnt eax,eax",
        adox(S64, RAX, RBX) => "adox rax,rbx",
        lock_cmpxchg(S8, m, RSI) => "lock cmpxchg byte[r12+8h],sil",
        stmxcsr(m) => "stmxcsr dword[r12+8h]",
        lock_xadd(S64, m, RAX) => "lock xadd qword[r12+8h],rax",
        lock_cmpxchg16b(m) => "lock cmpxchg16b xmmword[r12+8h]",
        push(R8) => "push r8",
        pop_mem(m) => "pop qword[r12+8h]",
        rep_stos(S64) => "rep stosq qword[rdi],rax",
        shiftx(Shift::Sar, S64, R8, m, R9) => "sarx r8,qword[r12+8h],r9",
        rorx(S32, RAX, R10, 5) => "rorx eax,r10d,5h",
        andn(S64, RAX, R11, RCX) => "andn rax,r11,rcx",
        blsr(S32, R9, RAX) => "blsr r9d,eax",
        mulx(S64, RAX, RBX, RCX) => "mulx rax,rbx,rcx",
        pext(S64, RAX, RBX, RCX) => "pext rax,rbx,rcx",
        call_abs(0x7000_0000) => "call 70000000h",
        jcc_abs(Cond::Above, 16) => "ja 10h",
    }
}

#[test]
fn vector_instructions() {
    use VecLen::*;
    let (m, high) = (Mem::base(RAX, 128), [Xmm(17).into(), Xmm(30).into()]);
    encodings! {
        float(FloatOp::Div, Precision::Double, XMM9, XMM9, m) => "divsd xmm9,qword[rax+80h]",
        truncate_to_int(S64, Precision::Single, R8, XMM1) => "cvttss2si r8,xmm1",
        move_from_xmm(S64, RAX, XMM15) => "movq rax,xmm15",
        sse_imm(ops::PSRLQ_IMM, XMM0, XMM9, 3) => "psrlq xmm9,3h",
        vop3(ops::PADDQ, L256, XMM1, XMM14, XMM8) => "vpaddq ymm1,ymm14,ymm8",
        vop2_imm(ops::PSRAD_IMM, L512, Xmm(20), Xmm(25), 2) => "vpsrad zmm20,zmm25,2h",
        vop4(ops::BLENDVPD, L128, XMM1, XMM2, XMM3, XMM12) => "vblendvpd xmm1,xmm2,xmm3,xmm12",
        vop(ops::ADDPD, L512, high, m.into(), None, Evex::zeroing(KReg(3))) => "vaddpd zmm17{k3}{z},zmm30,zmmword[rax+80h]",
        vop(ops::PADDD, L256, high, m.into(), None, Evex::BROADCAST) => "vpaddd ymm17,ymm30,dword bcst [rax+80h]",
        vop(ops::PGATHERDD, L512, [XMM1.into(), AnyReg(0)], Mem::vsib(R9, Xmm(28), 4, 8).into(), None, Evex::merging(KReg(1)))
            => "vpgatherdd zmm1{k1},dword[r9+zmm28*4+8h]",
    }
}

#[test]
fn every_address_mode() {
    let number = |register: Register| (register != Register::None).then(|| register as u8 - Register::RAX as u8);
    for (base, index) in (0..=16).flat_map(|base| (0..16).map(move |index| (base, index))) {
        let (base, index) = ((base < 16).then_some(base), (index != RSP.0).then_some(index));
        for (scale, disp) in [(1, 0), (2, 127), (4, -128), (8, 128), (1, i32::MIN)] {
            let mem = match (base.map(Gpr), index.map(Gpr)) {
                (Some(base), Some(index)) => Mem::indexed(base, index, scale, disp),
                (Some(base), None) => Mem::base(base, disp),
                (None, Some(index)) => Mem::scaled(index, scale, disp),
                (None, None) => Mem::displacement(disp),
            };
            let loads: [&dyn Fn(&mut Assembler); 3] =
                [&|a| a.load(S32, R9, mem), &|a| a.load_vector(32, XMM3, mem), &|a| a.load_vector(64, XMM3, mem)];
            for decoded in loads.map(one) {
                let found =
                    (number(decoded.memory_base()), number(decoded.memory_index()), decoded.memory_displacement64());
                assert_eq!(found, (base, index, disp as u64));
                assert!(index.is_none() || decoded.memory_index_scale() == scale.into());
            }
        }
    }
}

#[test]
fn every_descriptor_has_its_name_and_its_displacement_unit() {
    // These take other operands than a register or plain memory.
    let special = ["GATHER", "SCATTER", "MOVHLPS", "MOVLHPS"];
    for &(name, op) in ops::ALL.iter().filter(|(name, _)| !special.iter().any(|part| name.contains(part))) {
        // Some element type suffixes differ between VEX and EVEX.
        let stem = name.split('_').next().unwrap().trim_end_matches("128").to_lowercase();
        let mut forms = 0;
        for len in
            [VecLen::L128, VecLen::L256, VecLen::L512].into_iter().filter(|&len| len < VecLen::L512 || op.allows_evex())
        {
            for rm in [Rm::Reg(2), Mem::base(RAX, 64).into()] {
                let mut a = Assembler::new(CpuFeatures::default());
                a.vop(op, len, [AnyReg(1), AnyReg(0)], rm, Some(0), Evex::NONE);
                let decoded = decode(&a.finish())[0];
                if !decoded.is_invalid() {
                    forms += 1;
                    assert!(
                        text(&decoded).replace("rndscale", "round").contains(&stem),
                        "{name} is {}",
                        text(&decoded)
                    );
                    assert!(matches!(rm, Rm::Reg(_)) || decoded.memory_displacement64() == 64, "{name} at {len:?}");
                }
            }
        }
        assert!(forms > 0, "{name} never decodes");
    }
}

#[test]
fn labels_are_reached_from_every_kind_of_field() {
    let mut a = Assembler::new(CpuFeatures::default());
    let label = a.new_label();
    a.cmp_imm(S32, Mem::label(label), 1000);
    a.jmp_indirect(Mem::label_indexed(label, R9, 8));
    a.jcc_short(Cond::Equal, label);
    a.call_label(label);
    a.bind(label);
    a.jmp(label);
    let code = a.finish();
    let (decoded, target) = (decode(&code), ADDRESS as u64 + u64::from(code.offset_of(label)));
    assert_eq!([decoded[0].memory_displacement64(), decoded[1].memory_displacement64()], [target; 2]);
    assert!(decoded[2..].iter().all(|jump| jump.near_branch_target() == target));
    assert_eq!(decoded[4].len(), 2);
}

#[test]
fn relaxed_jumps_reach_their_labels_and_near_ones_are_short() {
    let mut seed = 1u32;
    let mut below = |limit: u32| {
        seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
        ((seed >> 8) % limit) as usize
    };
    let mut a = Assembler::relaxing(CpuFeatures::default(), 0);
    let labels: Vec<_> = (0..400).map(|_| a.new_label()).collect();
    let mut targets = Vec::new();
    for (index, &label) in labels.iter().enumerate() {
        if index % 16 == 0 {
            a.align(32);
        }
        a.bind(label);
        a.nop(below(30));
        targets.push(labels[(index + below(20)).saturating_sub(10).min(399)]);
        a.jcc(Cond::Less, targets[index]);
        a.call_abs(64);
    }
    let code = a.finish();
    let decoded = decode(&code);
    let starting =
        |prefix: &'static str| decoded.iter().filter(move |instruction| text(instruction).starts_with(prefix));
    assert_eq!(starting("call").filter(|call| call.near_branch_target() == 64).count(), 400);
    for (jump, &target) in starting("jl").zip(&targets) {
        assert_eq!(jump.near_branch_target(), ADDRESS as u64 + u64::from(code.offset_of(target)));
        assert!(jump.len() == 2 || jump.near_branch_target().abs_diff(jump.ip()) > 90);
    }
    assert!(labels.iter().step_by(16).all(|&label| code.offset_of(label).is_multiple_of(32)));
}
