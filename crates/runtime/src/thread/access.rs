//! Reads and writes the references in objects, and the contents of arrays and strings, through handles.

use model::{Loader, field_offset};

use crate::{Handle, Plain, Text, Thread};

impl<'s> Thread<'s> {
    #[inline]
    pub fn get_ref(&self, object: Handle, offset: u32) -> Option<Handle<'s>> {
        self.handle_or_null(self.raw(object).field(offset).load())
    }

    #[inline]
    pub fn set_ref<'v>(&self, object: Handle, offset: u32, value: impl Into<Option<Handle<'v>>>) {
        self.raw(object).field(offset).store(self.raw_or_null(value.into()));
    }

    /// An element of an array of references; `load_element` takes flat arrays too. The index must be in range.
    pub fn get_element(&self, array: Handle, index: u32) -> Option<Handle<'s>> {
        self.handle_or_null(self.raw(array).element(index).load())
    }

    /// Stores into an array of references, with no check of the element's class.
    pub fn set_element<'v>(&self, array: Handle, index: u32, value: impl Into<Option<Handle<'v>>>) {
        self.raw(array).element(index).store(self.raw_or_null(value.into()));
    }

    /// The contents of a primitive array.
    #[inline]
    pub fn elements<T: Plain>(&self, array: Handle) -> &[T] {
        self.raw(array).elements()
    }

    #[inline]
    pub fn elements_mut<T: Plain>(&mut self, array: Handle) -> &mut [T] {
        // SAFETY: the array cannot move while the thread is borrowed.
        unsafe { &mut *self.raw(array).contents() }
    }

    pub fn text(&self, string: Handle) -> Text<'_> {
        Text::of(self.raw(string))
    }

    /// The text in standard UTF-8, with U+FFFD for unpaired surrogates.
    pub fn read_string(&self, string: Handle) -> String {
        self.text(string).to_string()
    }

    /// The text in modified UTF-8, to be wrapped in a `Name`.
    pub fn read_name(&self, string: Handle) -> Vec<u8> {
        match self.text(string) {
            Text::Latin1(bytes) if bytes.iter().all(|byte| (1..0x80).contains(byte)) => bytes.to_vec(),
            text => classfile::utf16_to_modified_utf8(&text.to_utf16()),
        }
    }

    /// A throwable's own message, read without running Java code.
    pub fn detail_message(&self, throwable: Handle) -> Option<String> {
        self.get_ref(throwable, field_offset!("java/lang/Throwable", "detailMessage"))
            .map(|text| self.read_string(text))
    }

    /// The `java.lang.ClassLoader`; `None` for the boot loader.
    pub fn loader_object(&self, loader: &Loader) -> Option<Handle<'s>> {
        self.load_root(loader.object?)
    }
}
