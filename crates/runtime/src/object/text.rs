//! Reads a `java.lang.String`.

use std::fmt;

use model::field_offset;

use crate::Ref;

pub(crate) const LATIN1: u8 = 0;

pub(crate) const UTF16: u8 = 1;

/// A string's characters as they are stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl<'t> Text<'t> {
    #[inline]
    pub fn of(string: Ref<'t>) -> Self {
        let Some(value) = string.field(field_offset!("java/lang/String", "value")).load() else {
            return Text::Latin1(&[]);
        };
        match string.get(field_offset!("java/lang/String", "coder")) {
            LATIN1 => Text::Latin1(value.elements()),
            _ => Text::Utf16(value.elements()),
        }
    }

    pub fn to_utf16(self) -> Vec<u16> {
        match self {
            Text::Latin1(bytes) => bytes.iter().copied().map(u16::from).collect(),
            Text::Utf16(units) => units.to_vec(),
        }
    }
}

/// With U+FFFD for unpaired surrogates.
impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&match self {
            Text::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
            Text::Utf16(units) => String::from_utf16_lossy(units),
        })
    }
}
