//! The VM's side of `java.lang.ref.Reference`.

use layout::hub::REFERENT_OFFSET;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/ref/Reference", {
    "get0" => get,
    "refersTo0" => refers_to,
    "clear0" => clear,
});

pub fn get<'s>(t: &mut Thread<'s>, reference: Handle) -> JResult<Option<Handle<'s>>> {
    Ok(t.get_ref(reference, REFERENT_OFFSET))
}

pub fn refers_to(t: &mut Thread, reference: Handle, object: Option<Handle>) -> JResult<bool> {
    Ok(t.raw(reference).field(REFERENT_OFFSET).load() == t.raw_or_null(object))
}

pub fn clear(t: &mut Thread, reference: Handle) -> JResult<()> {
    t.set_ref(reference, REFERENT_OFFSET, None);
    Ok(())
}
