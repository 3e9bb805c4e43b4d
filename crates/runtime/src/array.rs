//! Makes arrays, and reads and writes their elements.

use layout::array::{BASE_OFFSET, LENGTH_OFFSET, MAX_LENGTH, element_offset, size_in_bytes};
use layout::{Hub, Primitive, ShapeKind};

use crate::handle::address_of;
use crate::{Class, Handle, JResult, Plain, Thread, gc};

impl Handle {
    #[inline]
    pub fn length(self) -> u32 {
        debug_assert!(self.class().is_array());
        self.get(LENGTH_OFFSET)
    }

    /// A primitive array's bytes, viewed as `T`s. Java threads may change them meanwhile.
    #[inline]
    fn contents<T: Plain>(self) -> *mut [T] {
        let shape = &self.hub().shape;
        assert_eq!(shape.kind, ShapeKind::PrimitiveArray);
        let bytes = (self.length() as usize) << shape.element_shift;
        std::ptr::slice_from_raw_parts_mut((self.address() + BASE_OFFSET as usize) as *mut T, bytes / size_of::<T>())
    }

    fn reference_slot(self, index: u32) -> usize {
        let shape = &self.hub().shape;
        assert!(shape.kind == ShapeKind::ReferenceArray && index < self.length());
        self.address() + element_offset(index, shape.element_shift)
    }
}

impl Thread {
    /// The contents of a primitive array.
    #[inline]
    pub fn elements<T: Plain>(&self, array: Handle) -> &[T] {
        // SAFETY: the array cannot move while the thread is borrowed.
        unsafe { &*array.contents() }
    }

    #[inline]
    pub fn elements_mut<T: Plain>(&mut self, array: Handle) -> &mut [T] {
        // SAFETY: the array cannot move while the thread is borrowed.
        unsafe { &mut *array.contents() }
    }

    /// An element of an array of references; [`Thread::load_element`] takes flat arrays too. The index must be in range.
    pub fn get_element(&self, array: Handle, index: u32) -> Option<Handle> {
        // SAFETY: `reference_slot` checks the array's kind and length.
        self.handle(unsafe { gc::load_ref(array.reference_slot(index)) })
    }

    /// Stores into an array of references, with no check of the element's class.
    pub fn set_element(&self, array: Handle, index: u32, value: impl Into<Option<Handle>>) {
        // SAFETY: `reference_slot` checks the array's kind and length.
        unsafe { gc::store_ref(array.reference_slot(index), address_of(value.into())) }
    }

    /// A zeroed array with the layout that `hub` describes.
    #[inline]
    pub fn allocate_array(&mut self, hub: &'static Hub, length: i32) -> JResult<Handle> {
        let Ok(length) = u32::try_from(length) else {
            return Err(self.throw("java/lang/NegativeArraySizeException", length.to_string()));
        };
        if length > MAX_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        let address = gc::allocate(self, hub, size_in_bytes(length, hub.shape.element_shift), length)?;
        Ok(self.handle(address).expect("a new array"))
    }

    pub fn new_array(&mut self, array_class: &'static Class, length: i32) -> JResult<Handle> {
        self.allocate_array(array_class.instance_hub(), length)
    }

    /// An array of `element`s that holds `items`. Handles that the iterator makes are the caller's to free.
    pub fn new_object_array(
        &mut self,
        element: &'static Class,
        items: &[impl Into<Option<Handle>> + Copy],
    ) -> JResult<Handle> {
        let class = element.array_class(self)?;
        let array = self.allocate_array(class.hub, checked_length(items.len()))?;
        for (index, &item) in (0..).zip(items) {
            self.set_element(array, index, item);
        }
        Ok(array)
    }

    /// An array of `element`s with the same bytes as `contents`.
    pub fn new_primitive_array<T: Plain>(&mut self, element: Primitive, contents: &[T]) -> JResult<Handle> {
        let length = checked_length(size_of_val(contents) >> element.size_shift());
        let array = self.new_array(Class::primitive_array(element), length)?;
        self.elements_mut(array).copy_from_slice(contents);
        Ok(array)
    }

    /// Does what `multianewarray` does.
    pub fn new_multi_array(&mut self, array_class: &'static Class, lengths: &[i32]) -> JResult<Handle> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw("java/lang/NegativeArraySizeException", negative.to_string()));
        }
        let array = self.new_array(array_class, lengths[0])?;
        if let ([_, inner @ ..], Some(element)) = (lengths, array_class.element())
            && !inner.is_empty()
        {
            for index in 0..array.length() {
                self.scope(|t| t.new_multi_array(element, inner).map(|row| t.set_element(array, index, row)))?;
            }
        }
        Ok(array)
    }
}

/// Saturates, so that too long a length is refused like any other.
fn checked_length(length: usize) -> i32 {
    length.try_into().unwrap_or(i32::MAX)
}
