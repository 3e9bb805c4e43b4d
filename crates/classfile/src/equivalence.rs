//! Whether two versions of a method do the same, though their constants may lie elsewhere in their pools.

use crate::bytecode::Insn;
use crate::{ClassFile, Code, Constant, Handler};

/// Constants that are one another's arguments more deeply than this count as different.
const MAX_NESTING: u32 = 16;

struct Files<'f>(&'f ClassFile<'f>, &'f ClassFile<'f>);

/// Both must be verified, or trusted.
pub fn are_equivalent((file, code): (&ClassFile, &Code), (other_file, other): (&ClassFile, &Code)) -> bool {
    let files = Files(file, other_file);
    let same_handler = |(a, b): (&Handler, &Handler)| {
        (a.start, a.end, a.target) == (b.start, b.end, b.target)
            && files.same_constant(a.catch_type.unwrap_or(0), b.catch_type.unwrap_or(0), 0)
    };
    (code.max_locals, code.bytecode.len(), code.handlers.len())
        == (other.max_locals, other.bytecode.len(), other.handlers.len())
        && code.handlers.iter().zip(&other.handlers).all(same_handler)
        && files.same_instructions(code, other)
}

fn constant_of(insn: &Insn) -> Option<u16> {
    use Insn::*;
    match *insn {
        Ldc(index)
        | GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | Invoke(_, index)
        | InvokeDynamic(index)
        | New(index)
        | NewReferenceArray(index)
        | NewMultiArray(index, _)
        | CheckCast(index)
        | InstanceOf(index) => Some(index),
        _ => None,
    }
}

impl Files<'_> {
    fn same_instructions(&self, code: &Code, other: &Code) -> bool {
        let (mut ours, mut theirs) = (code.instructions(), other.instructions());
        while let Some(((bci, insn), (_, other_insn))) = ours.next().zip(theirs.next()) {
            let own_bytes = &code.bytecode[bci as usize..ours.next_bci() as usize];
            let other_bytes = &other.bytecode[bci as usize..theirs.next_bci() as usize];
            let is_same = match constant_of(&insn).zip(constant_of(&other_insn)) {
                // The index follows the opcode, and takes at most two bytes.
                Some((a, b)) => {
                    own_bytes[0] == other_bytes[0]
                        && own_bytes.get(3..) == other_bytes.get(3..)
                        && self.same_constant(a, b, 0)
                }
                None => own_bytes == other_bytes,
            };
            if !is_same {
                return false;
            }
        }
        true
    }

    fn same_constant(&self, a: u16, b: u16, depth: u32) -> bool {
        use Constant::*;
        let (ours, theirs) = (&self.0.pool, &self.1.pool);
        if depth > MAX_NESTING || ours.tag(a) != theirs.tag(b) {
            return false;
        }
        let same = |a, b| self.same_constant(a, b, depth + 1);
        match (ours.get(a), theirs.get(b)) {
            (Unusable, Unusable) => true,
            (Utf8(a), Utf8(b)) => a == b,
            (Integer(a), Integer(b)) => a == b,
            (Long(a), Long(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits(),
            (Double(a), Double(b)) => a.to_bits() == b.to_bits(),
            (Class { name_index: a }, Class { name_index: b })
            | (String { utf8_index: a }, String { utf8_index: b })
            | (MethodType { descriptor_index: a }, MethodType { descriptor_index: b }) => same(a, b),
            (MethodHandle { kind, member_index: a }, MethodHandle { kind: other_kind, member_index: b }) => {
                kind == other_kind && same(a, b)
            }
            (FieldRef { .. } | MethodRef { .. } | InterfaceMethodRef { .. }, _) => {
                let (a, b) = (ours.member_ref(a), theirs.member_ref(b));
                (a.name, a.descriptor) == (b.name, b.descriptor) && same(a.class_index, b.class_index)
            }
            (Dynamic { .. } | InvokeDynamic { .. }, _) => {
                let (a, b) = (ours.dynamic_ref(a), theirs.dynamic_ref(b));
                let own = &self.0.bootstrap_methods[usize::from(a.bootstrap)];
                let other = &self.1.bootstrap_methods[usize::from(b.bootstrap)];
                (a.name, a.descriptor, own.arguments.len()) == (b.name, b.descriptor, other.arguments.len())
                    && same(own.method_handle, other.method_handle)
                    && own.arguments.iter().zip(&other.arguments).all(|(&a, &b)| same(a, b))
            }
            _ => false,
        }
    }
}
