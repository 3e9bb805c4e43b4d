//! Verification types, and the two questions that may load classes: assignability and merging.

use super::{Hierarchy, Outcome, VerifyFailure};
use crate::bytecode::Element;
use crate::{ClassFile, Constant, FieldType, Kind, Name};
use hashbrown::HashMap;
use std::iter::successors;

/// A class name, or the primitive element of an array. Equal names have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Symbol(u32);

/// The first symbols are the primitives, in the order of [`Element`].
const PRIMITIVES: [&str; 8] = ["Z", "B", "C", "S", "I", "J", "F", "D"];
const OBJECT: Symbol = Symbol(PRIMITIVES.len() as u32);

impl Symbol {
    fn is_primitive(self) -> bool {
        self.0 < OBJECT.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    /// Unusable. Among locals it also fills the second slot of a long or double.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or double on the stack.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this index.
    Uninitialized(u16),
    /// Pushed by this call in the graph of subroutines.
    ReturnAddress(u32),
    /// A class, or an array with that many dimensions.
    Reference(u8, Symbol),
}

impl Type {
    pub const OBJECT: Type = Type::Reference(0, OBJECT);

    pub fn of_kind(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::OBJECT,
        }
    }

    /// `Object[]` for [`Element::Reference`].
    pub fn array_of(element: Element) -> Type {
        Type::Reference(1, Symbol(element as u32))
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Type::Reference(1.., _))
    }

    /// Initialized or not.
    pub fn is_reference(self) -> bool {
        matches!(self, Type::Null | Type::UninitializedThis | Type::Uninitialized(_) | Type::Reference(..))
    }

    /// The component of an array of references.
    pub fn reference_component(self) -> Option<Type> {
        match self {
            Type::Reference(1, symbol) if symbol.is_primitive() => None,
            Type::Reference(dimensions @ 1.., symbol) => Some(Type::Reference(dimensions - 1, symbol)),
            _ => None,
        }
    }

    #[inline]
    pub fn append_to(self, slots: &mut Vec<Type>, second_half: Type) {
        slots.push(self);
        if self.is_wide() {
            slots.push(second_half);
        }
    }
}

pub(super) struct Types<'h, 'a, H: Hierarchy<'a>> {
    pub hierarchy: &'h mut H,
    pub current: Type,
    file: &'a ClassFile<'a>,
    symbols: HashMap<Name<'a>, Symbol>,
    /// Each symbol's name, and its class once that is loaded.
    classes: Vec<(Name<'a>, Option<H::Class>)>,
    nameless: Vec<(H::Class, Symbol)>,
    /// The type that each `Utf8` constant names as a class; `Top` until it is needed.
    named_types: Vec<Type>,
}

