//! Assembles class files from hexadecimal text.

use classfile::{ClassFile, ClassFileError, ParseOptions, parse};

pub const PUBLIC: u16 = 0x0001;
pub const PROTECTED: u16 = 0x0004;
pub const STATIC: u16 = 0x0008;
pub const FINAL: u16 = 0x0010;
pub const IDENTITY: u16 = 0x0020;
pub const ABSTRACT: u16 = 0x0400;
pub const INTERFACE: u16 = 0x0200 | ABSTRACT;
pub const STRICT: u16 = 0x0800;

pub const OPTIONS: ParseOptions = ParseOptions { max_major: 72, enable_preview: true, trusted: false };

pub fn load(bytes: Vec<u8>) -> Result<&'static ClassFile<'static>, ClassFileError> {
    parse(bytes.leak(), &OPTIONS).map(|class| &*Box::leak(Box::new(class)))
}

/// Hexadecimal parts may name constants by words that stand for their two-byte index: `'text` for a `Utf8`, `@Class`,
/// `#name:descriptor` for a `NameAndType`, and `@Class#name:descriptor` for a field or method.
#[derive(Clone, Copy, Default)]
pub struct Method<'t> {
    pub access: u16,
    pub name: &'t str,
    pub descriptor: &'t str,
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: &'t str,
    /// Each as start, end and target. They catch everything.
    pub handlers: &'t [[u16; 3]],
    /// The name and body of each attribute of the code.
    pub attributes: &'t [(&'t str, &'t str)],
}

/// A static method `m` with room for four operands and four locals.
pub fn method<'t>(descriptor: &'t str, code: &'t str) -> Method<'t> {
    Method { access: STATIC, name: "m", descriptor, max_stack: 4, max_locals: 4, code, ..Method::default() }
}

pub fn constructor<'t>(descriptor: &'t str, code: &'t str) -> Method<'t> {
    Method { access: PUBLIC, name: "<init>", ..method(descriptor, code) }
}

#[derive(Clone, Copy)]
pub struct Class<'t> {
    pub major: u16,
    pub minor: u16,
    pub access: u16,
    pub name: &'t str,
    pub superclass: &'t str,
    /// Each as flags, name and descriptor.
    pub fields: &'t [(u16, &'t str, &'t str)],
    pub methods: &'t [Method<'t>],
    pub attributes: &'t [(&'t str, &'t str)],
}

pub const CLASS: Class = Class {
    major: 52,
    minor: 0,
    access: PUBLIC | IDENTITY,
    name: "T",
    superclass: "java/lang/Object",
    fields: &[],
    methods: &[],
    attributes: &[],
};
pub const VALUE_CLASS: Class = Class { major: 72, minor: u16::MAX, access: FINAL, ..CLASS };

/// The class `T` with one method.
pub fn class_with(major: u16, method: Method) -> &'static ClassFile<'static> {
    load(Class { major, methods: &[method], ..CLASS }.assemble()).unwrap()
}

fn words<const N: usize>(values: [u16; N]) -> Vec<u8> {
    values.map(u16::to_be_bytes).concat()
}

fn list(items: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let items: Vec<_> = items.collect();
    [words([items.len() as u16]), items.concat()].concat()
}

fn sized(body: Vec<u8>) -> Vec<u8> {
    [(body.len() as u32).to_be_bytes().to_vec(), body].concat()
}

#[derive(Default)]
struct Pool(Vec<Vec<u8>>);

impl Pool {
    fn add(&mut self, tag: u8, body: Vec<u8>) -> u16 {
        let entry = [vec![tag], body].concat();
        if !self.0.contains(&entry) {
            self.0.push(entry.clone());
        }
        1 + self.0.iter().position(|known| *known == entry).unwrap() as u16
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.add(1, [&words([text.len() as u16]), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.add(7, words([name]))
    }

    fn constant(&mut self, word: &str) -> u16 {
        let Some((holder, member)) = word.split_once('#') else {
            let (sigil, text) = word.split_at(1);
            return if sigil == "@" { self.class(text) } else { self.utf8(text) };
        };
        let (name, descriptor) = member.split_once(':').unwrap();
        let body = words([self.utf8(name), self.utf8(descriptor)]);
        let name_and_type = self.add(12, body);
        if holder.is_empty() {
            return name_and_type;
        }
        let body = words([self.constant(holder), name_and_type]);
        self.add(if descriptor.starts_with('(') { 10 } else { 9 }, body)
    }

    fn hex(&mut self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for word in text.split_whitespace() {
            if word.starts_with(['@', '#', '\'']) {
                bytes.extend(self.constant(word).to_be_bytes());
            } else {
                bytes.extend((0..word.len()).step_by(2).map(|at| u8::from_str_radix(&word[at..at + 2], 16).unwrap()));
            }
        }
        bytes
    }

    fn attributes(&mut self, attributes: &[(&str, &str)]) -> Vec<u8> {
        list(attributes.iter().map(|(name, body)| [words([self.utf8(name)]), sized(self.hex(body))].concat()))
    }

    fn method(&mut self, method: &Method) -> Vec<u8> {
        let handlers = list(method.handlers.iter().map(|&[start, end, target]| words([start, end, target, 0])));
        let limits = words([method.max_stack, method.max_locals]);
        let code = [limits, sized(self.hex(method.code)), handlers, self.attributes(method.attributes)].concat();
        let header = words([method.access, self.utf8(method.name), self.utf8(method.descriptor), 1, self.utf8("Code")]);
        [header, sized(code)].concat()
    }
}

impl Class<'_> {
    pub fn assemble(&self) -> Vec<u8> {
        let mut pool = Pool::default();
        let superclass = if self.superclass.is_empty() { 0 } else { pool.class(self.superclass) };
        let body = [
            words([self.access, pool.class(self.name), superclass, 0]),
            list(
                self.fields
                    .iter()
                    .map(|&(access, name, descriptor)| words([access, pool.utf8(name), pool.utf8(descriptor), 0])),
            ),
            list(self.methods.iter().map(|method| pool.method(method))),
            pool.attributes(self.attributes),
        ];
        [words([0xcafe, 0xbabe, self.minor, self.major, pool.0.len() as u16 + 1]), pool.0.concat(), body.concat()]
            .concat()
    }
}
