//! Encodes the fields of events, and gathers the constants that they refer to, such as classes and threads.
//!
//! A chunk must define each constant that it uses. Readers carry constants over from one chunk to the next, so an id
//! must never mean anything else. Where nothing else numbers a constant, its id is a hash of its contents.

mod code;
mod threads;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashSet;
use runtime::Thread;

use crate::encoding::Encode;
use crate::types::{Form, Type, named_type};
use crate::value::{Fields, Value};

const NULL: u64 = 0;

#[derive(Default)]
pub struct Constants {
    /// By the id of their type and their own.
    defined: HashSet<(u64, u64)>,
    stack_traces: code::StackTraces,
    unwritten: Pools,
}

/// Definitions of constants, by the id of their type: how many, and their bytes.
#[derive(Default)]
pub struct Pools(BTreeMap<u64, (u64, Vec<u8>)>);

impl Pools {
    pub fn add(&mut self, of: &Type, id: u64, definition: &[u8]) {
        let (count, bytes) = self.0.entry(of.id).or_default();
        *count += 1;
        bytes.number(id);
        bytes.extend_from_slice(definition);
    }

    pub fn bytes(&self) -> usize {
        self.0.values().map(|(_, bytes)| bytes.len()).sum()
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.number(self.0.len() as u64);
        for (&type_id, (count, bytes)) in &self.0 {
            out.number(type_id);
            out.number(*count);
            out.extend_from_slice(bytes);
        }
    }
}

fn id_from(contents: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    (hasher.finish() >> 1).max(1)
}

impl Constants {
    pub fn take_unwritten(&mut self) -> Pools {
        std::mem::take(&mut self.unwritten)
    }

    pub fn unwritten_bytes(&self) -> usize {
        self.unwritten.bytes()
    }

    /// The library numbers the strings that it pools.
    pub fn add_string(&mut self, id: u64, units: &[u16]) {
        let mut definition = Vec::new();
        definition.utf16_string(units);
        self.unwritten.add(named_type!("java.lang.String"), id, &definition);
    }

    /// Writes each field of `of` from the first list in `given` that has it.
    pub fn encode(&mut self, t: &Thread, out: &mut Vec<u8>, of: &Type, given: &[&Fields]) {
        for field in &of.fields {
            let value = given.iter().flat_map(|fields| fields.iter()).find(|each| each.0 == field.name);
            self.encode_field(t, out, field.form, value.map_or(Value::Unknown, |each| each.1));
        }
    }

    fn encode_field(&mut self, t: &Thread, out: &mut Vec<u8>, form: Form, value: Value) {
        let integer = |unknown: i64| if let Value::Integer(number) = value { number } else { unknown };
        let real = if let Value::Real(number) = value { number } else { f64::NAN };
        match (form, value) {
            (Form::Boolean | Form::Byte, _) => out.push(integer(0) as u8),
            (Form::Integer(bits), _) => out.number(integer(-1 << (bits - 1)) as u64 & u64::MAX >> (64 - bits)),
            (Form::Float, _) => out.extend((real as f32).to_be_bytes()),
            (Form::Double, _) => out.extend(real.to_be_bytes()),
            (Form::String, Value::Text(text)) => out.string(Some(text)),
            (Form::String, _) => out.string(None),
            (Form::Struct(name), Value::Struct(fields)) => self.encode(t, out, Type::named(name), &[fields]),
            (Form::Struct(name), _) => self.encode(t, out, Type::named(name), &[&[]]),
            (Form::Constant(name), Value::Text(text)) => out.number(self.text(Type::named(name), id_from(text), text)),
            (Form::Constant(_), _) => out.number(self.id_of(t, value)),
        }
    }

    /// Defines the constant, unless the chunk has it.
    pub fn id_of(&mut self, t: &Thread, value: Value) -> u64 {
        match value {
            Value::Class(class) => self.class(t, class),
            Value::Loader(loader) => self.loader(t, loader),
            Value::LoaderOf(class) => self.loader_of(t, class),
            Value::Method(method) => self.method(t, method),
            Value::Stack(trace) => self.stack_trace(t, trace),
            Value::Thread(thread) => self.thread(t, thread, 0),
            Value::Runner { thread: Some(thread), kernel_id } => self.thread(t, thread, kernel_id),
            Value::Runner { thread: None, kernel_id } => self.vm_thread(t, kernel_id),
            Value::ThreadId(id) if self.has(named_type!("java.lang.Thread"), id as u64) => id as u64,
            Value::Constant(id) => id,
            _ => NULL,
        }
    }

    fn has(&self, of: &Type, id: u64) -> bool {
        self.defined.contains(&(of.id, id))
    }

    /// Whether the caller must define the constant. Those that it refers to may then refer back to it.
    fn claim(&mut self, of: &Type, id: u64) -> bool {
        self.defined.insert((of.id, id))
    }

    fn define(&mut self, t: &Thread, of: &Type, id: u64, fields: &Fields) {
        let mut definition = Vec::new();
        self.encode(t, &mut definition, of, &[fields]);
        self.unwritten.add(of, id, &definition);
    }

    /// For a type whose one field is a string.
    fn text(&mut self, of: &Type, id: u64, text: &str) -> u64 {
        if self.claim(of, id) {
            let mut definition = Vec::new();
            definition.string(Some(text));
            self.unwritten.add(of, id, &definition);
        }
        id
    }
}
