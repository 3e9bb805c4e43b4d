//! The VM's side of `jdk.internal.misc.VM`.

use os::clock;
use runtime::{Handle, JResult, Thread, frames};

/// The time since `origin`, or -1 if that is more than 2^32 seconds either way.
pub fn nanos_since(origin_seconds: i64) -> i64 {
    let nanos = i128::from(clock::wall_nanos()) - i128::from(origin_seconds) * 1_000_000_000;
    if nanos.abs() < 1_000_000_000 << 32 { nanos as i64 } else { -1 }
}

/// The loader of the newest frame that is not the JDK's.
pub fn latest_user_defined_loader<'s>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    let mut loaders = frames::java_frames(t).map(|frame| frame.class().loader());
    Ok(loaders.find(|loader| !loader.is_privileged()).and_then(|loader| t.loader_object(loader)))
}
