//! The format checks (JVMS 4.8) that trusted classes skip. What passes can be read with the model's plain accessors.

mod constants;
mod flags;
mod text;

use crate::error::{ClassFileError, Result, require};
use crate::reader::rows;
use crate::{Access, ClassFile, Code, Constant, FieldInfo, FieldType, Kind, MethodInfo, Name};
use hashbrown::HashSet;
use smallvec::SmallVec;
use std::hash::Hash;
pub(crate) use text::MAX_DIMENSIONS;
use text::Role;

const MAX_ARGUMENT_SLOTS: usize = 255;

struct Checker<'c, 'a> {
    class: &'c ClassFile<'a>,
    /// For each constant, a bit for each role in which its text has been checked.
    passed_roles: Vec<u8>,
}

pub(crate) fn check(class: &ClassFile) -> Result<()> {
    let mut checker = Checker { class, passed_roles: vec![0; class.pool.len()] };
    checker.constants()?;
    checker.header()?;
    class.fields.iter().try_for_each(|field| checker.field(field))?;
    class.methods.iter().try_for_each(|method| checker.method(method))?;
    unique("field", class.fields.iter().map(|field| (field.name, field.descriptor)))?;
    unique("method", class.methods.iter().map(|method| (method.name, method.descriptor)))?;
    checker.bootstrap_methods()?;
    checker.inner_classes()?;
    for component in class.record_components.iter().flatten() {
        checker.text(component.name, Role::FieldName)?;
        checker.text(component.descriptor, Role::FieldDescriptor)?;
    }
    class.loadable_descriptors.iter().try_for_each(|&descriptor| checker.text(descriptor, Role::FieldDescriptor))
}

fn first_repeat<T: Copy + Eq + Hash>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    if items.len() < 2 {
        return None;
    }
    let mut seen = HashSet::with_capacity(items.len());
    items.find(|&item| !seen.insert(item))
}

fn unique<'a>(what: &str, members: impl ExactSizeIterator<Item = (Name<'a>, Name<'a>)>) -> Result<()> {
    first_repeat(members).map_or(Ok(()), |(name, descriptor)| {
        Err(ClassFileError::format(format!("Duplicate {what} name \"{name}\" with signature \"{descriptor}\"")))
    })
}

