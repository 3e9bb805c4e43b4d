//! Reads the attributes of the class itself.

use super::{Parser, annotations, bad_index, read_list, set_once};
use crate::error::{Result, require};
use crate::reader::Reader;
use crate::{Access, BootstrapMethod, ClassFile, EnclosingMethod, InnerClass, RecordComponent};
use std::mem::take;

/// The flags that only a nested class can have.
const MEMBER_FLAGS: Access = Access::PRIVATE.union(Access::PROTECTED).union(Access::STATIC);

impl<'a> Parser<'_, 'a> {
    pub(super) fn class_attributes(&self, reader: &mut Reader<'a>, class: &mut ClassFile<'a>) -> Result<()> {
        let major = self.version.major;
        let (mut inner_classes, mut nest_members, mut bootstrap_methods, mut loadable) = (None, None, None, None);
        self.attributes(reader, |name, body| {
            match name.0 {
                b"SourceFile" => set_once(&mut class.source_file, self.utf8(body.u16()?, "SourceFile")?, name)?,
                b"SourceDebugExtension" => set_once(&mut class.source_debug_extension, take(&mut body.0), name)?,
                b"Synthetic" => class.access |= Access::SYNTHETIC,
                b"InnerClasses" => {
                    set_once(&mut inner_classes, read_list(body, |body| self.inner_class(body))?, name)?;
                    // Some old compilers padded this attribute.
                    return Ok(major >= 49);
                }
                b"EnclosingMethod" if major >= 49 => {
                    set_once(&mut class.enclosing_method, self.enclosing_method(body)?, name)?
                }
                b"BootstrapMethods" if major >= 51 => {
                    set_once(&mut bootstrap_methods, read_list(body, bootstrap_method)?, name)?
                }
                b"NestHost" if major >= 55 => {
                    set_once(&mut class.nest_host, self.class_index(body.u16()?, "nest host")?, name)?
                }
                b"NestMembers" if major >= 55 => {
                    set_once(&mut nest_members, self.class_indices(body, "nest member")?, name)?
                }
                b"Record" if major >= 60 => {
                    set_once(&mut class.record_components, read_list(body, |body| self.record_component(body))?, name)?
                }
                b"PermittedSubclasses" if major >= 61 => {
                    set_once(&mut class.permitted_subclasses, self.class_indices(body, "permitted subclass")?, name)?
                }
                b"LoadableDescriptors" if self.version.has_value_classes() => set_once(
                    &mut loadable,
                    read_list(body, |body| self.utf8(body.u16()?, "loadable descriptor"))?,
                    name,
                )?,
                _ => return self.common_attribute(name, body, &mut class.signature, &mut class.annotations),
            }
            Ok(true)
        })?;
        require!(
            class.nest_host.is_none() || nest_members.is_none(),
            "Conflicting NestHost and NestMembers attributes"
        );
        class.inner_classes = inner_classes.unwrap_or_default();
        class.nest_members = nest_members.unwrap_or_default();
        class.bootstrap_methods = bootstrap_methods.unwrap_or_default();
        class.loadable_descriptors = loadable.unwrap_or_default();
        class.vm_annotations = annotations::scan(class.annotations.visible, self.pool).flags;
        Ok(())
    }

    fn inner_class(&self, body: &mut Reader<'a>) -> Result<InnerClass<'a>> {
        let (inner, outer, name, bits) = (body.u16()?, body.u16()?, body.u16()?, body.u16()?);
        Ok(InnerClass {
            inner_class: self.class_index(inner, "inner class")?,
            outer_class: self.optional_class_index(outer, "outer class")?,
            simple_name: (name != 0).then(|| self.utf8(name, "inner class name")).transpose()?,
            access: self.class_access(bits) | (Access::from_bits_retain(bits) & MEMBER_FLAGS),
        })
    }

    fn enclosing_method(&self, body: &mut Reader<'a>) -> Result<EnclosingMethod<'a>> {
        let class_index = self.class_index(body.u16()?, "enclosing class")?;
        let method = match body.u16()? {
            0 => None,
            index => Some(self.pool.try_name_and_type(index).ok_or_else(|| bad_index(index, "enclosing method"))?),
        };
        Ok(EnclosingMethod { class_index, method })
    }

    fn record_component(&self, reader: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        let mut component = RecordComponent {
            name: self.utf8(reader.u16()?, "record component name")?,
            descriptor: self.utf8(reader.u16()?, "record component descriptor")?,
            ..RecordComponent::default()
        };
        self.attributes(reader, |name, body| {
            self.common_attribute(name, body, &mut component.signature, &mut component.annotations)
        })?;
        Ok(component)
    }
}

fn bootstrap_method(body: &mut Reader) -> Result<BootstrapMethod> {
    Ok(BootstrapMethod { method_handle: body.u16()?, arguments: read_list(body, |body| Ok(body.u16()?))? })
}
