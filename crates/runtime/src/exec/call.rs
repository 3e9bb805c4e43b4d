//! Calls from Rust to Java methods.

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{ArgumentPlace, ArgumentPlacer, ArgumentRegisters};
use smallvec::SmallVec;

use super::stubs;
use crate::process::float_mode;
use crate::{IntoBits, JResult, Method, Thread, Value};

#[repr(C)]
struct Results {
    int: u64,
    float: f64,
}

type Trampoline = unsafe extern "C" fn(*mut Thread, usize, &ArgumentRegisters, *const u64, usize) -> Results;

/// Arguments in their places.
#[derive(Default)]
pub(super) struct Placed {
    pub registers: ArgumentRegisters,
    pub stack: SmallVec<[u64; 8]>,
}

impl Placed {
    /// Takes whether each argument is floating-point, and its bits.
    #[inline]
    pub fn new(arguments: impl IntoIterator<Item = (bool, u64)>) -> Self {
        let (mut placed, mut placer) = (Self::default(), ArgumentPlacer::default());
        for (is_float, bits) in arguments {
            match placer.place(is_float) {
                ArgumentPlace::Int(index) => placed.registers.ints[usize::from(index)] = bits,
                ArgumentPlace::Float(index) => placed.registers.floats[usize::from(index)] = bits,
                ArgumentPlace::Stack(_) => placed.stack.push(bits),
            }
        }
        placed
    }

    /// # Safety
    /// `stub` must be a trampoline, and `callee` must take these arguments.
    #[inline]
    unsafe fn call(&self, stub: u32, t: *mut Thread, callee: usize) -> Results {
        // SAFETY: the caller vouches for both.
        unsafe {
            let trampoline = std::mem::transmute::<usize, Trampoline>(stub as usize);
            trampoline(t, callee, &self.registers, self.stack.as_ptr(), self.stack.len())
        }
    }
}

/// Calls exactly `method`, and returns the bits of its result. The arguments must match its descriptor.
pub fn call_java(t: &mut Thread, method: &'static Method, arguments: &[Value]) -> JResult<u64> {
    let is_float = |value: &Value| matches!(value, Value::Float(_) | Value::Double(_));
    let placed = Placed::new(arguments.iter().map(|value| (is_float(value), value.into_bits())));
    t.exec.outer_anchors.push(t.words.anchor.load(Relaxed));
    // Every way from C into Java leads through here: new threads, JNI callbacks and upcalls.
    // SAFETY: the stub takes a method cell, and nothing has collected since the handles were read.
    let results =
        float_mode::as_in_java(|| unsafe { placed.call(stubs().call_java, t, method.cell_address() as usize) });
    t.exec.outer_anchors.pop();
    t.check_exception()?;
    let returns_float = matches!(method.descriptor.0.0, [.., b')', b'F' | b'D']);
    Ok(if returns_float { results.float.to_bits() } else { results.int })
}
