//! Encodes machine instructions.

#![forbid(unsafe_code)]

pub mod aarch64;
mod code;
pub mod x64;

pub use code::Code;

/// A place in the code that jumps and addresses can name before its offset is known.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(u32);

/// What code that serves every CPU may ask of an assembler.
pub trait Assemble {
    fn new_label(&mut self) -> Label;
    /// Places `label` at the next instruction.
    fn bind(&mut self, label: Label);
    /// A new label at the next instruction.
    fn here(&mut self) -> Label;
    fn jmp(&mut self, label: Label);
    /// Calls or jumps to other generated code.
    fn call_abs(&mut self, target: usize);
    fn jmp_abs(&mut self, target: usize);
    /// Pads with no-ops.
    fn align(&mut self, alignment: u32);
    fn data(&mut self, data: &[u8]);
    /// Appends the address of `label` in eight bytes.
    fn label_address64(&mut self, label: Label);
    fn finish(self) -> Code;
}

/// Each assembler has these methods as its own too, so that its users need not import the trait.
macro_rules! assemble_by_own_methods {
    ($assembler:ty) => {
        impl $crate::Assemble for $assembler {
            $crate::assemble_by_own_methods! {
                new_label() -> Label, bind(label: Label) -> (), here() -> Label, jmp(label: Label) -> (),
                call_abs(target: usize) -> (), jmp_abs(target: usize) -> (), align(alignment: u32) -> (),
                data(data: &[u8]) -> (), label_address64(label: Label) -> ()
            }

            fn finish(self) -> Code {
                self.finish()
            }
        }
    };
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty),*) => {
        $(#[inline]
        fn $name(&mut self, $($parameter: $type),*) -> $result {
            self.$name($($parameter),*)
        })*
    };
}
use assemble_by_own_methods;
