//! The threads that compile.

use runtime::{Thread, thread, vm};

use crate::{JIT, compiler, invalidation};

/// Inlining recurses, and so do some passes.
const COMPILER_STACK_SIZE: usize = 64 << 20;

/// They start when they are first needed.
pub(crate) fn start() {
    JIT.workers.get_or_init(start_threads);
}

fn start_threads() {
    let processors = vm().processors as u32;
    let count = vm().options.compiler_count.unwrap_or((processors / 2).min(processors.ilog2() + 1));
    for number in 0..count.max(1) {
        let builder = std::thread::Builder::new().name(format!("optimizer {number}")).stack_size(COMPILER_STACK_SIZE);
        if builder.spawn(|| os::abort_on_panic(|| serve(thread::attach()))).is_ok() {
            JIT.queue.set_served();
        }
    }
    if vm().options.deoptimize_a_lot {
        std::thread::spawn(|| os::abort_on_panic(|| invalidation::harass_frames(thread::attach())));
    }
}

fn serve(t: &mut Thread) {
    // Constants are folded here, and a thread inherits the mode of the one that started it.
    os::float_mode::reset();
    loop {
        JIT.queue.serve_one(t, compiler::run);
        invalidation::sweep_if_due(t);
    }
}
