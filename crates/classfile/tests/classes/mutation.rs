//! Damaged classes are refused without a panic, and whatever is accepted can be analysed.

use crate::assembler::*;
use crate::library::verdict;
use crate::subroutines::{FINALLY, NESTED, check_inlining};
use classfile::bytecode::Insn;
use classfile::flow::SlotMaps;
use classfile::{ClassFile, null_pointer_message};

const ROUNDS: usize = 30_000;

fn seeds() -> [Vec<u8>; 5] {
    let objects = Method {
        handlers: &[[0, 13, 23]],
        attributes: &[
            ("StackMapTable", "0002 ff000a 0002 07 @[LLeft; 04 0002 08 0000 08 0000  4c 07 @java/lang/Throwable"),
            ("LocalVariableTable", "0001 0000 0003 'all '[LLeft; 0000"),
        ],
        ..method(
            "([LLeft;J)LBase;",
            "bb @Right 59 2a be 990004 00 b7 @Right#<init>:()V 2a 1f 88 32 b4 @Base#next:LBase; 5f 57 b0 bf",
        )
    };
    let larval = Method {
        attributes: &[("StackMapTable", "0001 f6 0001 #x:I 04")],
        ..constructor("(I)V", "1b 990003 2a 03 b5 @T#x:I 2a b7 @java/lang/Object#<init>:()V b1")
    };
    let attributes = &[
        ("InnerClasses", "0001 @T$I @T 'I 0028"),
        ("Record", "0001 'x 'I 0000"),
        ("LoadableDescriptors", "0001 'LBase;"),
        ("RuntimeVisibleAnnotations", "0001 'LA; 0001 'v 5b0001 40 'LA; 0000"),
    ];
    [
        Class { major: 49, methods: &[FINALLY], ..CLASS }.assemble(),
        Class { major: 49, methods: &[NESTED], ..CLASS }.assemble(),
        Class { major: 49, methods: &[objects], ..CLASS }.assemble(),
        Class { methods: &[objects], ..CLASS }.assemble(),
        Class { fields: &[(FINAL | STRICT, "x", "I")], methods: &[larval], attributes, ..VALUE_CLASS }.assemble(),
    ]
}

/// The slot maps must agree with every load, since the verifier has.
fn analyse(class: &ClassFile) {
    for method in &class.methods {
        let Some(code) = &class.code(method).filter(|code| code.max_locals < 100) else { continue };
        let maps = SlotMaps::for_code(&class.pool, method, code);
        for (bci, insn) in
            maps.blocks().iter().filter(|block| block.is_reachable).flat_map(|block| block.instructions(code))
        {
            let map = maps.at(bci);
            assert!(map.stack.len() <= code.max_stack.into());
            if let Insn::Load(kind, local) = insn {
                assert_eq!(map.locals[usize::from(local)].kind(), Some(kind));
            }
            assert!(null_pointer_message(class, method, bci).is_none_or(|message| message.starts_with("Cannot ")));
        }
    }
}

#[test]
fn mutated_classes_never_panic() {
    let mut state = 0x5eed_u64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for seed in seeds() {
        assert_eq!(verdict(load(seed.clone()).unwrap()), "ok");
        let mut accepted = 0;
        for _ in 0..ROUNDS {
            let mut bytes = seed.clone();
            for _ in 0..=random(3) {
                let at = random(bytes.len());
                bytes[at] = if random(2) == 0 {
                    random(256) as u8
                } else {
                    bytes[at].wrapping_add(random(9) as u8).wrapping_sub(4)
                };
            }
            if let Some(class) = load(bytes).ok().filter(|class| verdict(class) == "ok") {
                accepted += 1;
                analyse(check_inlining(class).unwrap_or(class));
            }
        }
        assert!((ROUNDS / 50..ROUNDS / 2).contains(&accepted), "{accepted} accepted");
    }
}
