//! What the library calls for classes, reflection, method handles, stack traces and `Unsafe`.

mod arrays;
mod class_loading;
mod classes;
mod constant_pool;
mod method_handles;
mod stack_traces;
mod unsafe_memory;
mod unsafe_objects;
mod unsafe_references;

use runtime::native::Natives;

pub(crate) fn register(natives: &mut Natives) {
    arrays::register(natives);
    classes::register(natives);
    method_handles::register(natives);
    stack_traces::register(natives);
    unsafe_memory::register(natives);
    unsafe_objects::register(natives);
    unsafe_references::register(natives);
}
