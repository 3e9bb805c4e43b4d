//! Moves between scalars and lanes, and among lanes.

use asm::x64::ops::*;
use asm::x64::{Mem, S32, Size};
use layout::Primitive::{self, *};
use optimizer::ir::{Access, Cond, Node};

use super::sequence::{In, Instruction, Sequence};
use super::sized;
use crate::backend::mir::{Rep, Role, VReg};

/// Most shuffles work within each part of this size.
const CHUNK: u32 = 16;
/// An index for which `pshufb` gives zero.
const NO_BYTE: i64 = -1;

static COMPRESSIONS: [[u8; 8]; 256] = lane_sources(false);
static EXPANSIONS: [[u8; 8]; 256] = lane_sources(true);

/// For each mask of eight lanes: where each lane of the result comes from. The sign bit marks the lanes that are not
/// zero.
const fn lane_sources(is_expansion: bool) -> [[u8; 8]; 256] {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 8 * table.len() {
        let (mask, lane) = (entry / 8, entry % 8);
        if mask >> lane & 1 != 0 {
            let packed = (mask & ((1 << lane) - 1)).count_ones() as usize;
            let (from, to) = if is_expansion { (packed, lane) } else { (lane, packed) };
            table[mask][to] = 0x80 | from as u8;
        }
        entry += 1;
    }
    table
}

impl Sequence<'_, '_> {
    pub(super) fn scalar_in_lane(&mut self, lane: Primitive, scalar: Node) -> VReg {
        if lane.is_floating() {
            return self.register(scalar);
        }
        let mut short = self.at(self.bytes.min(CHUNK));
        let rep = short.rep();
        short.of_register(rep, MOVD.wide_if(lane == Long), scalar)
    }

    pub(super) fn broadcast(&mut self, lane: Primitive, scalar: Node) -> VReg {
        let (op, len, rep) =
            (sized(lane, [PBROADCASTB, PBROADCASTW, PBROADCASTD, PBROADCASTQ]), self.len(), self.rep());
        if self.selector.foldable_load(scalar) == Some(Access::from(lane)) {
            let src = self.selector.address(scalar, Role::Use);
            return self.finish((op, rep, Role::Def), move |e, dst| e.asm.vop2(op, len, e.xmm(dst), e.mem(src)));
        }
        if self.is_avx512 && !lane.is_floating() {
            let ops = [PBROADCASTB_FROM_GPR, PBROADCASTW_FROM_GPR, PBROADCASTD_FROM_GPR, PBROADCASTQ_FROM_GPR];
            return self.of_register(rep, sized(lane, ops), scalar);
        }
        let first = self.scalar_in_lane(lane, scalar);
        self.op1(op, first)
    }

    fn chunk(&mut self, x: impl Into<In>, index: u32) -> VReg {
        if index == 0 {
            return self.register(x);
        }
        self.store_form(Rep::Vector(CHUNK as u8), Instruction::unary(EXTRACTI128, x).imm(index as u8))
    }

    pub(super) fn extract(&mut self, lane: Primitive, x: In, index: u32) -> VReg {
        let (size, offset) = (lane.size(), index * lane.size());
        let (chunk, offset) = (self.chunk(x, offset / CHUNK), offset % CHUNK);
        let mut short = self.at(CHUNK);
        if lane.is_floating() {
            return if offset == 0 { chunk } else { short.op1_imm(PSRLDQ_IMM, chunk, offset as u8) };
        }
        let rep = if lane == Long { Rep::Int64 } else { Rep::Int32 };
        let instruction = match offset {
            0 => Instruction::unary(MOVD_STORE.wide_if(lane == Long), chunk),
            _ => Instruction::unary(sized(lane, [PEXTRB, PEXTRW, PEXTRD, PEXTRQ]), chunk).imm((offset / size) as u8),
        };
        let bits = short.store_form(rep, instruction);
        if size >= 4 {
            return bits;
        }
        self.general(rep, [bits; 2], move |a, dst, bits, _| a.movsx(S32, Size::of_bytes(size), dst, bits))
    }

