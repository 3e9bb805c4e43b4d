//! The objects that one compilation knows as constants.

use layout::{ClassId, ShapeKind};
use optimizer::interface::{ObjectId, ObjectLocation};

use crate::gc::Root;
use crate::{Class, Handle, Thread, metadata};

#[derive(Clone, Copy)]
pub(super) struct KnownObject {
    /// One of the compiler thread's, so the collector keeps it up to date.
    pub handle: Handle,
    pub hub: ClassId,
    pub mirrored: Option<&'static Class>,
    location: Option<ObjectLocation>,
}

#[derive(Default)]
pub(super) struct ObjectTable {
    objects: Vec<KnownObject>,
    /// Those made for this compilation. They pass to its code.
    pub roots: Vec<Root>,
    /// There was no room for one of them.
    pub lacks_roots: bool,
    /// Unloadable classes, which between them keep alive every class that the compilation knows.
    pub needs: Vec<&'static Class>,
}

impl ObjectTable {
    pub fn get(&self, id: ObjectId) -> KnownObject {
        self.objects[id.0 as usize]
    }

    /// Addresses change at any collection, so the search cannot use a hash; a compilation knows few objects.
    pub fn intern(&mut self, t: &Thread, object: Handle) -> ObjectId {
        let index = self.objects.iter().position(|known| known.handle.is_same(object)).unwrap_or_else(|| {
            let hub = ClassId::from_address(metadata::low_address(object.hub()) as usize).expect("a hub's address");
            let mirrored = (object.hub().shape.kind == ShapeKind::Mirror).then(|| Class::of_mirror(object));
            let location = mirrored.map(|_| ObjectLocation::Fixed(object.address() as u64));
            [object.class()].into_iter().chain(mirrored).for_each(|class| self.need(t, class));
            self.objects.push(KnownObject { handle: t.local(object), hub, mirrored, location });
            self.objects.len() - 1
        });
        ObjectId(index as u32)
    }

    /// Every class that a compilation learns of from a profile, the hierarchy or an object must pass through here.
    pub fn need(&mut self, t: &Thread, class: &'static Class) {
        if class.is_unloadable() && !self.needs.contains(&class) {
            class.hold(t);
            self.needs.push(class);
        }
    }

    /// For an object whose root outlives any code that uses it.
    pub fn intern_rooted(&mut self, t: &Thread, root: Root) -> Option<ObjectId> {
        let id = self.intern(t, root.get(t)?);
        self.objects[id.0 as usize].location.get_or_insert(ObjectLocation::Root(root.address() as u32));
        Some(id)
    }

    pub fn locate(&mut self, t: &mut Thread, id: ObjectId) -> ObjectLocation {
        let object = &mut self.objects[id.0 as usize];
        *object.location.get_or_insert_with(|| {
            // The compiler cannot fail here, so it is given a cell that its code, which is refused, never reads.
            let Ok(root) = Root::constant(t, Some(object.handle)) else {
                self.lacks_roots = true;
                return ObjectLocation::Root(metadata::low_address(object.handle.hub()));
            };
            self.roots.push(root);
            ObjectLocation::Root(root.address() as u32)
        })
    }
}