impl<'h, 'a, H: Hierarchy<'a>> Types<'h, 'a, H> {
    pub fn new(file: &'a ClassFile<'a>, hierarchy: &'h mut H) -> Self {
        let current = hierarchy.current();
        let mut types = Types {
            hierarchy,
            current: Type::Top,
            file,
            symbols: HashMap::with_capacity(file.pool.len() / 8),
            classes: PRIMITIVES.iter().map(|&letter| (Name::new(letter), None)).collect(),
            nameless: Vec::new(),
            named_types: vec![Type::Top; file.pool.len()],
        };
        types.symbol(Name::OBJECT);
        let is_hidden = types.hierarchy.is_current_hidden();
        let symbol = if is_hidden { types.nameless_symbol(current) } else { types.symbol(file.name) };
        types.classes[symbol.0 as usize].1 = Some(current);
        types.current = Type::Reference(0, symbol);
        types
    }

    fn symbol(&mut self, name: Name<'a>) -> Symbol {
        *self.symbols.entry(name).or_insert_with(|| {
            self.classes.push((name, None));
            Symbol(self.classes.len() as u32 - 1)
        })
    }

    /// For a hidden class, or one found by merging: its name may mean another class to the current loader.
    fn nameless_symbol(&mut self, class: H::Class) -> Symbol {
        if let Some(&(_, symbol)) = self.nameless.iter().find(|known| known.0 == class) {
            return symbol;
        }
        let symbol = Symbol(self.classes.len() as u32);
        self.classes.push((self.hierarchy.file(class).name, Some(class)));
        self.nameless.push((class, symbol));
        symbol
    }

    fn name(&self, symbol: Symbol) -> Name<'a> {
        self.classes[symbol.0 as usize].0
    }

    pub fn named(&mut self, name: &'static str) -> Type {
        Type::Reference(0, self.symbol(Name::new(name)))
    }

    pub fn of(&mut self, field_type: FieldType<'a>) -> Type {
        if !field_type.is_reference() {
            return Type::of_kind(field_type.kind());
        }
        let symbol = match field_type.innermost() {
            FieldType::Object(name) => self.symbol(name),
            primitive => Symbol(Element::from(primitive) as u32),
        };
        Type::Reference(field_type.dimensions() as u8, symbol)
    }

    /// The type that a `Class` constant names; `Top` for any other index.
    pub fn at(&mut self, index: u16) -> Type {
        if index == self.file.this_class {
            return self.current;
        }
        let Constant::Class { name_index } = self.file.pool.get(index) else { return Type::Top };
        let slot = usize::from(name_index);
        if self.named_types[slot] == Type::Top {
            self.named_types[slot] = self.of(FieldType::of_class(self.file.pool.utf8(name_index)));
        }
        self.named_types[slot]
    }

    fn load(&mut self, symbol: Symbol) -> Outcome<H::Class, H::Error> {
        let (name, class) = &mut self.classes[symbol.0 as usize];
        match *class {
            Some(class) => Ok(class),
            None => Ok(*class.insert(self.hierarchy.load(*name).map_err(VerifyFailure::Load)?)),
        }
    }

    /// The class, then its superclasses.
    pub fn lineage(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    fn is_interface(&self, class: H::Class) -> bool {
        self.hierarchy.file(class).is_interface()
    }

    fn is_array_interface(&self, symbol: Symbol) -> bool {
        matches!(self.name(symbol).0, b"java/lang/Cloneable" | b"java/io/Serializable")
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Outcome<bool, H::Error> {
        if from == to || to == Type::Top { Ok(true) } else { self.is_subtype(from, to) }
    }

    fn is_subtype(&mut self, from: Type, to: Type) -> Outcome<bool, H::Error> {
        let Type::Reference(to_dimensions, to) = to else { return Ok(false) };
        let Type::Reference(from_dimensions, from) = from else { return Ok(from == Type::Null) };
        let is_array = from_dimensions > to_dimensions;
        if from_dimensions < to_dimensions || to.is_primitive() || (from.is_primitive() && !is_array) {
            return Ok(false);
        }
        if to == OBJECT {
            return Ok(true);
        }
        let target = self.load(to)?;
        if is_array {
            return Ok(self.is_array_interface(to));
        }
        // Interfaces are checked when they are called.
        if self.is_interface(target) {
            return Ok(true);
        }
        let source = self.load(from)?;
        Ok(self.lineage(source).any(|class| class == target))
    }

    /// The most precise type that both are assignable to, which may be `Top`.
    pub fn merge(&mut self, old: Type, new: Type) -> Outcome<Type, H::Error> {
        // An array of primitives has only `Object` in common with other types.
        let as_objects = |dimensions: u8, symbol: Symbol| {
            if symbol.is_primitive() { (dimensions - 1, OBJECT) } else { (dimensions, symbol) }
        };
        let (old, new) = match (old, new) {
            _ if old == new => return Ok(old),
            (Type::Null, other @ Type::Reference(..)) | (other @ Type::Reference(..), Type::Null) => return Ok(other),
            (Type::Reference(m, a), Type::Reference(n, b)) => (as_objects(m, a), as_objects(n, b)),
            _ => return Ok(Type::Top),
        };
        let (dimensions, shallower) = if old.0 <= new.0 { old } else { new };
        let symbol = match old.0 == new.0 {
            true => self.common_superclass(old.1, new.1)?,
            false if self.is_array_interface(shallower) => shallower,
            false => OBJECT,
        };
        Ok(Type::Reference(dimensions, symbol))
    }

    fn common_superclass(&mut self, old: Symbol, new: Symbol) -> Outcome<Symbol, H::Error> {
        if old == OBJECT || new == OBJECT {
            return Ok(OBJECT);
        }
        let old_class = self.load(old)?;
        if self.is_interface(old_class) {
            return Ok(OBJECT);
        }
        let new_class = self.load(new)?;
        let ancestors: Vec<_> = self.lineage(old_class).collect();
        let common = self.lineage(new_class).find(|class| ancestors.contains(class));
        Ok(match common {
            Some(class) if class == old_class => old,
            Some(class) if class == new_class => new,
            Some(class) if self.hierarchy.superclass(class).is_some() => self.nameless_symbol(class),
            _ => OBJECT,
        })
    }

    pub fn describe(&self, described: Type) -> String {
        match described {
            Type::Top => "top".into(),
            Type::Int => "integer".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::Null => "null".into(),
            Type::UninitializedThis => "uninitializedThis".into(),
            Type::Uninitialized(bci) => format!("uninitialized {bci}"),
            Type::ReturnAddress(_) => "return address".into(),
            Type::Reference(dimensions, symbol) if dimensions == 0 || symbol.is_primitive() => {
                format!("'{}{}'", "[".repeat(dimensions.into()), self.name(symbol))
            }
            Type::Reference(dimensions, symbol) => {
                format!("'{}L{};'", "[".repeat(dimensions.into()), self.name(symbol))
            }
        }
    }
}
