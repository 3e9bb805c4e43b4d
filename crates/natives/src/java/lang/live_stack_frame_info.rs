//! The VM's side of `java.lang.LiveStackFrameInfo`: a frame with its variables, operands and monitors.

use model::{field_offset, loaded_class};
use runtime::debugging::{self, Position};
use runtime::{Handle, JResult, Thread, Value, known_method};

const CLASS: &str = "java/lang/LiveStackFrameInfo";
const INTERPRETED: i32 = 1;
const COMPILED: i32 = 2;

/// For the current thread's activation at `height`.
pub(super) fn fill(t: &mut Thread, info: Handle, height: usize) -> JResult<()> {
    let thread = t.java_thread().expect("a walk has a thread");
    let contents = debugging::contents_at(t, thread, Position::Height(height))
        .map_err(|_| t.throw_out_of_memory("Java heap space"))?;
    let locals = slots(t, &contents.locals)?;
    t.set_ref(info, field_offset!(CLASS, "locals"), locals);
    let operands = slots(t, &contents.operands)?;
    t.set_ref(info, field_offset!(CLASS, "operands"), operands);
    let monitors = t.new_object_array(loaded_class!("java/lang/Object"), &contents.monitors)?;
    t.set_ref(info, field_offset!(CLASS, "monitors"), monitors);
    info.set(field_offset!(CLASS, "mode"), if contents.is_optimized { COMPILED } else { INTERPRETED });
    Ok(())
}

/// A number is a `PrimitiveSlot` of 64 bits. As on HotSpot, a `long` or `double` lies in the second of its two.
fn slots<'s>(t: &mut Thread<'s>, values: &[Option<Value>]) -> JResult<Handle<'s>> {
    let as_primitive = known_method!(t, CLASS, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;")?;
    let mut objects = Vec::new();
    for (value, before) in values.iter().zip([&None].into_iter().chain(values)) {
        let bits = match (*value, *before) {
            (Some(Value::Ref(object)), _) => {
                objects.push(object);
                continue;
            }
            (Some(Value::Int(number)), _) => i64::from(number as u32),
            (Some(Value::Float(number)), _) => number.to_bits().into(),
            (None, Some(Value::Long(number))) => number,
            (None, Some(Value::Double(number))) => number.to_bits() as i64,
            _ => 0,
        };
        objects.push(t.call(as_primitive, &[bits.into()])?);
    }
    t.new_object_array(loaded_class!("java/lang/Object"), &objects)
}
