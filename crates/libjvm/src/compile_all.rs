//! The native method of the program behind `sleipnir --compile-all`.

use jni::{Reference, entry};
use layout::Primitive;
use model::Class;
use runtime::{Handle, JResult};

entry! {
    fn Java_CompileAll_compile(t, _caller: Reference, class: &'s Class) -> JResult<Handle<'s>> {
        let jit::ClassOutcome { compiled, too_large, given_up } = jit::compile_class(t, class)?;
        t.new_primitive_array(Primitive::Int, &[compiled, too_large, given_up])
    }
}
