//! Allocation and the write barrier, for kernels. Those are C functions with no argument for a heap, so they serve only
//! one.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use layout::kernel::KernelHeap;
use layout::{RefEncoding, ThreadWords};

use crate::Heap;

static SERVED: OnceLock<&'static Heap> = OnceLock::new();

struct ForKernels(RefEncoding);

impl Heap {
    pub fn for_kernels(&'static self) -> impl KernelHeap {
        assert!(std::ptr::eq(*SERVED.get_or_init(|| self), self), "kernels serve one heap");
        ForKernels(self.geometry.references)
    }
}

impl KernelHeap for ForKernels {
    fn references(&self) -> RefEncoding {
        self.0
    }

    #[inline(always)]
    fn try_allocate(thread: &ThreadWords, bytes: usize) -> Option<usize> {
        let start = thread.tlab_top.load(Relaxed);
        if start + bytes > thread.tlab_end.load(Relaxed) {
            return None;
        }
        thread.tlab_top.store(start + bytes, Relaxed);
        Some(start)
    }

    #[inline(always)]
    fn record_stores(start: usize, bytes: usize) {
        if let Some(heap) = SERVED.get() {
            heap.dirty_range(start, bytes);
        }
    }
}
