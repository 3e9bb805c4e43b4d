//! Makes objects without running Java code: instances, arrays, strings, mirrors and array classes.

use crate::frames::Blueprint;

use model::Class;

use crate::{Handle, JResult, Thread, gc};

mod array_classes;
mod arrays;
pub(crate) mod mirrors;
mod strings;

impl<'s> Thread<'s> {
    /// A zeroed object for each.
    pub fn allocate_each(&mut self, blueprints: &[Blueprint]) -> JResult<Vec<Handle<'s>>> {
        let allocate = |&Blueprint { hub, length }: &Blueprint| match length {
            Some(length) => self.allocate_array(hub, length as i32),
            None => self.allocate_instance(Class::of_hub(hub)),
        };
        blueprints.iter().map(allocate).collect()
    }

    /// A zeroed instance of a class that need not be initialized. No constructor runs.
    #[inline]
    pub fn allocate_instance(&mut self, class: &Class) -> JResult<Handle<'s>> {
        gc::allocate(self, class.hub(), class.hub().shape.size as usize, 0)
    }
}
