//! The `-XX` flags, with one type of event for each type of value.

use options::{Flag, Origin};
use runtime::{Thread, vm};

use crate::clock::Span;
use crate::store;
use crate::types::Type;
use crate::value::{Value, fields};

fn event_for(flag: Flag) -> &'static str {
    match flag.kind {
        "bool" => "jdk.BooleanFlag",
        "int" => "jdk.IntFlag",
        "uint" => "jdk.UnsignedIntFlag",
        "intx" => "jdk.LongFlag",
        "double" => "jdk.DoubleFlag",
        "ccstr" | "ccstrlist" => "jdk.StringFlag",
        _ => "jdk.UnsignedLongFlag",
    }
}

pub fn emit(t: &Thread, of: &Type, span: Span) -> bool {
    for flag in Flag::all().filter(|&flag| event_for(flag) == of.name) {
        let text = service::value_in_effect(flag);
        let value = match flag.kind {
            "bool" => Value::from(text == "true"),
            "double" => text.parse::<f64>().ok().into(),
            "ccstr" | "ccstrlist" => Some(&text).filter(|text| !text.is_empty()).into(),
            _ => text.parse::<i128>().ok().map(|number| number as i64).into(),
        };
        let origin = match vm().options.value_of(flag).1 {
            Origin::Default => "Default",
            Origin::Given => "Command line",
            Origin::Bean => "Management",
            Origin::Tool => "Attach on demand",
        };
        store::add_event(t, of, span, fields! { name: flag.name, value: value, origin: origin });
    }
    true
}
