//! The VM's side of `java.lang.Runtime`.

use runtime::{Thread, vm};

pub fn free_memory(t: &Thread) -> usize {
    let usage = vm().heap.usage();
    usage.capacity() - usage.used() + t.unused_buffer_bytes()
}
