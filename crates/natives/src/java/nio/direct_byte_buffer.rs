//! The VM's side of `java.nio.DirectByteBuffer`.

use runtime::{Handle, JResult, Thread, known_method};

pub fn new<'s>(t: &mut Thread<'s>, address: i64, capacity: i64) -> JResult<Handle<'s>> {
    let constructor = known_method!(t, "java/nio/DirectByteBuffer", "<init>", "(JJ)V")?;
    t.construct(constructor, &[address.into(), capacity.into()])
}
