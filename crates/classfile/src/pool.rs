//! The constant pool. Entries stay in the file's bytes and are decoded when asked for.

use crate::Name;
use crate::error::{ClassFileError, Result, require};
use crate::reader::{Reader, Truncated};

/// One entry. Its indices refer to the same pool, except `bootstrap`, an index into `BootstrapMethods`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, the slot after a long or double, or an index past the end.
    Unusable,
    Utf8(Name<'a>),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name_index: u16,
    },
    String {
        utf8_index: u16,
    },
    FieldRef {
        class_index: u16,
        name_and_type: u16,
    },
    MethodRef {
        class_index: u16,
        name_and_type: u16,
    },
    InterfaceMethodRef {
        class_index: u16,
        name_and_type: u16,
    },
    NameAndType {
        name_index: u16,
        descriptor_index: u16,
    },
    MethodHandle {
        kind: ReferenceKind,
        member_index: u16,
    },
    MethodType {
        descriptor_index: u16,
    },
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module {
        name_index: u16,
    },
    Package {
        name_index: u16,
    },
}

impl Constant<'_> {
    /// Whether `ldc` or a bootstrap argument may name it.
    pub fn is_loadable(&self) -> bool {
        use Constant::*;
        matches!(
            self,
            Integer(_)
                | Float(_)
                | Long(_)
                | Double(_)
                | Class { .. }
                | String { .. }
                | MethodHandle { .. }
                | MethodType { .. }
                | Dynamic { .. }
        )
    }
}

/// What a method handle does (JVMS 5.4.3.5). `as u8` gives the number that the class library uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_number(number: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(number).checked_sub(1)?).copied()
    }

    pub fn is_field(self) -> bool {
        self as u8 <= ReferenceKind::PutStatic as u8
    }
}

/// A field or method reference, with its name and descriptor looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub is_interface: bool,
}

/// A dynamic call site or constant, with its name and descriptor looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into [`crate::ClassFile::bootstrap_methods`].
    pub bootstrap: u16,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
}

/// The plain accessors panic on an entry of the wrong kind, which parsing and verification rule out for every index
/// in the file. Indices from elsewhere go through [`get`](Self::get) or a `try_` accessor.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    file: &'a [u8],
    /// Where each entry's tag is in the file; 0 for an unusable index.
    offsets: Vec<u32>,
    /// Where the last entry ends.
    end: u32,
}

const UTF8: u8 = 1;
const CLASS: u8 = 7;
const NAME_AND_TYPE: u8 = 12;

impl<'a> ConstantPool<'a> {
    /// Finds where each entry starts. `reader` holds the rest of `file`.
    pub(crate) fn scan(file: &'a [u8], reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        require!(count >= 1, "Illegal constant pool size {count}");
        let mut offsets = vec![0; count];
        let mut index = 1;
        while index < count {
            offsets[index] = (file.len() - reader.0.len()) as u32;
            let size = match reader.u8()? {
                UTF8 => usize::from(reader.u16()?),
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => {
                    require!(index + 1 < count, "Invalid constant pool entry {index}");
                    index += 1;
                    8
                }
                7 | 8 | 16 | 19 | 20 => 2,
                15 => {
                    let kind = ReferenceKind::from_number(reader.u8()?);
                    require!(kind.is_some(), "Bad method handle kind at constant pool index {index}");
                    2
                }
                tag => return Err(ClassFileError::format(format!("Unknown constant tag {tag}"))),
            };
            reader.bytes(size)?;
            index += 1;
        }
        Ok(ConstantPool { file, offsets, end: (file.len() - reader.0.len()) as u32 })
    }

