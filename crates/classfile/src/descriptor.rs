//! Field and method descriptors (JVMS 4.3), read in place without allocating.

use crate::Name;
use std::fmt;

/// What the operand stack and the locals tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub const fn is_wide(self) -> bool {
        matches!(self, Kind::Long | Kind::Double)
    }

    pub const fn is_floating(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }

    pub const fn slots(self) -> usize {
        1 + self.is_wide() as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType<'a> {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Holds the class name: `java/lang/String`.
    Object(Name<'a>),
    /// Holds the whole descriptor, which is also the array class's name: `[[I`.
    Array(Name<'a>),
}

impl<'a> FieldType<'a> {
    /// Reads a descriptor that is known to be well formed, as all in a parsed class are.
    #[track_caller]
    pub fn new(descriptor: Name<'a>) -> Self {
        match descriptor.0 {
            [b'L', name @ .., b';'] => FieldType::Object(Name(name)),
            [b'[', ..] => FieldType::Array(descriptor),
            _ => Self::parse(descriptor).expect("a field descriptor"),
        }
    }

    /// Checks the descriptor's shape, but not the characters of a class name in it.
    pub fn parse(descriptor: Name<'a>) -> Option<Self> {
        Self::split_first(descriptor.0).and_then(|(field_type, rest)| rest.is_empty().then_some(field_type))
    }

    /// The type that `text` starts with, and what follows it.
    #[inline]
    pub(crate) fn split_first(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let dimensions = text.iter().position(|&byte| byte != b'[')?;
        let (element, rest) = match &text[dimensions..] {
            [b'L', rest @ ..] => {
                let end = memchr::memchr(b';', rest)?;
                (FieldType::Object(Name(&rest[..end])), &rest[end + 1..])
            }
            [letter, rest @ ..] => (Self::primitive(*letter)?, rest),
            [] => return None,
        };
        Some((if dimensions == 0 { element } else { FieldType::Array(Name(&text[..text.len() - rest.len()])) }, rest))
    }

    #[inline]
    pub const fn primitive(letter: u8) -> Option<Self> {
        Some(match letter {
            b'Z' => FieldType::Boolean,
            b'B' => FieldType::Byte,
            b'C' => FieldType::Char,
            b'S' => FieldType::Short,
            b'I' => FieldType::Int,
            b'J' => FieldType::Long,
            b'F' => FieldType::Float,
            b'D' => FieldType::Double,
            _ => return None,
        })
    }

    /// The type that a `Class` constant names.
    pub fn of_class(name: Name<'a>) -> Self {
        if name.is_array() { FieldType::Array(name) } else { FieldType::Object(name) }
    }

    /// The first character of the descriptor.
    pub const fn letter(self) -> u8 {
        match self {
            FieldType::Boolean => b'Z',
            FieldType::Byte => b'B',
            FieldType::Char => b'C',
            FieldType::Short => b'S',
            FieldType::Int => b'I',
            FieldType::Long => b'J',
            FieldType::Float => b'F',
            FieldType::Double => b'D',
            FieldType::Object(_) => b'L',
            FieldType::Array(_) => b'[',
        }
    }

    pub const fn kind(self) -> Kind {
        match self {
            FieldType::Boolean | FieldType::Byte | FieldType::Char | FieldType::Short | FieldType::Int => Kind::Int,
            FieldType::Long => Kind::Long,
            FieldType::Float => Kind::Float,
            FieldType::Double => Kind::Double,
            FieldType::Object(_) | FieldType::Array(_) => Kind::Reference,
        }
    }

    pub const fn slots(self) -> usize {
        self.kind().slots()
    }

    pub const fn is_reference(self) -> bool {
        self.class_name().is_some()
    }

    /// The name to load a reference type by; `None` for primitives.
    pub const fn class_name(self) -> Option<Name<'a>> {
        match self {
            FieldType::Object(name) | FieldType::Array(name) => Some(name),
            _ => None,
        }
    }

    /// An array type with one dimension less.
    pub fn component(self) -> Option<Self> {
        let FieldType::Array(name) = self else { return None };
        Self::parse(Name(name.0.get(1..)?))
    }

    pub fn dimensions(self) -> usize {
        let FieldType::Array(name) = self else { return 0 };
        name.0.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// The type with all its dimensions removed.
    pub fn innermost(self) -> Self {
        let FieldType::Array(name) = self else { return self };
        Self::parse(Name(&name.0[self.dimensions()..])).unwrap_or(self)
    }
}

/// As in Java source: `int[]`, `java.lang.String`.
impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.innermost() {
            FieldType::Boolean => f.write_str("boolean"),
            FieldType::Byte => f.write_str("byte"),
            FieldType::Char => f.write_str("char"),
            FieldType::Short => f.write_str("short"),
            FieldType::Int => f.write_str("int"),
            FieldType::Long => f.write_str("long"),
            FieldType::Float => f.write_str("float"),
            FieldType::Double => f.write_str("double"),
            FieldType::Object(name) | FieldType::Array(name) => f.write_str(&name.dotted()),
        }?;
        f.write_str(&"[]".repeat(self.dimensions()))
    }
}

