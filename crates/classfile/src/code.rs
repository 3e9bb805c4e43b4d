//! A method's `Code` attribute. Debug tables stay in the file's bytes until something asks for them.

use crate::Kind;

use crate::bytecode::{self, Instructions};
use crate::reader::rows;
use crate::{ConstantPool, Name};
use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: Cow<'a, [u8]>,
    /// In the order they are tried.
    pub handlers: Vec<Handler>,
    /// The body of the `StackMapTable` attribute.
    pub stack_map: Option<&'a [u8]>,
    /// The rows of all `LineNumberTable` attributes.
    pub(crate) line_table: Cow<'a, [u8]>,
    /// The rows of all `LocalVariableTable` attributes.
    pub(crate) variable_table: Cow<'a, [u8]>,
    /// The rows of all `LocalVariableTypeTable` attributes.
    pub(crate) variable_type_table: Cow<'a, [u8]>,
    /// For rewritten code: the index in the file's bytecode that each byte came from.
    pub(crate) origins: Option<Box<[u16]>>,
    /// Set if a debugger may look at the method's variables, which are then live wherever they are in scope. It has the
    /// kinds of the parameters, the receiver included.
    pub debugged_parameters: Option<Box<[Kind]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
    pub target: u32,
    /// A `Class` constant; `None` catches everything.
    pub catch_type: Option<u16>,
}

impl Handler {
    pub fn covers(&self, bci: u32) -> bool {
        self.start <= bci && bci < self.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    pub start: u32,
    pub line: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub slot: u16,
}

impl<'a> Code<'a> {
    pub fn instructions(&self) -> Instructions<'_> {
        bytecode::instructions(&self.bytecode)
    }

    /// Where the instruction at `bci` is in the file. It differs only where subroutines were inlined.
    pub fn original_bci(&self, bci: u32) -> u32 {
        let origin = self.origins.as_ref().and_then(|origins| origins.get(bci as usize));
        origin.map_or(bci, |&origin| origin.into())
    }

    /// The line table, in terms of [`original_bci`](Self::original_bci).
    pub fn lines(&self) -> impl Iterator<Item = LineNumber> {
        rows(&self.line_table).map(|[start, line]| LineNumber { start: start.into(), line })
    }

    pub fn line_at(&self, bci: u32) -> Option<u16> {
        let bci = self.original_bci(bci);
        // Of entries with one start, HotSpot takes the first on an exact match and otherwise the last.
        let exact = self.lines().find(|entry| entry.start == bci);
        let before = || self.lines().filter(|entry| entry.start < bci).max_by_key(|entry| entry.start);
        exact.or_else(before).map(|entry| entry.line)
    }

    /// The generic type of a variable, if it has one.
    pub fn generic_signature(&self, variable: &LocalVariable, pool: &ConstantPool<'a>) -> Option<Name<'a>> {
        let is_its_row =
            |&[start, _, _, _, slot]: &[u16; 5]| u32::from(start) == variable.start && slot == variable.slot;
        pool.try_utf8(rows(&self.variable_type_table).find(is_its_row)?[3])
    }

    /// The local variable table, in terms of [`original_bci`](Self::original_bci).
    pub fn local_variables(&self, pool: &ConstantPool<'a>) -> impl Iterator<Item = LocalVariable<'a>> {
        rows(&self.variable_table).filter_map(|[start, length, name, descriptor, slot]| {
            let (name, descriptor) = (pool.try_utf8(name)?, pool.try_utf8(descriptor)?);
            Some(LocalVariable {
                start: start.into(),
                end: u32::from(start) + u32::from(length),
                name,
                descriptor,
                slot,
            })
        })
    }
}