impl<'a> Checker<'_, 'a> {
    fn text(&self, text: Name, role: Role) -> Result<()> {
        require!(role.admits(text, self.class.version), "Illegal {} \"{text}\"", role.description());
        Ok(())
    }

    fn header(&self) -> Result<()> {
        let class = self.class;
        require!(flags::is_legal_class(class.access, class.version), "Illegal class modifiers {:#X}", class.access);
        for name in [class.name].iter().chain(&class.super_name).chain(&class.interfaces) {
            require!(!name.is_array(), "Bad class name \"{name}\"");
        }
        let extends_object = class.super_name == Some(Name::OBJECT);
        require!(!class.is_interface() || extends_object, "Interfaces must have java.lang.Object as superclass");
        let repeated = first_repeat(class.interfaces.iter().copied());
        require!(repeated.is_none(), "Duplicate interface name \"{}\"", repeated.unwrap_or_default());
        let is_final = class.access.contains(Access::FINAL);
        require!(!is_final || class.permitted_subclasses.is_none(), "PermittedSubclasses attribute in final class");
        Ok(())
    }

    fn field(&self, field: &FieldInfo) -> Result<()> {
        require!(
            flags::is_legal_field(field.access, self.class),
            "Field {} has illegal modifiers {:#X}",
            field.name,
            field.access
        );
        self.text(field.name, Role::FieldName)?;
        self.text(field.descriptor, Role::FieldDescriptor)?;
        let Some(index) = field.constant_value else { return Ok(()) };
        let fits = match (self.class.pool.get(index), field.field_type().kind()) {
            (Constant::Integer(_), Kind::Int)
            | (Constant::Long(_), Kind::Long)
            | (Constant::Float(_), Kind::Float)
            | (Constant::Double(_), Kind::Double) => true,
            (Constant::String { .. }, _) => field.descriptor == "Ljava/lang/String;",
            _ => false,
        };
        require!(fits, "Inconsistent constant value type for field {}", field.name);
        Ok(())
    }

    fn initializer_descriptor(&self, name: Name, descriptor: Name) -> Result<()> {
        let is_legal = match name.0 {
            b"<clinit>" if self.class.version.major >= 51 => descriptor == "()V",
            b"<clinit>" | b"<init>" => descriptor.0.ends_with(b"V"),
            _ => true,
        };
        require!(is_legal, "Method \"{name}\" has illegal signature \"{descriptor}\"");
        Ok(())
    }

    fn method(&mut self, method: &MethodInfo<'a>) -> Result<()> {
        let MethodInfo { name, descriptor, access, .. } = *method;
        self.text(name, Role::MethodName)?;
        self.text(descriptor, Role::MethodDescriptor)?;
        self.initializer_descriptor(name, descriptor)?;
        require!(name != Name::INIT || !self.class.is_interface(), "Interface cannot have a method named <init>");
        let is_legal = name == Name::CLINIT || flags::is_legal_method(method, self.class);
        require!(is_legal, "Method {name} has illegal modifiers {access:#X}");
        let argument_slots = method.argument_slots();
        require!(argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        let Some(code) = &self.class.check_attributes(method)? else { return Ok(()) };
        require!(argument_slots <= code.max_locals.into(), "Arguments can't fit into locals");
        self.debug_tables(code)
    }

    fn debug_tables(&mut self, code: &Code) -> Result<()> {
        let code_length = code.bytecode.len();
        require!(code.lines().all(|line| (line.start as usize) < code_length), "Invalid pc in LineNumberTable");
        for [start, length, name, descriptor, slot] in rows(&code.variable_table) {
            require!(usize::from(start) < code_length, "Invalid pc {start} in LocalVariableTable");
            require!(
                usize::from(start) + usize::from(length) <= code_length,
                "Invalid length {length} in LocalVariableTable"
            );
            self.text_at(name, Role::FieldName)?;
            self.text_at(descriptor, Role::FieldDescriptor)?;
            let slots = FieldType::new(self.class.pool.utf8(descriptor)).slots();
            require!(usize::from(slot) + slots <= code.max_locals.into(), "Invalid index {slot} in LocalVariableTable");
        }
        let identity = |[start, length, name, _, slot]: [u16; 5]| (start, length, name, slot);
        let mut variables: SmallVec<[_; 16]> = rows(&code.variable_table).map(identity).collect();
        variables.sort_unstable();
        let has_repeats = variables.windows(2).any(|pair| pair[0] == pair[1]);
        require!(!has_repeats || self.class.version.major < 49, "Duplicated LocalVariableTable attribute entry");
        for row @ [_, _, _, signature, _] in rows(&code.variable_type_table) {
            let is_known = variables.is_empty() || variables.binary_search(&identity(row)).is_ok();
            require!(is_known, "LocalVariableTypeTable entry does not match any LocalVariableTable entry");
            require!(self.class.pool.try_utf8(signature).is_some(), "Bad signature index in LocalVariableTypeTable");
        }
        Ok(())
    }

    fn inner_classes(&self) -> Result<()> {
        let ClassFile { inner_classes, version, pool, .. } = self.class;
        for entry in inner_classes {
            require!(entry.outer_class != Some(entry.inner_class), "Class is both outer and inner class");
            let is_in_array = entry.outer_class.is_some_and(|outer| pool.class_name(outer).is_array());
            require!(!is_in_array, "Outer class is an array class in InnerClasses attribute");
            require!(
                flags::is_legal_class(entry.access, *version),
                "Illegal inner class modifiers {:#X}",
                entry.access
            );
        }
        require!(
            version.major < 49 || first_repeat(inner_classes.iter()).is_none(),
            "Duplicate entry in InnerClasses attribute"
        );
        Ok(())
    }
}