    /// All of the class file.
    pub fn file_bytes(&self) -> &'a [u8] {
        self.file
    }

    /// The entries as they are in the file.
    pub fn entry_bytes(&self) -> &'a [u8] {
        self.offsets.get(1).map_or(&[], |&start| &self.file[start as usize..self.end as usize])
    }

    /// One more than the highest index.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The entry's tag (JVMS table 4.4-A), or 0 for an unusable index.
    #[inline]
    pub fn tag(&self, index: u16) -> u8 {
        self.entry(index).map_or(0, |(tag, _)| tag)
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index)).filter(|&&offset| offset != 0)?;
        let (&tag, body) = self.file.get(offset as usize..)?.split_first()?;
        Some((tag, Reader(body)))
    }

    #[inline]
    fn body(&self, index: u16, wanted_tag: u8) -> Option<Reader<'a>> {
        self.entry(index).and_then(|(tag, body)| (tag == wanted_tag).then_some(body))
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        self.entry(index).and_then(|(tag, body)| decode(tag, body).ok()).unwrap_or(Constant::Unusable)
    }

    #[inline]
    pub fn try_utf8(&self, index: u16) -> Option<Name<'a>> {
        self.body(index, UTF8)?.table(1).ok().map(Name)
    }

    #[inline]
    pub fn try_class_name(&self, index: u16) -> Option<Name<'a>> {
        self.try_utf8(self.body(index, CLASS)?.u16().ok()?)
    }

    #[inline]
    pub fn try_name_and_type(&self, index: u16) -> Option<(Name<'a>, Name<'a>)> {
        let mut body = self.body(index, NAME_AND_TYPE)?;
        Some((self.try_utf8(body.u16().ok()?)?, self.try_utf8(body.u16().ok()?)?))
    }

    pub fn try_member_ref(&self, index: u16) -> Option<MemberRef<'a>> {
        let (tag @ 9..=11, mut body) = self.entry(index)? else { return None };
        let class_index = body.u16().ok()?;
        let (name, descriptor) = self.try_name_and_type(body.u16().ok()?)?;
        Some(MemberRef { class_index, name, descriptor, is_interface: tag == 11 })
    }

    /// The `Class` constant of a field or method reference.
    #[inline]
    #[track_caller]
    pub fn member_class(&self, index: u16) -> u16 {
        let body = self.entry(index).filter(|entry| (9..=11).contains(&entry.0));
        body.and_then(|(_, mut body)| body.u16().ok()).expect("a field or method reference")
    }

    pub fn try_dynamic_ref(&self, index: u16) -> Option<DynamicRef<'a>> {
        let (17 | 18, mut body) = self.entry(index)? else { return None };
        let bootstrap = body.u16().ok()?;
        let (name, descriptor) = self.try_name_and_type(body.u16().ok()?)?;
        Some(DynamicRef { bootstrap, name, descriptor })
    }

    #[track_caller]
    pub fn utf8(&self, index: u16) -> Name<'a> {
        self.try_utf8(index).expect("a Utf8 constant")
    }

    #[track_caller]
    pub fn class_name(&self, index: u16) -> Name<'a> {
        self.try_class_name(index).expect("a Class constant")
    }

    /// The name, then the descriptor.
    #[track_caller]
    pub fn name_and_type(&self, index: u16) -> (Name<'a>, Name<'a>) {
        self.try_name_and_type(index).expect("a NameAndType constant")
    }

    #[track_caller]
    pub fn member_ref(&self, index: u16) -> MemberRef<'a> {
        self.try_member_ref(index).expect("a field or method reference")
    }

    #[track_caller]
    pub fn dynamic_ref(&self, index: u16) -> DynamicRef<'a> {
        self.try_dynamic_ref(index).expect("a Dynamic or InvokeDynamic constant")
    }
}

#[inline(always)]
fn decode(tag: u8, mut body: Reader<'_>) -> Result<Constant<'_>, Truncated> {
    Ok(match tag {
        UTF8 => Constant::Utf8(Name(body.table(1)?)),
        3 => Constant::Integer(body.u32()? as i32),
        4 => Constant::Float(f32::from_bits(body.u32()?)),
        5 => Constant::Long(body.u64()? as i64),
        6 => Constant::Double(f64::from_bits(body.u64()?)),
        CLASS => Constant::Class { name_index: body.u16()? },
        8 => Constant::String { utf8_index: body.u16()? },
        9 => Constant::FieldRef { class_index: body.u16()?, name_and_type: body.u16()? },
        10 => Constant::MethodRef { class_index: body.u16()?, name_and_type: body.u16()? },
        11 => Constant::InterfaceMethodRef { class_index: body.u16()?, name_and_type: body.u16()? },
        NAME_AND_TYPE => Constant::NameAndType { name_index: body.u16()?, descriptor_index: body.u16()? },
        15 => match ReferenceKind::from_number(body.u8()?) {
            Some(kind) => Constant::MethodHandle { kind, member_index: body.u16()? },
            None => Constant::Unusable,
        },
        16 => Constant::MethodType { descriptor_index: body.u16()? },
        17 => Constant::Dynamic { bootstrap: body.u16()?, name_and_type: body.u16()? },
        18 => Constant::InvokeDynamic { bootstrap: body.u16()?, name_and_type: body.u16()? },
        19 => Constant::Module { name_index: body.u16()? },
        20 => Constant::Package { name_index: body.u16()? },
        _ => Constant::Unusable,
    })
}
