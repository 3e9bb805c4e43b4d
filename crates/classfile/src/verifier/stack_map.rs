//! Reads a `StackMapTable` (JVMS 4.7.4), with the `early_larval` frames of JEP 401.

use super::frame::FieldSet;
use super::structure::Starts;
use super::{Hierarchy, Type, Verifier};
use crate::error::{ClassFileError, Result, ensure, require};
use crate::reader::Reader;
use std::ops::Range;

const EARLY_LARVAL: u8 = 246;

/// A declared frame. Its ranges are of [`StackMap::slots`], which frames share where they can.
#[derive(Clone)]
pub(super) struct Declared {
    pub bci: u32,
    pub locals: Range<usize>,
    pub stack: Range<usize>,
    pub is_this_uninitialized: bool,
    /// Means nothing once `this` is initialized.
    pub unset_fields: FieldSet,
}

#[derive(Default)]
pub(super) struct StackMap {
    /// In bytecode order.
    pub frames: Vec<Declared>,
    pub slots: Vec<Type>,
}

impl StackMap {
    pub fn at(&self, bci: u32) -> Result<&Declared> {
        let found = self.frames.binary_search_by_key(&bci, |frame| frame.bci);
        let missing = |_| ClassFileError::verify(format!("Expecting a stackmap frame at branch target {bci}"));
        found.map(|index| &self.frames[index]).map_err(missing)
    }

    fn has_uninitialized_this(&self, range: &Range<usize>) -> bool {
        self.slots[range.clone()].contains(&Type::UninitializedThis)
    }
}

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    /// The current frame must be the method's first.
    pub(super) fn read_stack_map(&mut self, starts: &Starts) -> Result<StackMap> {
        let Some(table) = self.code.stack_map.filter(|table| !table.is_empty()) else { return Ok(StackMap::default()) };
        let reader = &mut Reader(table);
        let count = reader.u16()?;
        let mut map =
            StackMap { frames: Vec::with_capacity(table.len().min(count.into())), slots: self.frame.locals.clone() };
        let mut frame = Declared {
            // One before the start, since each frame lies at least one after the last.
            bci: u32::MAX,
            locals: 0..map.slots.len(),
            stack: 0..0,
            is_this_uninitialized: self.frame.is_this_uninitialized,
            unset_fields: self.frame.unset_fields.clone(),
        };
        for _ in 0..count {
            self.read_frame(reader, starts, &mut map, &mut frame)?;
            require!(frame.locals.len() <= self.code.max_locals.into(), "StackMapTable format error: too many locals");
            require!(frame.stack.len() <= self.code.max_stack.into(), "StackMapTable format error: too deep a stack");
            ensure!(starts.contains(frame.bci), "StackMapTable error: bad offset");
            self.spend(frame.locals.len() + frame.unset_fields.words())?;
            map.frames.push(frame.clone());
        }
        require!(reader.0.is_empty(), "StackMapTable format error: wrong attribute size");
        Ok(map)
    }

    /// Turns the previous frame into the next.
    fn read_frame(
        &mut self,
        reader: &mut Reader,
        starts: &Starts,
        map: &mut StackMap,
        frame: &mut Declared,
    ) -> Result<()> {
        let mut tag = reader.u8()?;
        let is_early_larval = tag == EARLY_LARVAL && self.class.version.has_value_classes();
        if is_early_larval {
            frame.unset_fields = self.read_unset_fields(reader)?;
            tag = reader.u8()?;
        }
        require!(!(128..=EARLY_LARVAL).contains(&tag), "StackMapTable format error: reserved frame type {tag}");
        let distance = if tag < 128 { u16::from(tag % 64) } else { reader.u16()? };
        frame.bci = frame.bci.wrapping_add(1) + u32::from(distance);
        let mut stack_items = 0;
        match tag {
            64..=127 | 247 => stack_items = 1,
            248..=250 => {
                for _ in tag..251 {
                    let slots = match map.slots[frame.locals.clone()] {
                        [] => return Err(ClassFileError::format("StackMapTable format error: bad chop")),
                        [.., Type::Long | Type::Double, _] => 2,
                        _ => 1,
                    };
                    frame.locals.end -= slots;
                }
                frame.is_this_uninitialized = map.has_uninitialized_this(&frame.locals);
            }
            252..=254 => {
                let start = map.slots.len();
                map.slots.extend_from_within(frame.locals.clone());
                let added = self.read_types(reader, u16::from(tag - 251), Type::Top, starts, map)?;
                frame.locals = start..added.end;
                frame.is_this_uninitialized |= map.has_uninitialized_this(&added);
            }
            255 => {
                let count = reader.u16()?;
                frame.locals = self.read_types(reader, count, Type::Top, starts, map)?;
                frame.is_this_uninitialized = map.has_uninitialized_this(&frame.locals);
                stack_items = reader.u16()?;
            }
            _ => {}
        }
        frame.stack = self.read_types(reader, stack_items, Type::SecondHalf, starts, map)?;
        frame.is_this_uninitialized |= map.has_uninitialized_this(&frame.stack);
        ensure!(
            !is_early_larval || frame.is_this_uninitialized,
            "StackMapTable error: early_larval frame without uninitializedThis"
        );
        Ok(())
    }

    fn read_unset_fields(&self, reader: &mut Reader) -> Result<FieldSet> {
        let mut fields = FieldSet::default();
        for _ in 0..reader.u16()? {
            let field = self.class.pool.try_name_and_type(reader.u16()?);
            let number = field.and_then(|(name, descriptor)| self.members.strict_field_number(name, descriptor));
            fields.insert(
                number
                    .ok_or_else(|| ClassFileError::verify("StackMapTable error: unset field is not a strict field"))?,
            );
        }
        Ok(fields)
    }

    fn read_types(
        &mut self,
        reader: &mut Reader,
        count: u16,
        second_half: Type,
        starts: &Starts,
        map: &mut StackMap,
    ) -> Result<Range<usize>> {
        let start = map.slots.len();
        for _ in 0..count {
            self.read_type(reader, starts)?.append_to(&mut map.slots, second_half);
        }
        Ok(start..map.slots.len())
    }

    fn read_type(&mut self, reader: &mut Reader, starts: &Starts) -> Result<Type> {
        Ok(match reader.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => {
                let class = self.types.at(reader.u16()?);
                require!(class != Type::Top, "StackMapTable format error: bad class index");
                class
            }
            8 => {
                let bci = reader.u16()?;
                let is_new = starts.contains(bci.into()) && self.class_created_at(bci).is_some();
                require!(is_new, "StackMapTable format error: bad offset for Uninitialized");
                Type::Uninitialized(bci)
            }
            _ => return Err(ClassFileError::format("StackMapTable format error: bad verification type")),
        })
    }
}
