//! Reads and writes any field, flat or not, by its description.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use layout::{Primitive, Storage};
use model::{Class, Field, strict_statics};

use crate::values::FlatSlot;
use crate::{Handle, JResult, OrThrow, Thread, Value};

impl<'s> Thread<'s> {
    /// Reads the field of `holder`, which for a static field is the class's mirror.
    pub fn load_field(&mut self, field: &Field, holder: Handle) -> JResult<Value<'s>> {
        let offset = field.slot.offset;
        if field.slot.volatile {
            before_volatile_load();
        }
        let value = match field.slot.storage {
            Storage::Reference => Value::Ref(self.get_ref(holder, offset)),
            Storage::Flat(flat) => Value::Ref(FlatSlot::new(holder, offset as usize, flat).load(self)?),
            Storage::Primitive(Primitive::Boolean) => Value::Int(holder.get::<u8>(offset).into()),
            Storage::Primitive(Primitive::Byte) => Value::Int(holder.get::<i8>(offset).into()),
            Storage::Primitive(Primitive::Char) => Value::Int(holder.get::<u16>(offset).into()),
            Storage::Primitive(Primitive::Short) => Value::Int(holder.get::<i16>(offset).into()),
            Storage::Primitive(Primitive::Int) => Value::Int(holder.get(offset)),
            Storage::Primitive(Primitive::Long) => Value::Long(holder.get(offset)),
            Storage::Primitive(Primitive::Float) => Value::Float(holder.get(offset)),
            Storage::Primitive(Primitive::Double) => Value::Double(holder.get(offset)),
        };
        fence_if_volatile(field);
        Ok(value)
    }

    /// Writes the field of `holder`. `value` must be of the field's kind.
    pub fn store_field(&mut self, field: &Field, holder: Handle, value: Value) -> JResult<()> {
        let offset = field.slot.offset;
        fence_if_volatile(field);
        match (field.slot.storage, value) {
            (_, Value::Ref(None)) if field.slot.null_restricted => {
                return Err(self.throw(
                    "java/lang/NullPointerException",
                    format!("Cannot store null in the null-restricted field {field}"),
                ));
            }
            (Storage::Flat(flat), Value::Ref(value)) => {
                FlatSlot::new(holder, offset as usize, flat).store(self, value)?
            }
            (Storage::Reference, Value::Ref(value)) => self.set_ref(holder, offset, value),
            (Storage::Primitive(Primitive::Boolean), Value::Int(value)) => holder.set(offset, value as u8 & 1),
            (Storage::Primitive(Primitive::Byte), Value::Int(value)) => holder.set(offset, value as u8),
            (Storage::Primitive(Primitive::Char | Primitive::Short), Value::Int(value)) => {
                holder.set(offset, value as u16)
            }
            (Storage::Primitive(Primitive::Int), Value::Int(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Long), Value::Long(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Float), Value::Float(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Double), Value::Double(value)) => holder.set(offset, value),
            _ => return Err(self.throw("java/lang/InternalError", format!("{value:?} does not fit the field {field}"))),
        }
        fence_if_volatile(field);
        Ok(())
    }

    /// Call this before each access to a static field whose class may still be initializing.
    pub fn note_static_access(&mut self, field: &Field, is_write: bool) -> JResult<()> {
        if !field.is_strict_static() || !self.is_initializing(field.class()) {
            return Ok(());
        }
        strict_statics::note_access(field, is_write).or_throw(self)
    }

    /// Whether this thread is running the class's initializer.
    pub fn is_initializing(&self, class: &Class) -> bool {
        class.initialization.thread.load(Relaxed) == std::ptr::from_ref(self).addr()
    }
}

fn fence_if_volatile(field: &Field) {
    if field.slot.volatile {
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    }
}

/// Precedes a volatile read that is made of plain loads. Generated code ends a volatile write with no fence where it
/// can count on the next volatile read to wait for it.
#[inline]
pub fn before_volatile_load() {
    if <codegen::Host as codegen::Cpu>::IS_WEAKLY_ORDERED {
        fence(SeqCst);
    }
}