    pub(super) fn insert(&mut self, lane: Primitive, x: In, scalar: Node, index: u32) -> VReg {
        if self.bytes <= CHUNK && lane == Primitive::Float {
            return self.op2_imm(INSERTPS, x, scalar, (index as u8) << 4);
        }
        if self.bytes == CHUNK && (lane, index) == (Primitive::Double, 1) {
            return self.op2(PUNPCKLQDQ, x, scalar);
        }
        if self.bytes > CHUNK || lane.is_floating() {
            let mask = match self.is_avx512 {
                true => self.scalar_constant(Rep::Mask, 1 << index),
                false => self.lanes(lane, |at| -i64::from(at == index)),
            };
            let everywhere = self.broadcast(lane, scalar);
            return self.blend(lane, x, everywhere, mask);
        }
        let op = sized(lane, [PINSRB, PINSRW, PINSRD, PINSRQ]);
        let (x, scalar) = (self.operand(op, x, Role::Use), self.operand(op, scalar, Role::Use));
        let (len, rep) = (self.len(), self.rep());
        self.finish((op, rep, Role::Def), move |e, dst| {
            e.asm.vop3_imm(op, len, e.xmm(dst), e.xmm(x), e.gpr(scalar), index as u8);
        })
    }

    pub(super) fn upper(&mut self, x: impl Into<In>) -> VReg {
        self.second_half(x, self.bytes)
    }

    /// The second half of the first `bytes` of `x`, at the start of a vector.
    pub(super) fn second_half(&mut self, x: impl Into<In>, bytes: u32) -> VReg {
        match bytes {
            64 => self.store_form(Rep::Vector(32), Instruction::unary(EXTRACTI64X4, x).imm(1)),
            32 => self.chunk(x, 1),
            _ => self.at(8).op1_imm(PSRLDQ_IMM, x, bytes as u8 / 2),
        }
    }

    pub(super) fn concat(&mut self, x: impl Into<In>, y: impl Into<In>) -> VReg {
        match self.bytes {
            64 => self.op2_imm(INSERTI64X4, x, y, 1),
            32 => self.op2_imm(INSERTI128, x, y, 1),
            _ => self.op2(PUNPCKLQDQ, x, y),
        }
    }

    pub(super) fn slide(&mut self, x: In, y: In, offset: u32) -> VReg {
        if self.bytes == 8 {
            let both = self.at(CHUNK).concat(x, y);
            return self.op1_imm(PSRLDQ_IMM, both, offset as u8);
        }
        if self.is_avx512 && offset.is_multiple_of(4) {
            return self.op2_imm(ALIGND, y, x, offset as u8 / 4);
        }
        let (x, y) = (self.register(x), self.register(y));
        let mut from_chunk = |chunk: u32| match chunk * CHUNK {
            0 => x,
            start if start == self.bytes => y,
            start if self.is_avx512 => self.op2_imm(ALIGND, y, x, start as u8 / 4),
            _ => self.op2_imm(PERM2I128, x, y, 0x21),
        };
        let low = from_chunk(offset / CHUNK);
        if offset.is_multiple_of(CHUNK) {
            return low;
        }
        let high = from_chunk(offset / CHUNK + 1);
        self.op2_imm(PALIGNR, high, low, (offset % CHUNK) as u8)
    }

