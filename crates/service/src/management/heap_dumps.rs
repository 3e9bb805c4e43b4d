//! `HotSpotDiagnosticMXBean.dumpHeap`.

use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives};

use crate::heap_dump::{self, Request};

pub(super) static NATIVES: ClassNatives = class_natives!("com/sun/management/internal/HotSpotDiagnostic", {
    "dumpHeap0" => dump_heap,
});

fn dump_heap(t: &mut Thread, _bean: Handle, path: Handle, only_live: bool) -> JResult<()> {
    let request = Request::new(t.read_string(path), only_live);
    heap_dump::write(t, &request).map(drop).map_err(|cause| t.throw("java/io/IOException", cause))
}
