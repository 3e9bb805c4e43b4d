//! Edits the file of an event class, so that the library can fill in its code later: that may add no member.

use classfile::{Access, ClassFile, Name};

pub const CONFIGURATION: &str = "eventConfiguration";

/// The type of the first is `Object`, which the classes of java.base can see too.
const FIELDS: [(Access, &str, &str); 3] = [
    (Access::STATIC, CONFIGURATION, "Ljava/lang/Object;"),
    (Access::TRANSIENT, "startTime", "J"),
    (Access::TRANSIENT, "duration", "J"),
];

const RETURN: &[u8] = &[0xb1];
const RETURN_FALSE: &[u8] = &[0x03, 0xac];

const METHODS: [(&str, &str, &[u8]); 5] = [
    ("commit", "()V", RETURN),
    ("begin", "()V", RETURN),
    ("end", "()V", RETURN),
    ("isEnabled", "()Z", RETURN_FALSE),
    ("shouldCommit", "()Z", RETURN_FALSE),
];

/// Where the count of the constant pool is.
const POOL_OFFSET: usize = 8;
const UTF8_TAG: u8 = 1;

pub fn is_extended(file: &ClassFile) -> bool {
    file.fields.iter().any(|field| field.name == CONFIGURATION && field.access.contains(Access::SYNTHETIC))
}

/// Lets subclasses override the methods of `jdk.jfr.Event`, which only the compiler must refuse.
pub fn without_final_methods(file: &ClassFile) -> Vec<u8> {
    let (mut bytes, places) = (file.pool.file_bytes().to_vec(), Places::of(file));
    for (method, &start) in file.methods.iter().zip(&places.methods) {
        bytes[start..start + 2].copy_from_slice(&method.access.difference(Access::FINAL).bits().to_be_bytes());
    }
    bytes
}

/// Adds the fields of an event, and methods that do nothing. The error says why that cannot be done.
pub fn extended(file: &ClassFile) -> Result<Vec<u8>, String> {
    let has_field = |name, descriptor| file.field(Name::new(name), Name::new(descriptor)).is_some();
    let has_method = |name, descriptor| file.method(Name::new(name), Name::new(descriptor)).is_some();
    let own_field = FIELDS.iter().find(|field| has_field(field.1, field.2)).map(|field| field.1);
    if let Some(name) = own_field.or(METHODS.iter().find(|method| has_method(method.0, method.1)).map(|it| it.0)) {
        return Err(format!("it declares '{name}', which Flight Recorder adds to every event"));
    }

    let mut constants = NewConstants { bytes: Vec::new(), count: file.pool.len() };
    let (mut fields, mut methods) = (Vec::new(), Vec::new());
    for (access, name, descriptor) in FIELDS {
        let access = access | Access::PRIVATE | Access::SYNTHETIC;
        push_shorts(&mut fields, [access.bits(), constants.add(name), constants.add(descriptor), 0]);
    }
    let code_attribute = constants.add("Code");
    for (name, descriptor, code) in METHODS {
        let access = Access::PUBLIC | Access::SYNTHETIC;
        push_shorts(&mut methods, [access.bits(), constants.add(name), constants.add(descriptor), 1, code_attribute]);
        push_code(&mut methods, code);
    }

    let count = |count: usize| u16::try_from(count).map(u16::to_be_bytes).map_err(|_| "it is too large".to_owned());
    let (old, places) = (file.pool.file_bytes(), Places::of(file));
    let parts: [&[u8]; _] = [
        &old[..POOL_OFFSET],
        &count(constants.count)?,
        file.pool.entry_bytes(),
        &constants.bytes,
        &old[places.pool_end..places.field_count],
        &count(file.fields.len() + FIELDS.len())?,
        &old[places.field_count + 2..places.method_count],
        &fields,
        &count(file.methods.len() + METHODS.len())?,
        &old[places.method_count + 2..places.methods_end],
        &methods,
        &old[places.methods_end..],
    ];
    Ok(parts.concat())
}

fn push_shorts(out: &mut Vec<u8>, shorts: impl IntoIterator<Item = u16>) {
    out.extend(shorts.into_iter().flat_map(u16::to_be_bytes));
}

/// A `Code` attribute after its name, with one operand, one local, and no handlers or attributes.
fn push_code(out: &mut Vec<u8>, code: &[u8]) {
    let (length, max_stack, max_locals) = (code.len() as u16, 1, 1);
    push_shorts(out, [0, 12 + length, max_stack, max_locals, 0, length]);
    out.extend_from_slice(code);
    push_shorts(out, [0, 0]);
}

struct NewConstants {
    bytes: Vec<u8>,
    /// Of the whole pool.
    count: usize,
}

impl NewConstants {
    fn add(&mut self, text: &str) -> u16 {
        self.bytes.push(UTF8_TAG);
        push_shorts(&mut self.bytes, [text.len() as u16]);
        self.bytes.extend_from_slice(text.as_bytes());
        self.count += 1;
        (self.count - 1) as u16
    }
}

/// Offsets in a file that has been parsed, and so is whole (JVMS 4.1).
struct Places {
    pool_end: usize,
    field_count: usize,
    method_count: usize,
    methods: Vec<usize>,
    methods_end: usize,
}

impl Places {
    fn of(file: &ClassFile) -> Self {
        let bytes = file.pool.file_bytes();
        let number = |at: usize, size: usize| bytes[at..at + size].iter().fold(0, |sum, &b| sum << 8 | usize::from(b));
        let skip_member = |at: usize| (0..number(at + 6, 2)).fold(at + 8, |at, _| at + 6 + number(at + 2, 4));
        let pool_end = POOL_OFFSET + 2 + file.pool.entry_bytes().len();
        let field_count = pool_end + 8 + 2 * file.interfaces.len();
        let method_count = file.fields.iter().fold(field_count + 2, |at, _| skip_member(at));
        let (mut methods, mut methods_end) = (Vec::new(), method_count + 2);
        for _ in &file.methods {
            methods.push(methods_end);
            methods_end = skip_member(methods_end);
        }
        Self { pool_end, field_count, method_count, methods, methods_end }
    }
}
