//! Any bytes are parsed and verified without a panic, and whatever is accepted can be analysed and compiled.

#![no_main]

use std::sync::LazyLock;

use asm::x64::CpuFeatures;
use classfile::bytecode::Insn;
use classfile::flow::SlotMaps;
use classfile::{Access, ClassFile, Code, Hierarchy, MethodInfo, Name, ParseOptions};
use codegen::abi::Stubs;
use codegen::baseline::{Call, Dispatch, KnownField, Lock, Request, Settings, Site};
use layout::{ClassId, HeapGeometry, RefEncoding};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ParseOptions { max_major: 72, enable_preview: true, trusted: false };
    let Ok(class) = classfile::parse(bytes, &options) else { return };
    if classfile::verify(&class, &mut AnyClasses(&class)).is_err() {
        return;
    }
    for method in &class.methods {
        let Ok(inlined) = classfile::inline_subroutines(&class, method) else { continue };
        if let Some(code) = &inlined.or_else(|| class.code(method)) {
            analyse(&class, method, code);
            compile(&class, method, code, bytes.len());
        }
    }
});

/// The slot maps must agree with every load, since the verifier has.
fn analyse(class: &ClassFile, method: &MethodInfo, code: &Code) {
    let maps = SlotMaps::for_code(&class.pool, method, code);
    let reachable = maps.blocks().iter().filter(|block| block.is_reachable);
    for (bci, insn) in reachable.flat_map(|block| block.instructions(code)).take(64) {
        let map = maps.at(bci);
        assert!(map.stack.len() <= code.max_stack.into());
        if let Insn::Load(kind, local) = insn {
            assert_eq!(map.locals[usize::from(local)].kind(), Some(kind));
        }
        if matches!(insn, Insn::GetField(_) | Insn::ArrayLoad(_) | Insn::Throw) {
            classfile::null_pointer_message(class, method, code.original_bci(bci));
        }
    }
}

/// The low bits of `choices` select among the compiler's modes.
fn compile(class: &ClassFile, method: &MethodInfo, code: &Code, choices: usize) {
    static STUBS: LazyLock<Stubs> = LazyLock::new(|| Stubs::placeholders(0x1000));
    static FEATURES: LazyLock<CpuFeatures> = LazyLock::new(CpuFeatures::detect);
    let geometry = HeapGeometry { references: RefEncoding::Wide, card_base: 0x1000 };
    let settings = Settings { features: *FEATURES, geometry, profiling: true, values: choices & 1 != 0 };
    let request = Request {
        pool: &class.pool,
        descriptor: method.method_descriptor(),
        code: Some(code),
        is_static: method.is_static(),
        is_constructor: method.name == Name::INIT,
        runs_once: method.name == Name::CLINIT,
        lock: if method.access.contains(Access::SYNCHRONIZED) { Lock::Mirror(0x1000) } else { Lock::None },
        cell: 0x1000,
        method: 0x1000,
        fast_path: None,
        registers_finalizer: false,
        resumable: choices & 2 != 0,
        marks: (choices & 10 == 10).then_some(0x1000),
    };
    let compiled = codegen::compile_baseline(&request, &settings, &STUBS, &mut Linkage { is_resolved: choices & 4 != 0 });
    assert!(compiled.sites.iter().all(|site| site.depth == Site::PROLOGUE || site.depth <= compiled.frame.operands));
}

/// A world in which every name is a class, and its length says of which kind.
struct AnyClasses<'a>(&'a ClassFile<'a>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Loaded<'a> {
    Current,
    Other(Name<'a>),
}

impl<'a> Hierarchy<'a> for AnyClasses<'a> {
    type Class = Loaded<'a>;
    type Error = ();

    fn current(&self) -> Loaded<'a> {
        Loaded::Current
    }

    fn load(&mut self, name: Name<'a>) -> Result<Loaded<'a>, ()> {
        Ok(if name == self.0.name { Loaded::Current } else { Loaded::Other(name) })
    }

    fn superclass(&self, class: Loaded<'a>) -> Option<Loaded<'a>> {
        let name = match class {
            Loaded::Current => self.0.super_name?,
            Loaded::Other(name) if name == "java/lang/Object" => return None,
            Loaded::Other(name) if name.0.ends_with(b"Exception") || name.0.ends_with(b"Error") => {
                Name::new("java/lang/Throwable")
            }
            Loaded::Other(_) => Name::new("java/lang/Object"),
        };
        Some(Loaded::Other(name))
    }

    fn file(&self, class: Loaded<'a>) -> &'a ClassFile<'a> {
        static KINDS: LazyLock<[ClassFile; 2]> = LazyLock::new(|| {
            [Access::PUBLIC, Access::INTERFACE].map(|access| ClassFile { access, ..Default::default() })
        });
        match class {
            Loaded::Current => self.0,
            Loaded::Other(name) => &KINDS[name.0.len() % 2],
        }
    }

    fn is_in_current_package(&self, class: Loaded<'a>) -> bool {
        class == Loaded::Current
    }
}

/// Either everything is resolved already, or nothing is.
struct Linkage {
    is_resolved: bool,
}

impl baseline::Environment for Linkage {
    fn new_cell(&mut self) -> u32 {
        0x1000
    }

    fn record(&mut self, _: u32, _: u32) -> u32 {
        0x1000
    }

    fn boolean_array(&mut self) -> ClassId {
        ClassId::from_address(0x1000).expect("a low address")
    }

    fn resolved(&mut self, _: &Insn) -> Option<u64> {
        self.is_resolved.then_some(0x1000)
    }

    fn link(&mut self, _: &Insn, _: u32) -> bool {
        self.is_resolved
    }

    fn field(&mut self, _: &Insn) -> Option<KnownField> {
        self.is_resolved.then_some(KnownField { place: 16, volatile: false })
    }

    fn call(&mut self, insn: &Insn) -> Call {
        match insn {
            Insn::InvokeDynamic(_) => Call::Linked,
            Insn::Invoke(classfile::bytecode::InvokeKind::Virtual, _) => Call::Dispatch(Dispatch::Any),
            _ => Call::Direct(self.is_resolved.then_some(0x1000)),
        }
    }
}
