//! Reads fields, methods and their attributes.

use super::{Parser, annotations, read_list, set_once};
use crate::error::{Result, require};
use crate::reader::Reader;
use crate::{
    Access, Annotations, ClassFile, Code, FieldInfo, Handler, MethodDetails, MethodInfo, MethodParameter, Name,
    VmAnnotations,
};
use std::borrow::Cow;
use std::mem::take;

const FIELD_FLAGS: u16 = 0x50df;
const METHOD_FLAGS: u16 = 0x1dff;

impl<'a> Parser<'_, 'a> {
    /// Reads one of the attributes that classes, fields, methods and record components all have.
    pub(super) fn common_attribute(
        &self,
        name: Name,
        body: &mut Reader<'a>,
        signature: &mut Option<Name<'a>>,
        annotations: &mut Annotations<'a>,
    ) -> Result<bool> {
        match name.0 {
            b"Deprecated" | b"Synthetic" => {}
            _ if self.version.major < 49 => return Ok(false),
            b"Signature" => set_once(signature, self.utf8(body.u16()?, "Signature")?, name)?,
            b"RuntimeVisibleAnnotations" => set_once(&mut annotations.visible, take(&mut body.0), name)?,
            b"RuntimeVisibleTypeAnnotations" => set_once(&mut annotations.types, take(&mut body.0), name)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn field(&self, reader: &mut Reader<'a>) -> Result<FieldInfo<'a>> {
        let strict = if self.version.has_value_classes() { Access::STRICT_INIT.bits() } else { 0 };
        let mut field = FieldInfo {
            access: Access::from_bits_retain(reader.u16()? & (FIELD_FLAGS | strict)),
            name: self.utf8(reader.u16()?, "field name")?,
            descriptor: self.utf8(reader.u16()?, "field signature")?,
            ..FieldInfo::default()
        };
        self.attributes(reader, |name, body| {
            match name.0 {
                b"ConstantValue" if field.is_static() => set_once(&mut field.constant_value, body.u16()?, name)?,
                b"Synthetic" => field.access |= Access::SYNTHETIC,
                _ => return self.common_attribute(name, body, &mut field.signature, &mut field.annotations),
            }
            Ok(true)
        })?;
        let found = annotations::scan(field.annotations.visible, self.pool);
        let count = found.multi_field_count.unwrap_or(1);
        require!(
            (1..=i32::from(u16::MAX)).contains(&count),
            "Illegal @MultiField count {count} on field {}",
            field.name
        );
        require!(
            count == 1 || !field.is_static() && !field.field_type().is_reference(),
            "@MultiField needs an instance field of a primitive type, which {} is not",
            field.name
        );
        field.vm_annotations = found.flags;
        // A field that can never be null must be set before anything can read it.
        if found.flags.contains(VmAnnotations::NULL_RESTRICTED) {
            field.access |= Access::from_bits_retain(strict);
        }
        field.multi_field_count = count as u16;
        Ok(field)
    }

    pub(super) fn method(&self, reader: &mut Reader<'a>) -> Result<MethodInfo<'a>> {
        let mut method = MethodInfo {
            access: Access::from_bits_retain(reader.u16()? & METHOD_FLAGS),
            name: self.utf8(reader.u16()?, "method name")?,
            descriptor: self.utf8(reader.u16()?, "method signature")?,
            ..MethodInfo::default()
        };
        if method.name == Name::CLINIT {
            require!(self.version.major < 51 || method.is_static(), "Method <clinit> is not static");
            method.access = Access::STATIC;
        }
        let start = reader.0;
        self.attributes(reader, |name, body| {
            match name.0 {
                b"Synthetic" => method.access |= Access::SYNTHETIC,
                b"RuntimeVisibleAnnotations" if self.version.major >= 49 => {
                    method.vm_annotations = annotations::scan(Some(body.0), self.pool).flags;
                }
                _ => {}
            }
            Ok(false)
        })?;
        method.attributes = &start[..start.len() - reader.0.len()];
        Ok(method)
    }

    fn method_code(&self, method: &MethodInfo<'a>) -> Result<Option<Code<'a>>> {
        let mut code = None;
        self.attributes(&mut Reader(method.attributes), |name, body| {
            let is_code = name == "Code";
            if is_code {
                set_once(&mut code, self.code(body)?, name)?;
            }
            Ok(is_code)
        })?;
        if method.has_code() {
            require!(code.is_some(), "Absent Code attribute in method that is not native or abstract");
        } else {
            require!(code.is_none(), "Code attribute in native or abstract methods");
        }
        Ok(code)
    }

    fn method_details(&self, method: &MethodInfo<'a>) -> Result<MethodDetails<'a>> {
        let (mut details, has_annotations) = (MethodDetails::default(), self.version.major >= 49);
        self.attributes(&mut Reader(method.attributes), |name, body| {
            match name.0 {
                b"Exceptions" => details.exceptions = self.class_indices(body, "exception type")?,
                b"MethodParameters" => set_once(&mut details.parameters, method_parameters(body)?, name)?,
                b"RuntimeVisibleParameterAnnotations" if has_annotations => {
                    set_once(&mut details.parameter_annotations, take(&mut body.0), name)?
                }
                b"AnnotationDefault" if has_annotations => {
                    set_once(&mut details.annotation_default, take(&mut body.0), name)?
                }
                _ => return self.common_attribute(name, body, &mut details.signature, &mut details.annotations),
            }
            Ok(true)
        })?;
        Ok(details)
    }

    fn code(&self, body: &mut Reader<'a>) -> Result<Code<'a>> {
        let (max_stack, max_locals, length) = (body.u16()?, body.u16()?, body.u32()?);
        require!((1..=0xffff).contains(&length), "Invalid method Code length {length}");
        let mut code = Code {
            max_stack,
            max_locals,
            bytecode: body.bytes(length as usize)?.into(),
            handlers: read_list(body, |body| self.handler(body, length))?,
            ..Code::default()
        };
        self.attributes(body, |name, body| {
            match name.0 {
                b"LineNumberTable" => append(&mut code.line_table, body.table(4)?),
                b"LocalVariableTable" => append(&mut code.variable_table, body.table(10)?),
                b"LocalVariableTypeTable" if self.version.major >= 49 => {
                    append(&mut code.variable_type_table, body.table(10)?)
                }
                b"StackMapTable" if self.version.major >= 50 => set_once(&mut code.stack_map, take(&mut body.0), name)?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(code)
    }

    fn handler(&self, body: &mut Reader<'a>, code_length: u32) -> Result<Handler> {
        let (start, end, target) = (body.u16()?.into(), body.u16()?.into(), body.u16()?.into());
        require!(start < end && end <= code_length, "Illegal exception table range");
        require!(target < code_length, "Illegal exception table handler");
        Ok(Handler { start, end, target, catch_type: self.optional_class_index(body.u16()?, "catch type")? })
    }
}

impl<'a> ClassFile<'a> {
    fn parser(&self) -> Parser<'_, 'a> {
        Parser { pool: &self.pool, version: self.version }
    }

    /// Reads the code of one of this class's methods; `None` if it is abstract or native.
    pub fn code(&self, method: &MethodInfo<'a>) -> Option<Code<'a>> {
        self.parser().method_code(method).expect("the class is checked or trusted")
    }

    pub fn details(&self, method: &MethodInfo<'a>) -> MethodDetails<'a> {
        self.parser().method_details(method).expect("the class is checked or trusted")
    }

    /// Reads all of a method's attributes, and returns its code.
    pub(crate) fn check_attributes(&self, method: &MethodInfo<'a>) -> Result<Option<Code<'a>>> {
        self.parser().method_details(method)?;
        self.parser().method_code(method)
    }
}

fn method_parameters(body: &mut Reader) -> Result<Box<[MethodParameter]>> {
    let count = body.u8()?;
    let parameter = |_| Ok(MethodParameter { name_index: body.u16()?, access: Access::from_bits_retain(body.u16()?) });
    (0..count).map(parameter).collect()
}

/// Joins the rows of a table that may be split over several attributes. Only then are they copied.
fn append<'a>(table: &mut Cow<'a, [u8]>, rows: &'a [u8]) {
    if table.is_empty() {
        *table = rows.into();
    } else {
        table.to_mut().extend_from_slice(rows);
    }
}
