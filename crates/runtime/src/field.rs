//! A field of a loaded class.

use std::fmt;

use classfile::{Access, FieldInfo, FieldType, Name, VmAnnotations};
use layout::{FieldSlot, Primitive, Storage};

use crate::values::FlatSlot;
use crate::{Class, Handle, JResult, Thread, Value};

pub struct Field {
    pub class: &'static Class,
    pub name: Name<'static>,
    pub descriptor: Name<'static>,
    pub access: Access,
    /// Those that count for this class's loader.
    pub annotations: VmAnnotations,
    pub info: &'static FieldInfo<'static>,
    pub slot: FieldSlot,
    /// Its place in `Class::fields`, which for a declared field is its place in the class file.
    pub index: u16,
    /// Added by the VM, and hidden from reflection.
    pub injected: bool,
}

impl Field {
    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_final(&self) -> bool {
        self.access.contains(Access::FINAL)
    }

    pub fn field_type(&self) -> FieldType<'static> {
        FieldType::new(self.descriptor)
    }

    /// Whether not even reflection may change the field once it is initialized.
    pub fn is_trusted_final(&self) -> bool {
        self.is_final()
            && (self.is_static()
                || self.class.is_hidden
                || self.class.is_record()
                || self.access.contains(Access::STRICT_INIT))
    }

    /// Reads the field of `holder`, which for a static field is the class's mirror.
    pub fn load(&self, t: &mut Thread, holder: Handle) -> JResult<Value> {
        let offset = self.slot.offset;
        if self.slot.volatile {
            crate::ordering::before_volatile_load();
        }
        let value = match self.slot.storage {
            Storage::Reference => Value::Ref(t.get_ref(holder, offset)),
            Storage::Flat(flat) => Value::Ref(FlatSlot::new(holder, offset as usize, flat).load(t)?),
            Storage::Primitive(Primitive::Boolean) => Value::Int(holder.get::<u8>(offset).into()),
            Storage::Primitive(Primitive::Byte) => Value::Int(holder.get::<i8>(offset).into()),
            Storage::Primitive(Primitive::Char) => Value::Int(holder.get::<u16>(offset).into()),
            Storage::Primitive(Primitive::Short) => Value::Int(holder.get::<i16>(offset).into()),
            Storage::Primitive(Primitive::Int) => Value::Int(holder.get(offset)),
            Storage::Primitive(Primitive::Long) => Value::Long(holder.get(offset)),
            Storage::Primitive(Primitive::Float) => Value::Float(holder.get(offset)),
            Storage::Primitive(Primitive::Double) => Value::Double(holder.get(offset)),
        };
        self.fence_if_volatile();
        Ok(value)
    }

    /// Writes the field of `holder`. `value` must be of the field's kind.
    pub fn store(&self, t: &mut Thread, holder: Handle, value: Value) -> JResult<()> {
        let offset = self.slot.offset;
        self.fence_if_volatile();
        match (self.slot.storage, value) {
            (_, Value::Ref(None)) if self.slot.null_restricted => {
                return Err(t.throw(
                    "java/lang/NullPointerException",
                    format!("Cannot store null in the null-restricted field {self}"),
                ));
            }
            (Storage::Flat(flat), Value::Ref(value)) => FlatSlot::new(holder, offset as usize, flat).store(t, value)?,
            (Storage::Reference, Value::Ref(value)) => t.set_ref(holder, offset, value),
            (Storage::Primitive(Primitive::Boolean), Value::Int(value)) => holder.set(offset, value as u8 & 1),
            (Storage::Primitive(Primitive::Byte), Value::Int(value)) => holder.set(offset, value as u8),
            (Storage::Primitive(Primitive::Char | Primitive::Short), Value::Int(value)) => {
                holder.set(offset, value as u16)
            }
            (Storage::Primitive(Primitive::Int), Value::Int(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Long), Value::Long(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Float), Value::Float(value)) => holder.set(offset, value),
            (Storage::Primitive(Primitive::Double), Value::Double(value)) => holder.set(offset, value),
            _ => return Err(t.throw("java/lang/InternalError", format!("{value:?} does not fit the field {self}"))),
        }
        self.fence_if_volatile();
        Ok(())
    }

    fn fence_if_volatile(&self) {
        if self.slot.volatile {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }
}

/// How a field or element of this type is stored when it is not flat.
pub fn storage_of(field_type: FieldType) -> Storage {
    Primitive::from_letter(field_type.letter()).map_or(Storage::Reference, Storage::Primitive)
}

/// `p.C.name`
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}

crate::compared_by_address!(Field);
