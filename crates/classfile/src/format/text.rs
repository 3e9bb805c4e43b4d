//! The grammar of names and descriptors (JVMS 4.2, 4.3) and of modified UTF-8.

use crate::{FieldType, Name, Version};

pub(crate) const MAX_DIMENSIONS: usize = 255;

/// What a `Utf8` constant is used as.
#[derive(Clone, Copy)]
pub(super) enum Role {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl Role {
    pub fn description(self) -> &'static str {
        match self {
            Role::ClassName => "class name",
            Role::FieldName => "field name",
            Role::MethodName => "method name",
            Role::FieldDescriptor => "field signature",
            Role::MethodDescriptor => "method signature",
        }
    }

    pub fn admits(self, text: Name, version: Version) -> bool {
        let is_legal = |field_type| is_legal_type(field_type, version);
        match self {
            Role::ClassName if !text.is_array() => is_class_name(text.0, version),
            Role::ClassName | Role::FieldDescriptor => FieldType::parse(text).is_some_and(is_legal),
            Role::FieldName => is_unqualified_name(text.0, version),
            Role::MethodName if text == Name::INIT || text == Name::CLINIT => true,
            Role::MethodName => {
                is_unqualified_name(text.0, version) && !text.0.iter().any(|byte| matches!(byte, b'<' | b'>'))
            }
            Role::MethodDescriptor => {
                let Some(mut rest) = text.0.strip_prefix(b"(") else { return false };
                while let Some((_, after)) = FieldType::split_first(rest).filter(|first| is_legal(first.0)) {
                    rest = after;
                }
                let result = rest.strip_prefix(b")").map(Name);
                result.is_some_and(|result| result == "V" || FieldType::parse(result).is_some_and(is_legal))
            }
        }
    }
}

fn is_legal_type(field_type: FieldType, version: Version) -> bool {
    field_type.dimensions() <= MAX_DIMENSIONS
        && field_type.innermost().class_name().is_none_or(|name| is_class_name(name.0, version))
}

fn is_class_name(text: &[u8], version: Version) -> bool {
    if version.major < 49 {
        return is_identifier(text, b"_$/") && !text.windows(2).any(|pair| pair == b"//");
    }
    if matches!(text, [] | [b'/', ..] | [.., b'/']) {
        return false;
    }
    // Folds that never stop early become vector code.
    let neighbours = text.iter().zip(&text[1..]);
    let has_empty_part = neighbours.fold(false, |found, (&a, &b)| found | (a == b'/') & (b == b'/'));
    !has_empty_part && memchr::memchr3(b'.', b';', b'[', text).is_none()
}

fn is_unqualified_name(text: &[u8], version: Version) -> bool {
    if version.major < 49 {
        return is_identifier(text, b"_$");
    }
    !text.is_empty() && !text.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// Before Java 5, names had to be identifiers. Any character outside ASCII is taken for a letter.
fn is_identifier(text: &[u8], punctuation: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || punctuation.contains(byte))
}

pub(super) fn is_modified_utf8(text: Name, version: Version) -> bool {
    let mut rest = text.0;
    if rest.is_ascii() {
        return !rest.contains(&0);
    }
    let may_be_overlong = version.major <= 47;
    loop {
        rest = match rest {
            [] => return true,
            [0x01..=0x7f, rest @ ..] | [0xc0, 0x80, rest @ ..] => rest,
            [0xc0 | 0xc1, ..] | [0xe0, 0x80..=0x9f, ..] if !may_be_overlong => return false,
            [0xc0..=0xdf, 0x80..=0xbf, rest @ ..] | [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}
