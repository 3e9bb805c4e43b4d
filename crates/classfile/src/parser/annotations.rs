//! Finds the JDK-internal annotations. Malformed annotations are for reflection to report, so here they end the scan.

use crate::reader::{Reader, Truncated};
use crate::{Annotations, Constant, ConstantPool, Name, VmAnnotations};

/// How deeply annotation values may nest before the scan gives up.
const MAX_NESTING: u32 = 64;

#[derive(Default)]
pub(super) struct Found {
    pub flags: VmAnnotations,
    pub multi_field_count: Option<i32>,
}

pub(super) fn scan(attribute: Option<&[u8]>, pool: &ConstantPool) -> Found {
    let mut found = Found::default();
    if let Some(attribute) = attribute {
        let _ = scan_into(&mut found, &mut Reader(attribute), pool);
    }
    found
}

fn scan_into(found: &mut Found, reader: &mut Reader, pool: &ConstantPool) -> Result<(), Truncated> {
    for _ in 0..reader.u16()? {
        let flag = VmAnnotations::of_type(pool.try_utf8(reader.u16()?).ok_or(Truncated)?);
        found.flags |= flag;
        if flag == VmAnnotations::MULTI_FIELD
            && let [0, 1, _, _, b'B' | b'S' | b'I', high, low, ..] = *reader.0
            && let Constant::Integer(count) = pool.get(u16::from_be_bytes([high, low]))
        {
            found.multi_field_count = Some(count);
        }
        skip_elements(reader, 0)?;
    }
    Ok(())
}

impl Annotations<'_> {
    /// Whether one of them has the type with this descriptor.
    pub fn contains(&self, descriptor: Name, pool: &ConstantPool) -> bool {
        let search = |mut reader: Reader| {
            for _ in 0..reader.u16()? {
                if pool.try_utf8(reader.u16()?) == Some(descriptor) {
                    return Ok(true);
                }
                skip_elements(&mut reader, 0)?;
            }
            Ok::<_, Truncated>(false)
        };
        self.visible.is_some_and(|attribute| search(Reader(attribute)).unwrap_or(false))
    }
}

fn skip_elements(reader: &mut Reader, depth: u32) -> Result<(), Truncated> {
    for _ in 0..reader.u16()? {
        reader.u16()?;
        skip_value(reader, depth)?;
    }
    Ok(())
}

fn skip_value(reader: &mut Reader, depth: u32) -> Result<(), Truncated> {
    let (tag, first_operand) = (reader.u8()?, reader.u16()?);
    match tag {
        b'@' | b'[' if depth == MAX_NESTING => Err(Truncated),
        b'@' => skip_elements(reader, depth + 1),
        b'[' => (0..first_operand).try_for_each(|_| skip_value(reader, depth + 1)),
        b'e' => reader.u16().map(drop),
        _ => Ok(()),
    }
}