/// A well-formed method descriptor, as all in a parsed class are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodDescriptor<'a>(pub Name<'a>);

impl<'a> MethodDescriptor<'a> {
    pub const fn new(descriptor: Name<'a>) -> Self {
        MethodDescriptor(descriptor)
    }

    /// Checks the descriptor's shape, but not the characters of the class names in it.
    pub fn parse(descriptor: Name<'a>) -> Option<Self> {
        let result = Parameters(descriptor.0.strip_prefix(b"(")?).rest().strip_prefix(b")")?;
        (result == b"V" || FieldType::parse(Name(result)).is_some()).then_some(MethodDescriptor(descriptor))
    }

    pub fn parameters(self) -> Parameters<'a> {
        Parameters(self.0.0.get(1..).unwrap_or_default())
    }

    /// `None` for `void`.
    pub fn result(self) -> Option<FieldType<'a>> {
        match self.0.0 {
            [.., b')', letter] if *letter != b';' => FieldType::primitive(*letter),
            text => {
                // A class name may hold a parenthesis, and then the end of the parameters is found from the front.
                let mut parentheses = memchr::memchr_iter(b')', text);
                match (parentheses.next()?, parentheses.next()) {
                    (only, None) => Some(FieldType::new(Name(&text[only + 1..]))),
                    _ => FieldType::parse(Name(self.parameters().rest().get(1..)?)),
                }
            }
        }
    }

    /// Longs and doubles count twice. The receiver is not counted.
    pub fn parameter_slots(self) -> usize {
        self.parameters().map(FieldType::slots).sum()
    }

    pub fn result_slots(self) -> usize {
        self.result().map_or(0, FieldType::slots)
    }

    /// The method as HotSpot's messages show it: `int p.C.m(long, java.lang.String)`.
    pub fn describe(self, class: Name, method: Name) -> String {
        let result = self.result().map_or_else(|| "void".to_owned(), |result| result.to_string());
        let parameters: Vec<String> = self.parameters().map(|parameter| parameter.to_string()).collect();
        format!("{result} {}.{method}({})", class.dotted(), parameters.join(", "))
    }
}

#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

impl<'a> Parameters<'a> {
    /// What follows the last parameter.
    fn rest(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        self.0
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = FieldType<'a>;

    #[inline]
    fn next(&mut self) -> Option<FieldType<'a>> {
        let (parameter, rest) = FieldType::split_first(self.0)?;
        self.0 = rest;
        Some(parameter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_parameters_and_result() {
        let descriptor = MethodDescriptor::parse(Name::new("(J[[ILa)b;)[La/B;")).unwrap();
        assert_eq!(descriptor.parameter_slots(), 4);
        assert_eq!(descriptor.describe("p/C".into(), "m".into()), "a.B[] p.C.m(long, int[][], a)b)");
    }

    #[test]
    fn refuses_malformed_method_descriptors() {
        for text in ["", "()", "(V)V", "(I", "I)V", "()II", "([)V", "(La)V", "()[V"] {
            assert_eq!(MethodDescriptor::parse(Name::new(text)), None, "{text}");
        }
    }
}