    pub(super) fn permute(&mut self, lane: Primitive, table: In, indexes: Node) -> VReg {
        let (size, count) = (lane.size(), self.bytes / lane.size());
        let is_native = self.is_avx512 && (size > 1 || self.features.avx512_vbmi) && self.bytes > CHUNK;
        if is_native {
            return self.op2(sized(lane, [PERMB, PERMW, PERMD, PERMPD]), indexes, table);
        }
        if size == 4 && self.bytes > 8 {
            return if self.bytes == CHUNK {
                self.op2(PERMILPS, table, indexes)
            } else {
                self.op2(PERMD, indexes, table)
            };
        }
        if let Some(indexes) = self.selector.graph.as_vector_constant(indexes) {
            let lane_start = |at: u32| (at - at % size) as usize;
            let index = |at: u32| indexes.get(lane_start(at)).map_or(0, |&index| u32::from(index) % count);
            if size == 8 && self.bytes == 32 {
                return self.op1_imm(PERMQ, table, (0..4).map(|at| index(8 * at) << (2 * at)).sum::<u32>() as u8);
            }
            return self.permute_bytes_by(table, |at| index(at) * size + at % size);
        }
        let wrapped = self.op_with(PAND, indexes, (lane, i64::from(count) - 1));
        if size == 8 && self.bytes == 32 {
            let doubled = self.op2(PADDD, wrapped, wrapped);
            let pairs = self.op1_imm(PSHUFD, doubled, 0b1010_0000);
            let halves = self.op_with(PADDD, pairs, (Long, 1 << 32));
            return self.op2(PERMD, halves, table);
        }
        if size == 1 {
            return self.permute_bytes(table, wrapped);
        }
        let starts = self.op1_imm(PSLLW_IMM, wrapped, size.ilog2() as u8);
        let first = self.lanes(Byte, |at| (at % CHUNK / size * size).into());
        let within = self.lanes(Byte, |at| (at % size).into());
        let starts = self.op2(PSHUFB, starts, first);
        let bytes = self.op2(PADDB, starts, within);
        self.permute_bytes(table, bytes)
    }

    /// Each chunk of the result is the chunk of `table` whose number differs from its own in the bits of `distance`.
    fn exchange_chunks(&mut self, table: VReg, distance: u32) -> VReg {
        match self.bytes {
            _ if distance == 0 => table,
            32 => self.op1_imm(PERMQ, table, 0b0100_1110),
            _ => self.op2_imm(SHUFI32X4, table, table, 0b1110_0100 ^ (0b0101_0101 * distance as u8)),
        }
    }

    /// Looks each chunk of a constant up by itself, with indexes that give zero outside it.
    fn look_up_constant(&mut self, table: &[u8], indexes: VReg) -> Option<VReg> {
        let mut result = None;
        let chunks = table.chunks(CHUNK as usize).zip([0x70, -i64::from(CHUNK)]);
        for (chunk, bias) in chunks.filter(|(chunk, _)| chunk.iter().any(|&byte| byte != 0)) {
            let everywhere = self.lanes(Byte, |at| chunk[(at % CHUNK) as usize].into());
            let within = self.op_with(PADDB, indexes, (Byte, bias));
            let part = self.op2(PSHUFB, everywhere, within);
            result = Some(result.map_or(part, |result| self.op2(POR, result, part)));
        }
        result
    }

    fn permute_bytes(&mut self, table: In, indexes: VReg) -> VReg {
        let graph = self.selector.graph;
        if let In::Node(table) = table
            && let Some(bytes) = graph.as_vector_constant(table).filter(|_| self.bytes == 2 * CHUNK)
            && let Some(result) = self.look_up_constant(bytes, indexes)
        {
            return result;
        }
        let table = self.register(table);
        let mut result = self.op2(PSHUFB, table, indexes);
        for distance in 1..self.bytes / CHUNK {
            let (chunks, other) = (self.op_with(PAND, indexes, (Byte, 0x30)), self.exchange_chunks(table, distance));
            let wanted = self.lanes(Byte, |at| (((at / CHUNK) ^ distance) * CHUNK).into());
            let (is_wanted, other) = (self.compare(Cond::Eq, Byte, chunks, wanted), self.op2(PSHUFB, other, indexes));
            result = self.blend(Byte, result, other, is_wanted);
        }
        result
    }

