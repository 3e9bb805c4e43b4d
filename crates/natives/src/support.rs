//! What the natives of several classes need.

use classfile::AnnotationForm;
use model::ClassVersion;
use runtime::events::{self, EventKind};
use runtime::{OrThrow, post};

use classfile::Name;
use layout::Primitive;
use runtime::{Handle, JResult, Thread};

/// An attribute of `version` as a `byte[]`, or null.
pub fn annotations<'s>(
    t: &mut Thread<'s>,
    version: &ClassVersion,
    attribute: Option<&[u8]>,
    form: AnnotationForm,
) -> JResult<Option<Handle<'s>>> {
    let Some(attribute) = attribute else { return Ok(None) };
    let bytes = version.annotations_for_library(attribute, form).or_throw(t)?;
    t.new_primitive_array(Primitive::Byte, &bytes).map(Some)
}

/// For an object that reflection or cloning has made.
pub fn announce<'s>(t: &mut Thread, object: Handle<'s>) -> Handle<'s> {
    post!(t, ObjectMadeByVm(object));
    object
}

/// A quick native cannot do that.
#[inline]
pub fn must_announce() -> bool {
    events::is_wanted(EventKind::ObjectMadeByVm)
}

/// A `String`, or null.
pub fn optional_string<'s>(t: &mut Thread<'s>, text: Option<Name>) -> JResult<Option<Handle<'s>>> {
    text.map(|text| t.new_string_from_name(text)).transpose()
}

/// Sets reference fields of `$object`, an instance of `$class`, by name.
macro_rules! set_references {
    ($t:ident, $object:ident, $class:expr, { $($name:literal: $value:expr),* $(,)? }) => {$(
        let value = $value;
        $t.set_ref($object, model::field_offset!($class, $name), value);
    )*};
}

pub(crate) use set_references;

/// The `int` result of a quick native, which may itself be zero.
#[repr(transparent)]
pub struct QuickInt(u64);

/// `None` leaves the work to the native itself.
impl From<Option<i32>> for QuickInt {
    #[inline]
    fn from(result: Option<i32>) -> Self {
        const DONE: u64 = 1 << 32;
        Self(result.map_or(0, |result| DONE | u64::from(result as u32)))
    }
}
