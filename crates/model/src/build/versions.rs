//! Gives a class another version of its file, and its methods other bodies.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, ClassFile, FieldInfo, MethodInfo};

use crate::settings::settings;
use crate::{Arena, Class, ClassVersion, Method, MethodBody, RootCell};

/// What a new version may not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Name,
    Supertypes,
    ClassModifiers,
    /// Its nest, its record components or its permitted subclasses.
    Attributes,
    Fields,
    AddedMethod,
    DeletedMethod,
    MethodModifiers,
}

/// A version that no method runs yet.
pub struct NewVersion<'a> {
    version: &'a ClassVersion,
    /// For each method of the class, its index in the file.
    order: Vec<usize>,
}

impl<'a> NewVersion<'a> {
    /// Only code, constants, annotations and what is native may differ from the class's first file. `None` if too many
    /// versions exist.
    ///
    /// # Safety
    /// The file's bytes must lie in `arena`, which must be freed no later than the class. No other version of the class
    /// may be in the making.
    pub unsafe fn new(
        class: &Class,
        arena: &'a Arena,
        file: ClassFile,
        token: RootCell,
    ) -> Result<Option<Self>, Difference> {
        compare_outlines(class.first_version().file(), &file)?;
        let order = match_methods(class, &file)?;
        // SAFETY: the caller's promise.
        let new = |later| Self { version: unsafe { ClassVersion::new(class, arena, Some(file), Some(later)) }, order };
        Ok(class.versions.next(token).map(new))
    }

    pub fn version(&self) -> &'a ClassVersion {
        self.version
    }

    /// Makes the bodies. The file must have been verified, or be trusted.
    pub fn bodies(&self) -> &'a [MethodBody] {
        let version = self.version;
        let later = version.later.as_ref().expect("a later version");
        let new_body = |(method, &index): (&Method, &usize)| {
            let info = &version.file().methods[index];
            let known =
                [method.first_body(), method.body()].into_iter().find(|body| is_equivalent(body, version, info));
            let code_number = known.map_or(later.serial, |body| body.code_number);
            let has_code = info.has_code() && !super::is_replaced(version.class(), info);
            // SAFETY: the body goes into the version, and the cell lasts as long as the class.
            unsafe { MethodBody::new(method.cell(), version, info, has_code, code_number) }
        };
        later.bodies.get_or_init(|| version.class().methods().iter().zip(&self.order).map(new_body).collect())
    }

    /// Has later calls compile the new bodies, and count from zero. All other threads must be stopped.
    pub fn install(&self) {
        let bodies = self.bodies();
        self.version.class().versions.set_latest(self.version);
        for body in bodies {
            body.method().was_redefined.store(true, Relaxed);
            let cell = body.cell();
            cell.entry.store(settings().first_entry, Relaxed);
            cell.lending_key.store(0, Relaxed);
            cell.invocation_budget.store(0, Relaxed);
            cell.backedge_budget.store(0, Relaxed);
        }
    }
}

fn is_equivalent(body: &MethodBody, version: &ClassVersion, info: &MethodInfo) -> bool {
    let (old, new) = (body.version().file(), version.file());
    match (old.code(body.info()), new.code(info)) {
        (Some(old_code), Some(new_code)) => classfile::are_equivalent((old, &old_code), (new, &new_code)),
        (old_code, new_code) => old_code.is_none() && new_code.is_none(),
    }
}

fn ensure(holds: bool, difference: Difference) -> Result<(), Difference> {
    if holds { Ok(()) } else { Err(difference) }
}

/// The parts of [`Difference::Attributes`], in a form that can be compared.
fn fixed_attributes<'a>(file: &ClassFile<'a>) -> impl PartialEq + use<'a> {
    let names =
        |indices: &[u16]| -> BTreeSet<_> { indices.iter().map(|&index| file.pool.class_name(index).0).collect() };
    let components = file.record_components.as_ref();
    (
        names(file.nest_host.as_slice()),
        names(&file.nest_members),
        file.permitted_subclasses.as_deref().map(names),
        components.map(|all| all.iter().map(|component| (component.name, component.descriptor)).collect::<Vec<_>>()),
    )
}

fn compare_outlines<'a>(old: &ClassFile<'a>, new: &ClassFile<'a>) -> Result<(), Difference> {
    ensure(new.name == old.name, Difference::Name)?;
    ensure(new.super_name == old.super_name && new.interfaces == old.interfaces, Difference::Supertypes)?;
    ensure(new.access == old.access && new.is_value_class() == old.is_value_class(), Difference::ClassModifiers)?;
    ensure(fixed_attributes(new) == fixed_attributes(old), Difference::Attributes)?;
    let outline = |field: &FieldInfo<'a>| (field.name, field.descriptor, field.access);
    ensure(new.fields.iter().map(outline).eq(old.fields.iter().map(outline)), Difference::Fields)
}

fn match_methods(class: &Class, file: &ClassFile) -> Result<Vec<usize>, Difference> {
    let mut order = vec![None; class.methods().len()];
    for (index, info) in file.methods.iter().enumerate() {
        let method = class.declared_method(info.name, info.descriptor).ok_or(Difference::AddedMethod)?;
        ensure((method.access ^ info.access).difference(Access::NATIVE).is_empty(), Difference::MethodModifiers)?;
        order[usize::from(method.index)] = Some(index);
    }
    order.into_iter().collect::<Option<_>>().ok_or(Difference::DeletedMethod)
}
