//! Text as class files hold it: modified UTF-8 (JVMS 4.4.7).

use std::borrow::Cow;
use std::fmt;

/// Borrowed modified UTF-8: a class or member name, a descriptor, or a string constant.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name<'a>(pub &'a [u8]);

impl<'a> Name<'a> {
    pub const OBJECT: Name<'static> = Name::new("java/lang/Object");
    pub const INIT: Name<'static> = Name::new("<init>");
    pub const CLINIT: Name<'static> = Name::new("<clinit>");

    /// For text without NUL or supplementary characters. Other text needs [`str_to_modified_utf8`].
    pub const fn new(text: &'a str) -> Self {
        Name(text.as_bytes())
    }

    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    pub const fn len(self) -> usize {
        self.0.len()
    }

    pub const fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Whether this class name stands for an array class, as `[I` does.
    pub fn is_array(self) -> bool {
        self.0.first() == Some(&b'[')
    }

    /// The part of a class name before its last `/`; empty in the unnamed package.
    pub fn package(self) -> Name<'a> {
        Name(&self.0[..memchr::memrchr(b'/', self.0).unwrap_or(0)])
    }

    /// A class name with dots for slashes, as `Class.getName` gives it.
    pub fn dotted(self) -> String {
        self.to_str().replace('/', ".")
    }

    /// The UTF-16 code units. A byte that starts no well-formed sequence stands for itself.
    pub fn utf16(self) -> impl Iterator<Item = u16> + use<'a> {
        let mut rest = self.0;
        let low_bits = |byte: u8| u16::from(byte & 0x3f);
        std::iter::from_fn(move || {
            let (unit, width) = match *rest {
                [] => return None,
                [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (u16::from(a & 0x1f) << 6 | low_bits(b), 2),
                [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
                    (u16::from(a & 0x0f) << 12 | low_bits(b) << 6 | low_bits(c), 3)
                }
                [a, ..] => (u16::from(a), 1),
            };
            rest = &rest[width..];
            Some(unit)
        })
    }

    pub fn to_utf16(self) -> Vec<u16> {
        self.utf16().collect()
    }

    /// The text in standard UTF-8, with U+FFFD for unpaired surrogates.
    pub fn to_str(self) -> Cow<'a, str> {
        str::from_utf8(self.0).map_or_else(|_| String::from_utf16_lossy(&self.to_utf16()).into(), Cow::from)
    }
}

/// Encodes a Java string, unpaired surrogates included.
pub fn utf16_to_modified_utf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len());
    let trailing = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for &unit in units {
        match unit {
            1..=0x7f => bytes.push(unit as u8),
            0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, trailing(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, trailing(unit >> 6), trailing(unit)]),
        }
    }
    bytes
}

pub fn str_to_modified_utf8(text: &str) -> Cow<'_, [u8]> {
    cesu8::to_java_cesu8(text)
}

impl PartialEq<&str> for Name<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        Name::new(text)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_unit_survives_a_round_trip() {
        let units: Vec<u16> = (0..=u16::MAX).collect();
        let bytes = utf16_to_modified_utf8(&units);
        assert!(!bytes.contains(&0));
        assert_eq!(Name(&bytes).to_utf16(), units);
    }

    #[test]
    fn displays_nul_and_supplementary_characters() {
        assert_eq!(Name(&str_to_modified_utf8("é\0𝄞")).to_string(), "é\0𝄞");
    }
}
