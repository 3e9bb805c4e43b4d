//! The objects that one compilation knows as constants.

use layout::{ClassId, LowId, ShapeKind};
use model::{Class, RootCell};
use optimizer::interface::{ObjectId, ObjectLocation};
use runtime::{Handle, IntoBits, Root, Thread};

#[derive(Clone, Copy)]
pub(crate) struct KnownObject<'s> {
    /// One of the compiler thread's, so the collector keeps it up to date.
    pub handle: Handle<'s>,
    pub hub: ClassId,
    pub mirrored: Option<&'s Class>,
    location: Option<ObjectLocation>,
}

#[derive(Default)]
pub(crate) struct ObjectTable<'s> {
    pub objects: Vec<KnownObject<'s>>,
    /// Those made for this compilation. They pass to its code.
    pub roots: Vec<Root>,
    /// There was no room for one of them.
    pub lacks_roots: bool,
    /// Unloadable classes, which between them keep alive every class that the compilation knows.
    pub needs: Vec<&'s Class>,
}

impl<'s> ObjectTable<'s> {
    pub fn get(&self, id: ObjectId) -> KnownObject<'s> {
        self.objects[id.0 as usize]
    }

    /// Addresses change at any collection, so the search cannot use a hash; a compilation knows few objects.
    pub fn intern(&mut self, t: &Thread<'s>, object: Handle) -> ObjectId {
        let index = self.objects.iter().position(|known| known.handle.is_same(object)).unwrap_or_else(|| {
            let (object, hub) = (t.local(object), object.hub().id());
            let mirrored = (object.hub().shape.kind == ShapeKind::Mirror).then(|| object.mirrored_class());
            let location = mirrored.map(|_| ObjectLocation::Fixed(object.into_bits().0));
            [object.class()].into_iter().chain(mirrored).for_each(|class| _ = self.need(t, class));
            self.objects.push(KnownObject { handle: object, hub, mirrored, location });
            self.objects.len() - 1
        });
        ObjectId(index as u32)
    }

    /// Every class that a compilation learns of from a profile, the hierarchy or an object must pass through here.
    pub fn need(&mut self, t: &Thread<'s>, class: &Class) -> &'s Class {
        if let Some(known) = self.needs.iter().find(|known| **known == class) {
            return known;
        }
        let class = t.hold(class);
        self.needs.extend(class.is_unloadable().then_some(class));
        class
    }

    /// For an object whose root outlives any code that uses it.
    pub fn intern_rooted(&mut self, t: &Thread<'s>, root: RootCell) -> Option<ObjectId> {
        let id = self.intern(t, t.load_root(root)?);
        self.objects[id.0 as usize].location.get_or_insert(ObjectLocation::Root(LowId::of(root).0));
        Some(id)
    }

    pub fn locate(&mut self, t: &Thread<'s>, id: ObjectId) -> ObjectLocation {
        let object = &mut self.objects[id.0 as usize];
        *object.location.get_or_insert_with(|| {
            // The compiler cannot fail here, so it is given a cell that its code, which is refused, never reads.
            let Ok(root) = Root::constant(t, Some(object.handle)) else {
                self.lacks_roots = true;
                return ObjectLocation::Root(object.hub.get());
            };
            self.roots.push(root);
            ObjectLocation::Root(root.id().0)
        })
    }
}