    /// Two instructions do, if the bytes of each chunk of the result come from at most four words of the table.
    fn permute_words_first(&mut self, table: VReg, index: &impl Fn(u32) -> u32) -> Option<VReg> {
        let words_of = |chunk: u32| {
            let mut words: Vec<u32> = (chunk * CHUNK..(chunk + 1) * CHUNK).map(|at| index(at) / 4).collect();
            words.sort_unstable();
            words.dedup();
            (words.len() <= 4).then_some(words)
        };
        let words: Vec<Vec<u32>> = (0..self.bytes / CHUNK).map(words_of).collect::<Option<_>>()?;
        let sources = self.lanes(Int, |at| words[at as usize / 4].get(at as usize % 4).map_or(0, |&word| word.into()));
        let within = self.lanes(Byte, |at| {
            let word = words[(at / CHUNK) as usize].partition_point(|&word| word < index(at) / 4);
            (4 * word as u32 + index(at) % 4).into()
        });
        let gathered = self.op2(PERMD, sources, table);
        Some(self.op2(PSHUFB, gathered, within))
    }

    /// Byte `i` of the result is byte `index(i)` of the table.
    fn permute_bytes_by(&mut self, table: In, index: impl Fn(u32) -> u32) -> VReg {
        let (table, mut result) = (self.register(table), None);
        if (0..self.bytes).any(|at| (index(at) ^ at) >= CHUNK)
            && let Some(result) = self.permute_words_first(table, &index)
        {
            return result;
        }
        for distance in 0..self.bytes.div_ceil(CHUNK) {
            let is_wanted = |at: u32| (index(at) ^ at) / CHUNK == distance;
            if (0..self.bytes).any(is_wanted) {
                let indexes = self.lanes(Byte, |at| if is_wanted(at) { (index(at) % CHUNK).into() } else { NO_BYTE });
                let other = self.exchange_chunks(table, distance);
                let part = self.op2(PSHUFB, other, indexes);
                result = Some(result.map_or(part, |result| self.op2(POR, result, part)));
            }
        }
        result.expect("every byte comes from some chunk")
    }

    pub(super) fn compress(&mut self, lane: Primitive, x: In, mask: In, is_reversed: bool) -> VReg {
        let (x, mask, rep) = (self.register(x), self.register(mask), self.rep());
        if self.is_avx512 {
            // The zeroing forms wait for the old value of their destination on some CPUs, so it is cleared first.
            let op = match is_reversed {
                true => sized(lane, [PEXPANDB, PEXPANDW, PEXPANDD, PEXPANDQ]),
                false => sized(lane, [PCOMPRESSB, PCOMPRESSW, PCOMPRESSD, PCOMPRESSQ]),
            };
            let (src, mask, len) = (self.operand(op, x, Role::LateUse), self.operand(op, mask, Role::Use), self.len());
            return self.finish((op, rep, Role::Def), move |e, dst| {
                let (dst, src, evex) = (e.xmm(dst), e.xmm(src), asm::x64::Evex::merging(e.mask(mask)));
                let (reg, rm) = if is_reversed { (dst, src) } else { (src, dst) };
                e.asm.zero_xmm(dst);
                e.asm.vop(op, len, [reg.into(), asm::x64::AnyReg(0)], rm.into(), None, evex);
            });
        }
        let (bits, len) = (self.mask_bits(Int, mask.into()), self.len());
        let table = if is_reversed { &EXPANSIONS } else { &COMPRESSIONS };
        let table = self.scalar_constant(Rep::Int64, table.as_ptr().expose_provenance() as i64);
        let [table, bits] = [table, bits].map(|scalar| self.operand(PMOVSXBD, scalar, Role::Use));
        let indexes = self.finish((PMOVSXBD, rep, Role::Def), move |e, dst| {
            e.asm.vop2(PMOVSXBD, len, e.xmm(dst), Mem::indexed(e.gpr(table), e.gpr(bits), 8, 0));
        });
        let moved = if self.bytes == 32 { self.op2(PERMD, indexes, x) } else { self.op2(PERMILPS, x, indexes) };
        let is_used = self.op1_imm(PSRAD_IMM, indexes, 31);
        self.op2(PAND, moved, is_used)
    }
}
