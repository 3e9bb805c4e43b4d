//! Calls Java methods from the runtime.

use smallvec::SmallVec;

use crate::{FromBits, Handle, JResult, Method, Thread, Value, exec};

impl Thread {
    /// Calls exactly `method`, whose class must be initialized. The receiver, if any, is the first argument.
    #[inline]
    pub fn call<R: FromBits>(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<R> {
        let bits = exec::call_java(self, method, arguments)?;
        Ok(R::from_bits(self, bits))
    }

    /// Calls the receiver's implementation of `method`. The receiver is the first argument.
    pub fn call_virtual<R: FromBits>(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<R> {
        let Some(&Value::Ref(Some(receiver))) = arguments.first() else {
            return Err(self.throw_null_pointer());
        };
        let Some(selected) = receiver.class().select(method) else {
            return Err(self.throw_missing_interface(receiver.class(), method.class));
        };
        self.call(selected, arguments)
    }

    /// Makes an instance of the constructor's class.
    pub fn construct(&mut self, constructor: &'static Method, arguments: &[Value]) -> JResult<Handle> {
        let object = self.new_instance(constructor.class)?;
        let arguments: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call::<()>(constructor, &arguments)?;
        Ok(object)
    }
}
