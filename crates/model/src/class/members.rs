//! Finds a class's fields and methods by name (JVMS 5.4.3.2 to 5.4.3.4).

use classfile::{Access, Name};
use hashbrown::{HashSet, HashTable};
use smallvec::SmallVec;

use crate::{Class, Failure, Field, Method};

/// With fewer fields than this, scanning them beats building an index.
const INDEXED_FIELDS: usize = 32;

pub(crate) struct Members {
    pub methods: Box<[Method]>,
    pub fields: Box<[Field]>,
    method_index: HashTable<u16>,
    field_index: HashTable<u16>,
}

/// A member's name and descriptor, hashed once for a search through many classes.
#[derive(Clone, Copy)]
struct Key<'a> {
    name: Name<'a>,
    descriptor: Name<'a>,
    hash: u64,
}

impl<'a> Key<'a> {
    fn new(name: Name<'a>, descriptor: Name<'a>) -> Self {
        Self::hashed(name, descriptor, super::signature_hash(name, descriptor))
    }

    fn hashed(name: Name<'a>, descriptor: Name<'a>, hash: u32) -> Self {
        // The table uses both the lowest bits and the highest.
        Self { name, descriptor, hash: u64::from(hash) * 0x1_0000_0001 }
    }

    fn of(method: &'a Method) -> Self {
        Self::hashed(method.name(), method.descriptor().0, method.signature_hash)
    }
}

fn index_by<T>(items: &[T], key: impl Fn(&T) -> Key) -> HashTable<u16> {
    let mut table = HashTable::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        table.insert_unique(key(item).hash, index as u16, |&index| key(&items[usize::from(index)]).hash);
    }
    table
}

impl Members {
    pub fn new(methods: Box<[Method]>, fields: Box<[Field]>) -> Self {
        let method_index = index_by(&methods, |method| Key::of(method));
        let indexed_fields = if fields.len() < INDEXED_FIELDS { &[] } else { &*fields };
        let field_index = index_by(indexed_fields, |field| Key::new(field.name(), field.descriptor()));
        Self { methods, fields, method_index, field_index }
    }
}

impl Class {
    #[inline]
    fn method_by_key(&self, key: Key) -> Option<&Method> {
        let members = self.members.get()?;
        let mut candidates =
            members.method_index.iter_hash(key.hash).map(|&index| &members.methods[usize::from(index)]);
        candidates.find(|method| method.name() == key.name && method.descriptor().0 == key.descriptor)
    }

    pub fn declared_method(&self, name: Name, descriptor: Name) -> Option<&Method> {
        self.method_by_key(Key::new(name, descriptor))
    }

    /// The methods with this name and descriptor in the class and its superclasses, nearest first.
    pub fn methods_in_ancestry<'a>(&self, name: Name<'a>, descriptor: Name<'a>) -> impl Iterator<Item = &Method> {
        let key = Key::new(name, descriptor);
        self.ancestry().filter_map(move |class| class.method_by_key(key))
    }

    /// As [`Class::methods_in_ancestry`], for the name and descriptor of `model`.
    pub fn methods_like(&self, model: &Method) -> impl Iterator<Item = &Method> {
        let key = Key::of(model);
        self.ancestry().filter_map(move |class| class.method_by_key(key))
    }

    /// The instance methods with this signature in superinterfaces that no other superinterface overrides.
    pub fn most_specific_interface_methods(&self, name: Name, descriptor: Name) -> SmallVec<[&Method; 2]> {
        let key = Key::new(name, descriptor);
        let mut found = SmallVec::<[&Method; 2]>::new();
        let declared = self.all_interfaces().filter_map(|interface| interface.method_by_key(key));
        for method in declared.filter(|method| !method.access.intersects(Access::STATIC | Access::PRIVATE)) {
            if !found.iter().any(|other| other.class().is_subtype_of(method.class())) {
                found.retain(|other| !method.class().is_subtype_of(other.class()));
                found.push(method);
            }
        }
        found
    }

    /// Method lookup in a class or interface, with no access check.
    pub fn find_method(&self, name: Name, descriptor: Name) -> Option<&Method> {
        // An interface inherits only the public instance methods of `Object`.
        let is_visible = |method: &&Method| {
            !self.is_interface() || method.class() == self || (method.is_public() && !method.is_static())
        };
        self.methods_in_ancestry(name, descriptor).find(is_visible).or_else(|| {
            let candidates = self.most_specific_interface_methods(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    /// The signature-polymorphic method of this name, if this is `MethodHandle`, `VarHandle` or a subclass.
    pub fn find_polymorphic_method(&self, name: Name) -> Option<&Method> {
        if !self.loader.is_boot() || !self.name().0.starts_with(b"java/lang/invoke/") {
            return None;
        }
        self.ancestry()
            .flat_map(Class::methods)
            .find(|method| method.name() == name && method.is_signature_polymorphic())
    }

    pub fn declared_field(&self, name: Name, descriptor: Name) -> Option<&Field> {
        let members = self.members.get()?;
        let matches = |field: &&Field| field.name() == name && field.descriptor() == descriptor && !field.injected;
        if members.field_index.is_empty() {
            return members.fields.iter().find(matches);
        }
        let candidates = members.field_index.iter_hash(Key::new(name, descriptor).hash);
        candidates.map(|&index| &members.fields[usize::from(index)]).find(matches)
    }

    /// A declared or injected field.
    pub fn field_named(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name() == name)
    }

    /// Field lookup: each class, then its superinterfaces, then its superclass. There is no access check.
    pub fn find_field(&self, name: Name, descriptor: Name) -> Option<&Field> {
        let mut seen = HashSet::new();
        let mut pending: SmallVec<[&Class; 16]> = SmallVec::from_slice(&[self]);
        while let Some(class) = pending.pop() {
            if let Some(field) = class.declared_field(name, descriptor) {
                return Some(field);
            }
            if !class.is_interface() {
                pending.extend(class.superclass());
            } else if !class.interfaces.is_empty() && !seen.insert(class) {
                continue;
            }
            pending.extend(class.interfaces().rev());
        }
        None
    }
}

impl Class {
    /// The one default method that this class inherits for `method`, or else an abstract one.
    pub(crate) fn select_default<'a>(&'a self, method: &'a Method) -> Result<&'a Method, Failure> {
        let candidates = self.most_specific_interface_methods(method.name(), method.descriptor().0);
        let mut defaults = candidates.iter().filter(|candidate| !candidate.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(one), Some(other)) => Err(Failure::incompatible(format!(
                "Conflicting default methods: {}.{} {}.{}",
                one.class().name(),
                one.name(),
                other.class().name(),
                other.name()
            ))),
            (default, _) => Ok(default.or(candidates.first()).unwrap_or(&method)),
        }
    }
}
