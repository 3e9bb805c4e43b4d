//! Decides which vtable slots a class's methods take (JVMS 5.4.5).

use classfile::{Access, ClassFile, MethodInfo, Name};

use crate::{Class, Dispatch, Failure, Loader, Method};

pub(super) struct VtablePlan {
    /// For each declared method.
    pub dispatch: Vec<Dispatch>,
    /// Slots that this class fills, each with the index of a declared method.
    pub entries: Vec<(u32, usize)>,
    pub length: u32,
}

fn is_selectable(method: &MethodInfo) -> bool {
    !method.access.intersects(Access::STATIC | Access::PRIVATE) && !method.name.0.starts_with(b"<")
}

pub(super) fn plan(file: &ClassFile, loader: &Loader, superclass: Option<&Class>) -> Result<VtablePlan, Failure> {
    let length = superclass.map_or(0, |superclass| superclass.vtable_length);
    let mut plan = VtablePlan { dispatch: Vec::with_capacity(file.methods.len()), entries: Vec::new(), length };
    let mut interface_methods = 0..;
    for (index, method) in file.methods.iter().enumerate() {
        let dispatch = if !is_selectable(method) {
            Dispatch::Direct
        } else if file.is_interface() {
            overridden(file, loader, superclass, method)?;
            interface_methods.next().map_or(Dispatch::Direct, Dispatch::Interface)
        } else {
            plan.place(file, index, &overridden(file, loader, superclass, method)?)
        };
        plan.dispatch.push(dispatch);
    }
    Ok(plan)
}

impl VtablePlan {
    fn place(&mut self, file: &ClassFile, index: usize, overridden: &[&Method]) -> Dispatch {
        let method = &file.methods[index];
        let mut own_slot = None;
        for inherited in overridden {
            if let Dispatch::Virtual(slot) = inherited.dispatch {
                self.entries.push((slot, index));
                // Sharing a slot is right only if whatever overrides one of the two methods overrides the other.
                if is_open(inherited.access) == is_open(method.access) {
                    own_slot.get_or_insert(slot);
                }
            }
        }
        if (method.access | file.access).contains(Access::FINAL) {
            return Dispatch::Direct;
        }
        Dispatch::Virtual(own_slot.unwrap_or_else(|| {
            self.entries.push((self.length, index));
            self.length += 1;
            self.length - 1
        }))
    }
}

/// Whether a method can be overridden from any package.
fn is_open(access: Access) -> bool {
    access.intersects(Access::PUBLIC | Access::PROTECTED)
}

/// The inherited methods that `method` overrides, directly or through one that it does.
fn overridden<'a>(
    file: &ClassFile,
    loader: &Loader,
    superclass: Option<&'a Class>,
    method: &'a MethodInfo,
) -> Result<smallvec::SmallVec<[&'a Method; 4]>, Failure> {
    let mut found = smallvec::SmallVec::<[&Method; 4]>::new();
    let inherited = superclass.into_iter().flat_map(|class| class.methods_in_ancestry(method.name, method.descriptor));
    for candidate in inherited.filter(|candidate| is_selectable(candidate.body().info())) {
        let is_neighbour = |loader: &Loader, package: Name| {
            candidate.class().loader() == loader && candidate.class().package() == package
        };
        if is_open(candidate.access)
            || is_neighbour(loader, file.name.package())
            || found.iter().any(|nearer| is_neighbour(nearer.class().loader(), nearer.class().package()))
        {
            if candidate.access.contains(Access::FINAL) {
                let (class, holder) = (file.name.dotted(), candidate.class());
                let message =
                    format!("class {class} overrides final method {holder}.{}{}", method.name, method.descriptor);
                return Err(Failure::incompatible(message));
            }
            found.push(candidate);
        }
    }
    Ok(found)
}
