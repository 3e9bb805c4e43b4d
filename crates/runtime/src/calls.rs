//! Calls from Rust to Java methods.

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::ArgumentRegisters;
use layout::Bits;
use model::Method;
use os::float_mode;

use crate::code::stubs;
use crate::frames::arguments::Placed;
use crate::thread::java_value::IntoBits;
use crate::{FromBits, JResult, Thread, Value};

#[repr(C)]
struct Results {
    int: u64,
    float: f64,
}

type Trampoline = unsafe extern "C" fn(*mut Thread, usize, &ArgumentRegisters, *const u64, usize) -> Results;

impl<'s> Thread<'s> {
    /// Calls exactly `method`, whose class must be initialized. The arguments and the result must match its descriptor,
    /// with the receiver, if any, first.
    #[inline]
    pub fn call<R: FromBits<'s>>(&mut self, method: &Method, arguments: &[Value]) -> JResult<R> {
        let bits = self.call_for_bits(method, arguments)?;
        // SAFETY: the method has just returned these bits.
        Ok(unsafe { R::from_bits(self, bits) })
    }

    /// As [`Self::call`], for a result of whatever type the method has. That of a `void` method is zero.
    pub fn call_any(&mut self, method: &Method, arguments: &[Value]) -> JResult<Value<'s>> {
        let bits = self.call_for_bits(method, arguments)?;
        let Some(result) = method.descriptor().result() else { return Ok(Value::Int(0)) };
        // SAFETY: the method has just returned these bits.
        Ok(unsafe { Value::from_bits(self, result.kind(), bits) })
    }

    /// Calls the receiver's implementation of `method`. The receiver is the first argument.
    pub fn call_virtual<R: FromBits<'s>>(&mut self, method: &Method, arguments: &[Value]) -> JResult<R> {
        let selected = self.select(method, arguments)?;
        self.call(selected, arguments)
    }

    /// The receiver's implementation of `method`. The receiver is the first argument.
    pub fn select<'a>(&mut self, method: &'a Method, arguments: &[Value<'a>]) -> JResult<&'a Method> {
        let Some(&Value::Ref(Some(receiver))) = arguments.first() else {
            return Err(self.throw_null_pointer());
        };
        receiver.class().select(method).ok_or_else(|| self.throw_missing_interface(receiver.class(), method.class()))
    }

    fn call_for_bits(&mut self, method: &Method, arguments: &[Value]) -> JResult<Bits> {
        let mut placed = Placed::default();
        for value in arguments {
            placed.push(matches!(value, Value::Float(_) | Value::Double(_)), value.into_bits());
        }
        self.call_placed(method, &placed)
    }

    /// Nothing may have collected since the references among the arguments were read.
    #[inline]
    pub(crate) fn call_placed(&mut self, method: &Method, Placed { registers, stack, .. }: &Placed) -> JResult<Bits> {
        self.execution.outer_anchors.push(self.words.anchor.load(Relaxed));
        // Every way from C into Java leads through here: new threads, JNI callbacks and upcalls.
        // SAFETY: the stub has this type and takes a method's id, and nothing has collected since the handles were
        // read.
        let results = float_mode::as_in_java(|| unsafe {
            let trampoline = std::mem::transmute::<usize, Trampoline>(stubs().call_java as usize);
            trampoline(self, method.id().0 as usize, registers, stack.as_ptr(), stack.len())
        });
        self.execution.outer_anchors.pop();
        self.check_exception()?;
        let returns_float = matches!(method.descriptor().0.0, [.., b')', b'F' | b'D']);
        Ok(Bits(if returns_float { results.float.to_bits() } else { results.int }))
    }
}
