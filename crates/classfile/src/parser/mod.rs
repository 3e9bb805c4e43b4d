//! Reads a class file into the model. Of a trusted class only the outer structure is checked.

mod annotations;
mod class_attributes;
mod members;

use crate::error::{ClassFileError, ErrorKind, Result, require};
use crate::reader::{Reader, rows};
use crate::{Access, ClassFile, ConstantPool, Name, Version};

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions {
    /// The newest class file version that the JDK supports: its feature release plus 44.
    pub max_major: u16,
    pub enable_preview: bool,
    /// For the JDK's own classes: skips the costly format checks.
    pub trusted: bool,
}

/// What the rest of the file is read against.
struct Parser<'p, 'a> {
    pool: &'p ConstantPool<'a>,
    version: Version,
}

pub fn parse<'a>(bytes: &'a [u8], options: &ParseOptions) -> Result<ClassFile<'a>> {
    parse_named(bytes, None, options)
}

/// An error speaks of the class by the `expected` name, if the file has not given its own by then.
pub fn parse_named<'a>(bytes: &'a [u8], expected: Option<Name>, options: &ParseOptions) -> Result<ClassFile<'a>> {
    let mut class = ClassFile::default();
    match parse_into(&mut class, bytes, options) {
        Ok(()) => Ok(class),
        Err(mut error) => {
            let name = Some(class.name).filter(|name| !name.is_empty()).or(expected);
            let names_class = error.kind == ErrorKind::ClassFormat && error.message != "Truncated class file";
            if let Some(name) = name.filter(|_| names_class) {
                error.message += &format!(" in class file {name}");
            }
            Err(error)
        }
    }
}

fn parse_into<'a>(class: &mut ClassFile<'a>, bytes: &'a [u8], options: &ParseOptions) -> Result<()> {
    let reader = &mut Reader(bytes);
    let magic = reader.u32()?;
    require!(magic == 0xcafe_babe, "Incompatible magic value {magic}");
    let version = Version { minor: reader.u16()?, major: reader.u16()? };
    let header = read_header(bytes, reader);
    // A newer version may have constants that we cannot read, so its error comes first.
    let name = header.as_ref().ok().and_then(|(pool, _, this_class)| pool.try_class_name(*this_class));
    check_version(version, name.unwrap_or(Name::new("<Unknown>")), options)?;
    let (pool, access, this_class) = header?;
    let parser = Parser { pool: &pool, version };
    class.version = version;
    class.this_class = this_class;
    class.name = parser.class_name(this_class, "this class")?;
    class.access = parser.class_access(access);
    if class.access.contains(Access::MODULE) {
        let message = format!("{} is not a class because access_flag ACC_MODULE is set", class.name);
        return Err(ClassFileError { kind: ErrorKind::NoClassDefFound, message });
    }
    class.super_name = match reader.u16()? {
        0 if class.name == Name::OBJECT => None,
        index => Some(parser.class_name(index, "superclass")?),
    };
    class.interfaces =
        rows(reader.table(2)?).map(|[index]| parser.class_name(index, "interface")).collect::<Result<_>>()?;
    class.fields = read_list(reader, |reader| parser.field(reader))?;
    class.methods = read_list(reader, |reader| parser.method(reader))?;
    parser.class_attributes(reader, class)?;
    require!(reader.0.is_empty(), "Extra bytes at the end");
    class.pool = pool;
    if options.trusted { Ok(()) } else { crate::format::check(class) }
}

/// The pool, the access flags and `this_class`.
fn read_header<'a>(bytes: &'a [u8], reader: &mut Reader<'a>) -> Result<(ConstantPool<'a>, u16, u16)> {
    Ok((ConstantPool::scan(bytes, reader)?, reader.u16()?, reader.u16()?))
}

fn check_version(version: Version, name: Name, options: &ParseOptions) -> Result<()> {
    let (Version { major, minor }, newest) = (version, options.max_major);
    let message = if major < 45 {
        format!("{name} (class file version {major}.{minor}) was compiled with an invalid major version")
    } else if major > newest {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime (class file version {major}.{minor}), \
             this version of the Java Runtime only recognizes class file versions up to {newest}.0"
        )
    } else if major < 56 || minor == 0 {
        return Ok(());
    } else if !version.is_preview() {
        format!("{name} (class file version {major}.{minor}) was compiled with an invalid non-zero minor version")
    } else if major != newest {
        format!(
            "{name} (class file version {major}.{minor}) was compiled with preview features that are unsupported. \
             This version of the Java Runtime only recognizes preview features for class file version {newest}.{minor}"
        )
    } else if !options.enable_preview {
        format!(
            "Preview features are not enabled for {name} (class file version {major}.{minor}). \
             Try running with '--enable-preview'"
        )
    } else {
        return Ok(());
    };
    Err(ClassFileError { kind: ErrorKind::UnsupportedVersion, message })
}

/// A two-byte count, then that many items.
fn read_list<'a, T>(reader: &mut Reader<'a>, mut item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    let count = usize::from(reader.u16()?);
    let mut list = Vec::with_capacity(count.min(reader.0.len()));
    for _ in 0..count {
        list.push(item(reader)?);
    }
    Ok(list)
}

/// Stores the content of an attribute that may appear only once.
#[inline]
fn set_once<T>(slot: &mut Option<T>, value: T, attribute: Name) -> Result<()> {
    require!(slot.is_none(), "Multiple '{attribute}' attributes");
    *slot = Some(value);
    Ok(())
}

#[cold]
fn bad_index(index: u16, role: &str) -> ClassFileError {
    ClassFileError::format(format!("Invalid constant pool index {index} for {role}"))
}

impl<'a> Parser<'_, 'a> {
    #[inline]
    fn utf8(&self, index: u16, role: &str) -> Result<Name<'a>> {
        self.pool.try_utf8(index).ok_or_else(|| bad_index(index, role))
    }

    fn class_name(&self, index: u16, role: &str) -> Result<Name<'a>> {
        self.pool.try_class_name(index).ok_or_else(|| bad_index(index, role))
    }

    fn class_index(&self, index: u16, role: &str) -> Result<u16> {
        self.class_name(index, role).map(|_| index)
    }

    fn optional_class_index(&self, index: u16, role: &str) -> Result<Option<u16>> {
        (index != 0).then(|| self.class_index(index, role)).transpose()
    }

    fn class_indices(&self, body: &mut Reader<'a>, role: &str) -> Result<Vec<u16>> {
        read_list(body, |body| self.class_index(body.u16()?, role))
    }

    /// Keeps the flags that mean something on a class of this version.
    fn class_access(&self, bits: u16) -> Access {
        let mut access = Access::from_bits_retain(bits & if self.version.major >= 53 { 0xf631 } else { 0x7631 });
        if access.contains(Access::INTERFACE) && self.version.major < 50 {
            // Old compilers left it out.
            access |= Access::ABSTRACT;
        }
        access
    }

    /// Reads a list of attributes. `read` says whether it knew the attribute, and must then have read all of it.
    #[inline]
    fn attributes(
        &self,
        reader: &mut Reader<'a>,
        mut read: impl FnMut(Name<'a>, &mut Reader<'a>) -> Result<bool>,
    ) -> Result<()> {
        for _ in 0..reader.u16()? {
            let name = self.utf8(reader.u16()?, "attribute name")?;
            let length = reader.u32()?;
            let mut body = Reader(reader.bytes(length as usize)?);
            let is_known = read(name, &mut body)?;
            require!(!is_known || body.0.is_empty(), "Wrong {name} attribute length {length}");
        }
        Ok(())
    }
}
