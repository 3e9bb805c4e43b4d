//! Makes arrays.

use layout::array::{MAX_LENGTH, size_in_bytes};
use layout::{Hub, Primitive};
use model::{Class, loaded_class};

use crate::object::handle::Mirrored;
use crate::thread::Scope;
use crate::{Handle, JResult, Plain, Thread, gc};

impl<'s> Thread<'s> {
    /// A zeroed array with the layout that `hub` describes.
    #[inline]
    pub fn allocate_array(&mut self, hub: &Hub, length: i32) -> JResult<Handle<'s>> {
        let Ok(length) = u32::try_from(length) else {
            return Err(self.throw("java/lang/NegativeArraySizeException", length.to_string()));
        };
        if length > MAX_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        gc::allocate(self, hub, size_in_bytes(length, hub.shape.element_shift), length)
    }

    pub fn new_array(&mut self, array_class: &Class, length: i32) -> JResult<Handle<'s>> {
        self.allocate_array(array_class.instance_hub(), length)
    }

    /// An array of `element`s that holds `items`. Handles that the iterator makes are the caller's to free.
    pub fn new_object_array<'v>(
        &mut self,
        element: &Class,
        items: &[impl Into<Option<Handle<'v>>> + Copy],
    ) -> JResult<Handle<'s>> {
        let class = self.array_class(element)?;
        let array = self.allocate_array(class.hub(), checked_length(items.len()))?;
        for (index, &item) in (0..).zip(items) {
            self.set_element(array, index, item);
        }
        Ok(array)
    }

    /// An array of `element`s with the same bytes as `contents`.
    pub fn new_primitive_array<T: Plain>(&mut self, element: Primitive, contents: &[T]) -> JResult<Handle<'s>> {
        let length = checked_length(size_of_val(contents) >> element.size_shift());
        let array = self.new_array(Class::primitive_array(element), length)?;
        self.elements_mut(array).copy_from_slice(contents);
        Ok(array)
    }

    /// An array of `element`s, with one made from each of `items`. Each is made in a scope of its own.
    pub fn map_to_array<'outer, T>(
        &mut self,
        element: &Class,
        items: &'outer [T],
        mut make: impl for<'inner> FnMut(&mut Scope<'inner, 'outer>, &'outer T) -> JResult<Option<Handle<'inner>>>,
    ) -> JResult<Handle<'s>> {
        let class = self.array_class(element)?;
        let array = self.new_array(class, checked_length(items.len()))?;
        for (index, item) in (0..).zip(items) {
            self.scope(|t| make(t, item).map(|value| t.set_element(array, index, value)))?;
        }
        Ok(array)
    }

    pub fn new_class_array(&mut self, classes: &[&Class]) -> JResult<Handle<'s>> {
        let mirrors: Vec<_> = classes.iter().map(|class| class.mirror()).collect();
        self.new_object_array(loaded_class!("java/lang/Class"), &mirrors)
    }
}

/// Saturates, so that too long a length is refused like any other.
fn checked_length(length: usize) -> i32 {
    length.try_into().unwrap_or(i32::MAX)
}
