//! Gives a class another version of its file, and its methods other bodies.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{ClassFile, FieldInfo};

use crate::settings::settings;
use crate::{Class, ClassVersion, Method, MethodBody};

/// A version that no method runs yet.
pub struct NewVersion<'a> {
    version: &'a ClassVersion,
    bodies: Vec<&'a MethodBody>,
}

impl<'a> NewVersion<'a> {
    /// Only code and constants may differ from the class's present file. The error names the first other difference.
    ///
    /// # Safety
    /// The file's bytes must last as long as the class, and no other version of it may be in the making.
    pub unsafe fn new(class: &'a Class, file: ClassFile) -> Result<Self, &'static str> {
        let order = match_methods(class, &file)?;
        // SAFETY: the caller's promise.
        let version = unsafe { ClassVersion::new(class, Some(file)) };
        let new_body = |(method, index): (&Method, usize)| {
            let info = &version.file().methods[index];
            // SAFETY: the body goes into the class's arena, where all of these are.
            let body = unsafe { MethodBody::new(method.cell(), version, info, true, Some(method.body())) };
            class.arena().keep(Box::new(body))
        };
        let with_code = class.methods().iter().zip(order).filter(|(method, _)| method.has_code());
        Ok(Self { version, bodies: with_code.map(new_body).collect() })
    }

    pub fn version(&self) -> &'a ClassVersion {
        self.version
    }

    pub fn bodies(&self) -> &[&'a MethodBody] {
        &self.bodies
    }

    /// Has later calls compile the new bodies, and count from zero. All other threads must be stopped.
    pub fn install(&self) {
        self.version.class().set_version(self.version);
        for body in &self.bodies {
            body.method().set_body(body);
            let cell = body.cell();
            cell.entry.store(settings().first_entry, Relaxed);
            cell.lending_key.store(0, Relaxed);
            cell.invocation_budget.store(0, Relaxed);
            cell.backedge_budget.store(0, Relaxed);
        }
    }
}

/// For each method of the class, its index in `file`.
fn match_methods(class: &Class, file: &ClassFile) -> Result<Vec<usize>, &'static str> {
    let old = class.file();
    let ensure = |holds: bool, difference| if holds { Ok(()) } else { Err(difference) };
    ensure(file.name == old.name, "the name")?;
    ensure(file.access == old.access, "the modifiers")?;
    ensure(file.super_name == old.super_name && file.interfaces == old.interfaces, "the supertypes")?;
    let are_alike = |a: &FieldInfo, b: &FieldInfo| (a.name, a.descriptor, a.access) == (b.name, b.descriptor, b.access);
    ensure(file.fields.len() == old.fields.len(), "the fields")?;
    ensure(file.fields.iter().zip(&old.fields).all(|(a, b)| are_alike(a, b)), "the fields")?;
    ensure(file.methods.len() == class.methods().len(), "the methods")?;

    let mut order = vec![0; file.methods.len()];
    for (index, info) in file.methods.iter().enumerate() {
        let method = class.declared_method(info.name, info.descriptor).filter(|method| method.access == info.access);
        order[usize::from(method.ok_or("the methods")?.index)] = index;
    }
    Ok(order)
}
