//! What there is to know about a field or a method.

use std::ffi::c_char;

use classfile::{Access, Code};
use model::{Class, MethodBody};

use crate::entry::{Answer, Out, Text, c_structures, functions};
use crate::error::{Error, Result};
use crate::method_id;

c_structures! {
    struct Line { start: i64, line: i32 }

    struct Variable {
        start: i64,
        length: i32,
        name: *mut c_char,
        signature: *mut c_char,
        generic_signature: *mut c_char,
        slot: i32,
    }
}

/// As in the class file. An abstract method's is empty.
fn code_of(body: &MethodBody) -> Result<Code<'_>> {
    Error::NativeMethod.unless(!body.info().access.contains(Access::NATIVE))?;
    Ok(body.version().file().code(body.info()).unwrap_or_default())
}

functions! {
    #[in_vm(STARTED)]
    fn GetFieldName(
        _,
        call,
        class: &Class,
        id: usize,
        name: Option<Out<Text>>,
        signature: Option<Out<Text>>,
        generic: Option<Out<Option<Text>>>,
    ) {
        let field = call.field(class, id)?;
        Out::set_if_asked(name, Text::of(field.name()))?;
        Out::set_if_asked(signature, Text::of(field.descriptor()))?;
        Out::set_if_asked(generic, field.info_in(field.class().file()).signature.map(Text::of))
    }

    #[in_vm(STARTED)]
    fn GetFieldDeclaringClass(_, call, class: &'s Class, id: usize) -> &'s Class {
        Ok(call.field(class, id)?.class())
    }

    #[in_vm(STARTED)]
    fn GetFieldModifiers(_, call, class: &Class, id: usize) -> i32 {
        Ok(call.field(class, id)?.access.bits().into())
    }

    #[in_vm(STARTED, GetSyntheticAttribute)]
    fn IsFieldSynthetic(_, call, class: &Class, id: usize) -> bool {
        Ok(call.field(class, id)?.access.contains(Access::SYNTHETIC))
    }

    #[in_vm(STARTED)]
    fn GetMethodName(
        _,
        _,
        body: &MethodBody,
        name: Option<Out<Text>>,
        signature: Option<Out<Text>>,
        generic: Option<Out<Option<Text>>>,
    ) {
        Out::set_if_asked(name, Text::of(body.info().name))?;
        Out::set_if_asked(signature, Text::of(body.info().descriptor))?;
        generic.map_or(Ok(()), |generic| generic.set(body.details().signature.map(Text::of)))
    }

    #[in_vm(STARTED)]
    fn GetMethodDeclaringClass(_, _, body: &'s MethodBody) -> &'s Class {
        Ok(body.class())
    }

    #[in_vm(STARTED)]
    fn GetMethodModifiers(_, _, body: &MethodBody) -> i32 {
        Ok(body.info().access.bits().into())
    }

    #[in_vm(STARTED)]
    fn GetMaxLocals(_, _, body: &MethodBody) -> i32 {
        Ok(code_of(body)?.max_locals.into())
    }

    #[in_vm(STARTED)]
    fn GetArgumentsSize(_, _, body: &MethodBody) -> i32 {
        code_of(body).map(|_| body.info().argument_slots() as i32)
    }

    #[in_vm(STARTED, GetLineNumbers)]
    fn GetLineNumberTable(_, _, body: &MethodBody) => [Line] {
        let lines: Vec<_> =
            code_of(body)?.lines().map(|row| Line { start: row.start.into(), line: row.line.into() }).collect();
        Error::AbsentInformation.unless(!lines.is_empty()).map(|()| lines)
    }

    #[in_vm(STARTED)]
    fn GetMethodLocation(_, _, body: &MethodBody, first: Out<i64>) -> i64 {
        let last = code_of(body)?.bytecode.len() as i64 - 1;
        first.set(last.min(0)).map(|()| last)
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalVariableTable(_, call, body: &MethodBody) => [Variable] {
        let (code, pool) = (code_of(body)?, body.version().pool());
        let variables = code.local_variables(pool).map(|variable| {
            Ok(Variable {
                start: variable.start.into(),
                length: (variable.end - variable.start) as i32,
                name: Text::of(variable.name).into_c(call)?,
                signature: Text::of(variable.descriptor).into_c(call)?,
                generic_signature: code.generic_signature(&variable, pool).map(Text::of).into_c(call)?,
                slot: variable.slot.into(),
            })
        });
        // As on HotSpot, the information is absent only if all of the class lacks it.
        let file = body.version().file();
        let has_table = |method| file.code(method).is_some_and(|code| code.local_variables(pool).next().is_some());
        let variables: Vec<_> = variables.collect::<Result<_>>()?;
        Error::AbsentInformation.unless(!variables.is_empty() || file.methods.iter().any(has_table)).map(|()| variables)
    }

    #[in_vm(STARTED, GetBytecodes)]
    fn GetBytecodes(_, _, body: &MethodBody) => [u8] {
        Ok(code_of(body)?.bytecode.into_owned())
    }

    #[in_vm(STARTED)]
    fn IsMethodNative(_, _, body: &MethodBody) -> bool {
        Ok(body.info().access.contains(Access::NATIVE))
    }

    #[in_vm(STARTED, GetSyntheticAttribute)]
    fn IsMethodSynthetic(_, _, body: &MethodBody) -> bool {
        Ok(body.info().access.contains(Access::SYNTHETIC))
    }

    #[in_vm(STARTED)]
    fn IsMethodObsolete(_, _, body: &MethodBody) -> bool {
        Ok(method_id::is_obsolete(body))
    }
}
