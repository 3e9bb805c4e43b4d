//! The baseline compiler: one pass from bytecode to machine code, on a method's first call.
//!
//! Operands stay constants, locals or registers until something needs them in their frame slots. Anything long or
//! rare is a call to a shared helper, which keeps the code small and quick to emit.

mod arithmetic;
mod calls;
mod compiler;
mod control;
mod environment;
mod item;
pub(crate) mod masm;
mod objects;
mod operands;
pub mod records;
mod targets;

use asm::Code as MachineCode;
use classfile::{Code, ConstantPool, MethodDescriptor};
use layout::HeapGeometry;

pub use environment::{Call, Environment, FastPath, KnownField};
use masm::MacroAssembler;

use crate::Cpu;
use crate::abi::BaselineFrame;
pub use crate::abi::Dispatch;

/// What stays the same for all methods of a run.
#[derive(Clone, Copy, Debug)]
pub struct Settings<C: Cpu> {
    pub features: C::Features,
    pub geometry: HeapGeometry,
    /// Count invocations, loops, branches and classes.
    pub profiling: bool,
    /// Value objects and flat arrays may exist.
    pub values: bool,
}

/// The method to compile.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub pool: &'a ConstantPool<'a>,
    pub descriptor: MethodDescriptor<'a>,
    /// A method without code calls `Entry::CallNative`.
    pub code: Option<&'a Code<'a>>,
    pub is_static: bool,
    pub is_constructor: bool,
    /// A class initializer, for which short code is better than fast code.
    pub runs_once: bool,
    pub lock: Lock,
    /// The addresses of the method's cell and of the runtime's method.
    pub cell: u32,
    pub method: usize,
    pub fast_path: Option<FastPath>,
    /// For `Object.<init>`.
    pub registers_finalizer: bool,
    /// Keep every operand in its slot between instructions, so that execution can start at any of them.
    pub resumable: bool,
    /// Makes resumable code debuggable. It is the address of a byte that stands for the whole method, followed by one
    /// for each byte of its bytecode. An instruction whose byte is not zero calls `Entry::Hook` first.
    pub marks: Option<u32>,
}

/// What a method locks while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    None,
    Receiver,
    /// The address of the class's mirror.
    Mirror(usize),
}

/// A return address inside a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub offset: u32,
    pub bci: u16,
    /// How many operand slots are in use, or [`Site::PROLOGUE`].
    pub depth: u16,
}

impl Site {
    /// The frame holds only the arguments, and the method's handlers do not apply yet.
    pub const PROLOGUE: u16 = u16::MAX;
}

/// Where a resumable compilation can be entered for one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResumePoint {
    pub bci: u32,
    /// Before the instruction. It is also a site, so an exception can be thrown from it.
    pub before: u32,
    /// The return address of its call, if it is an `invoke`.
    pub after_call: u32,
}

pub struct Compiled {
    pub code: MachineCode,
    pub frame: BaselineFrame,
    /// By offset.
    pub sites: Vec<Site>,
    /// The offset for each of the method's handlers that can be reached. It expects the exception as operand 0.
    pub handlers: Vec<u32>,
    /// By bytecode index; empty unless resumable.
    pub resume_points: Vec<ResumePoint>,
    /// The offset at which the frame is built and a synchronized method has yet to lock.
    pub before_lock: u32,
}

pub(crate) fn compile<M: MacroAssembler>(
    masm: M,
    request: &Request,
    settings: &Settings<M::Cpu>,
    environment: &mut dyn Environment,
) -> Compiled {
    compiler::Compiler::new(masm, request, settings, environment).run()
}
