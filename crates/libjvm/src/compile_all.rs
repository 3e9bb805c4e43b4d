//! The native method of the program behind `sleipnir --compile-all`.

use layout::Primitive;
use runtime::{Class, Handle, JResult, jit};

crate::entry! {
    fn Java_CompileAll_compile(t, _caller: usize, class: &'static Class) -> JResult<Handle> {
        let jit::ClassOutcome { compiled, too_large, given_up } = jit::compile_class(t, class)?;
        t.new_primitive_array(Primitive::Int, &[compiled, too_large, given_up])
    }
}
