//! What keeps a class loaded, and what a class keeps alive.
//!
//! An instance keeps its class's mirror alive, a frame keeps its method's, and a mirror keeps its loader. The other
//! direction is made of roots that count only while their owner is alive: a loader owns the mirrors of the classes that
//! it has loaded, and a mirror owns its class's constants. The collection that finds a mirror dead frees its class.

use model::ClassVersion;

use layout::ObjectWord;
use model::{Class, Field, Link, Loader, Method, MethodBody};
use parking_lot::Mutex;

use crate::object::handle::Mirrored;
use crate::thread::exceptions::OrThrow;
use crate::{Handle, JResult, Root, Thread};

/// The classes that may be unloaded, each with the root of its mirror.
static MORTAL: Mutex<Vec<(Link<Class>, Root)>> = Mutex::new(Vec::new());

/// Metadata that lives as long as one class does.
pub trait OfClass {
    fn owning_class(&self) -> &Class;

    /// The version, if the item goes with that.
    fn owning_version(&self) -> Option<&ClassVersion> {
        None
    }
}

macro_rules! of_class {
    ($($type:ty: $class:expr;)*) => {$(
        impl OfClass for $type {
            fn owning_class(&self) -> &Class {
                $class(self)
            }
        }
    )*};
}

of_class! {
    Class: std::convert::identity;
    Method: Method::class;

    Field: Field::class;
}

impl OfClass for MethodBody {
    #[inline]
    fn owning_class(&self) -> &Class {
        self.class()
    }

    #[inline]
    fn owning_version(&self) -> Option<&ClassVersion> {
        Some(self.version())
    }
}

/// The object by which the heap can keep a later version of a class. The mirror is enough for the first.
#[inline]
pub fn token_of<'s>(t: &Thread<'s>, version: &ClassVersion) -> Option<Handle<'s>> {
    t.load_root(version.later.as_ref()?.token)
}

/// A class, one of its versions or a loader, which can own roots.
pub trait RootOwner {
    /// The word whose object decides whether it lives; `None` if it lives for ever.
    fn life(&self) -> Option<&ObjectWord>;
}

impl RootOwner for Class {
    fn life(&self) -> Option<&ObjectWord> {
        self.is_unloadable().then_some(&self.hub().mirror)
    }
}

impl RootOwner for ClassVersion {
    fn life(&self) -> Option<&ObjectWord> {
        self.later.as_ref().map_or_else(|| self.class().life(), |later| Some(later.token))
    }
}

impl RootOwner for Loader {
    fn life(&self) -> Option<&ObjectWord> {
        self.object.filter(|_| self.is_unloadable())
    }
}

pub(crate) fn give_to(owner: &(impl RootOwner + ?Sized), root: Root) -> Root {
    // SAFETY: the collection that frees the owner has released its roots.
    unsafe { root.owned_by(owner.life()) }
}

impl<'s> Thread<'s> {
    /// Keeps the class of `item` loaded until the current scope ends.
    #[inline]
    pub fn hold<T: OfClass>(&self, item: &T) -> &'s T {
        let class = item.owning_class();
        if class.is_unloadable() {
            self.local(class.mirror());
        }
        item.owning_version().and_then(|version| token_of(self, version));
        // SAFETY: the item is never freed, or those handles keep it.
        unsafe { &*std::ptr::from_ref(item) }
    }

    /// A root that lasts as long as `owner`, and does not keep that alive.
    pub fn new_root_of(&self, owner: &impl RootOwner, object: Option<Handle>) -> Root {
        give_to(owner, Root::new(self, object))
    }

    /// As [`Self::new_root_of`], for generated code to load from.
    pub(crate) fn new_constant_of(&mut self, owner: &ClassVersion, object: Option<Handle>) -> JResult<Root> {
        Ok(give_to(owner, Root::constant(self, object).or_throw(self)?))
    }

    /// Keeps `other` loaded for as long as `user` lasts.
    pub(crate) fn make_dependent(&self, user: &ClassVersion, other: &Class) {
        if other.is_unloadable() && other != user.class() {
            self.new_root_of(user, Some(other.mirror()));
        }
    }
}

/// Roots a new mirror. That of a class that `stands_alone` is not kept by its loader.
pub(crate) fn root_mirror(t: &Thread, class: &Class, stands_alone: bool) {
    let mirror = Some(class.mirror());
    let owner = if stands_alone { Some(class) } else { class.element() };
    let root = owner.map_or_else(|| t.new_root_of(class.loader(), mirror), |owner| t.new_root_of(owner, mirror));
    if class.is_unloadable() {
        // SAFETY: `take_unreachable` removes the link before the class is freed.
        MORTAL.lock().push((unsafe { Link::new(class) }, root));
    }
}

/// The classes whose mirrors a full collection has just found dead.
pub(crate) fn take_unreachable() -> Vec<Link<Class>> {
    MORTAL.lock().extract_if(.., |(_, root)| root.cell().is_null()).map(|(class, _)| class).collect()
}
