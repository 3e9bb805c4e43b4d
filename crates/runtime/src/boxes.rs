//! Boxes, unboxes and widens primitive values.

use std::sync::OnceLock;

use layout::Primitive;
use model::{Class, Field};

use crate::classes::known;
use crate::{Handle, JResult, Thread, Value};

/// In the order of `Primitive`.
const BOXES: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
];

fn value_field(class: &Class) -> &Field {
    class.field_named("value").expect("a box's value")
}

/// A new box, never a cached one.
pub fn box_value<'s>(t: &mut Thread<'s>, primitive: Primitive, value: Value) -> JResult<Handle<'s>> {
    static CLASSES: [OnceLock<&'static Class>; 8] = [const { OnceLock::new() }; 8];
    let class = known::class(t, &CLASSES[primitive as usize], BOXES[primitive as usize])?;
    let object = t.new_instance(class)?;
    t.store_field(value_field(class), object, value)?;
    Ok(object)
}

/// `None` if the object is no box.
pub fn unbox<'s>(t: &mut Thread<'s>, object: Handle) -> Option<(Primitive, Value<'s>)> {
    let class = object.class();
    let index = BOXES.iter().position(|name| class.is_boot_class(name))?;
    Some((Primitive::ALL[index], t.load_field(value_field(class), object).ok()?))
}

/// Applies an identity or widening conversion (JLS 5.1.2), if there is one.
pub fn widen(value: Value<'_>, from: Primitive, to: Primitive) -> Option<Value<'_>> {
    use Primitive::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    Some(match (value, from, to) {
        _ if from == to => value,
        (_, Boolean, _) => return None,
        (_, Byte, Short) | (_, Byte | Char | Short, Int) => value,
        (Value::Int(value), _, Long) => Value::Long(value.into()),
        (Value::Int(value), _, Float) => Value::Float(value as f32),
        (Value::Int(value), _, Double) => Value::Double(value.into()),
        (Value::Long(value), _, Float) => Value::Float(value as f32),
        (Value::Long(value), _, Double) => Value::Double(value as f64),
        (Value::Float(value), _, Double) => Value::Double(value.into()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widens_exactly_as_the_language_does() {
        let sample = |primitive| match primitive {
            Primitive::Long => Value::Long(1),
            Primitive::Float => Value::Float(1.0),
            Primitive::Double => Value::Double(1.0),
            _ => Value::Int(1),
        };
        let targets = |from| -> String {
            let allowed = Primitive::ALL.into_iter().filter(|&to| widen(sample(from), from, to).is_some());
            allowed.map(|to| char::from(to.letter())).collect()
        };
        assert_eq!(Primitive::ALL.map(targets), ["Z", "BSIJFD", "CIJFD", "SIJFD", "IJFD", "JFD", "FD", "D"]);
    }
}
