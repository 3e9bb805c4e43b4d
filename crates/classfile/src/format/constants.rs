//! Checks that each constant refers to constants of the right kinds, with well-formed text.

use super::Checker;
use super::text::{Role, is_modified_utf8};
use crate::error::{ClassFileError, Result, require};
use crate::{Constant, Name, ReferenceKind};

impl<'a> Checker<'_, 'a> {
    pub(super) fn constants(&mut self) -> Result<()> {
        (1..self.class.pool.len()).try_for_each(|index| self.constant(index as u16))
    }

    fn constant(&mut self, index: u16) -> Result<()> {
        let class = self.class;
        let (pool, constant) = (&class.pool, class.pool.get(index));
        let first_version = match constant {
            Constant::MethodHandle { .. } | Constant::MethodType { .. } | Constant::InvokeDynamic { .. } => 51,
            Constant::Dynamic { .. } => 55,
            _ => 0,
        };
        require!(
            class.version.major >= first_version,
            "Class file version does not support constant tag {}",
            pool.tag(index)
        );
        match constant {
            Constant::Unusable
            | Constant::Integer(_)
            | Constant::Float(_)
            | Constant::Long(_)
            | Constant::Double(_) => {}
            Constant::Utf8(text) => {
                require!(is_modified_utf8(text, class.version), "Illegal UTF8 string in constant pool")
            }
            Constant::Class { name_index } => self.text_at(name_index, Role::ClassName)?,
            Constant::String { utf8_index } => {
                require!(pool.try_utf8(utf8_index).is_some(), "{}", bad_index(utf8_index))
            }
            Constant::MethodType { descriptor_index } => self.text_at(descriptor_index, Role::MethodDescriptor)?,
            Constant::NameAndType { name_index, descriptor_index } => {
                let is_method = pool.try_utf8(descriptor_index).is_some_and(is_method_descriptor);
                self.text_at(name_index, if is_method { Role::MethodName } else { Role::FieldName })?;
                self.text_at(descriptor_index, if is_method { Role::MethodDescriptor } else { Role::FieldDescriptor })?;
            }
            Constant::FieldRef { class_index, name_and_type }
            | Constant::MethodRef { class_index, name_and_type }
            | Constant::InterfaceMethodRef { class_index, name_and_type } => {
                require!(pool.try_class_name(class_index).is_some(), "{}", bad_index(class_index));
                let name = self.name_and_type(name_and_type, !matches!(constant, Constant::FieldRef { .. }))?;
                let is_class_method = matches!(constant, Constant::MethodRef { .. });
                require!(!is_class_method || name != Name::CLINIT, "Bad method name at constant pool index {index}");
            }
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                require!(
                    usize::from(bootstrap) < class.bootstrap_methods.len(),
                    "Missing bootstrap method {bootstrap}"
                );
                self.name_and_type(name_and_type, matches!(constant, Constant::InvokeDynamic { .. }))?;
            }
            Constant::MethodHandle { kind, member_index } => self.method_handle(kind, member_index)?,
            Constant::Module { .. } | Constant::Package { .. } => {
                return Err(ClassFileError::format(format!("Unknown constant tag {}", pool.tag(index))));
            }
        }
        Ok(())
    }

    /// The entry's own turn checks its text, so it only remains to see that it is for a method or for a field.
    fn name_and_type(&self, index: u16, is_method: bool) -> Result<Name<'a>> {
        let (name, descriptor) = self.class.pool.try_name_and_type(index).ok_or_else(|| bad_index(index))?;
        let member = if is_method { "Method" } else { "Field" };
        require!(
            is_method_descriptor(descriptor) == is_method,
            "{member} \"{name}\" has illegal signature \"{descriptor}\""
        );
        if is_method {
            self.initializer_descriptor(name, descriptor)?;
        }
        Ok(name)
    }

    fn method_handle(&self, kind: ReferenceKind, index: u16) -> Result<()> {
        use ReferenceKind::*;
        let pool = &self.class.pool;
        let fits = match pool.get(index) {
            Constant::FieldRef { .. } => kind.is_field(),
            Constant::MethodRef { .. } => !kind.is_field() && kind != InvokeInterface,
            Constant::InterfaceMethodRef { .. } => {
                kind == InvokeInterface
                    || (matches!(kind, InvokeStatic | InvokeSpecial) && self.class.version.major >= 52)
            }
            _ => false,
        };
        let member = pool.try_member_ref(index).filter(|_| fits).ok_or_else(|| bad_index(index))?;
        let has_fitting_name = kind.is_field() || (member.name == Name::INIT) == (kind == NewInvokeSpecial);
        require!(has_fitting_name, "Bad method name at constant pool index {index}");
        Ok(())
    }

    pub(super) fn text_at(&mut self, index: u16, role: Role) -> Result<()> {
        let text = self.class.pool.try_utf8(index).ok_or_else(|| bad_index(index))?;
        let (passed, bit) = (self.passed_roles[usize::from(index)], 1 << role as u8);
        self.passed_roles[usize::from(index)] |= bit;
        if passed & bit == 0 { self.text(text, role) } else { Ok(()) }
    }

    pub(super) fn bootstrap_methods(&self) -> Result<()> {
        let pool = &self.class.pool;
        for method in &self.class.bootstrap_methods {
            let index = method.method_handle;
            require!(
                matches!(pool.get(index), Constant::MethodHandle { .. }),
                "bootstrap_method_index {index} has bad constant type"
            );
            for &index in &method.arguments {
                require!(pool.get(index).is_loadable(), "argument_index {index} has bad constant type");
            }
        }
        Ok(())
    }
}

fn is_method_descriptor(descriptor: Name) -> bool {
    descriptor.0.starts_with(b"(")
}

fn bad_index(index: u16) -> ClassFileError {
    ClassFileError::format(format!("Invalid constant pool index {index}"))
}
