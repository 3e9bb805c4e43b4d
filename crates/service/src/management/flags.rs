//! The flags of `HotSpotDiagnosticMXBean`, through which libraries ask about vectors, references and compilers.

use model::loaded_class;
use options::{Flag, Origin};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Mirrored, Thread, class_natives, known_class, known_method, vm};

use crate::flag_listing::value_in_effect;

const FLAG: &str = "com/sun/management/internal/Flag";

pub(super) static NATIVES: ClassNatives = class_natives!(FLAG, {
    "getInternalFlagCount" => |_: &mut Thread| Flag::all().count() as i32,
    "getAllFlagNames" => all_names,
    "getFlags([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I" => fill_flags,
    "setBooleanValue" => |t: &mut Thread, name: Handle, on: bool| change(t, name, on.to_string()),
    "setLongValue" => |t: &mut Thread, name: Handle, number: i64| change(t, name, number.to_string()),
    "setDoubleValue" => |t: &mut Thread, name: Handle, number: f64| change(t, name, format!("{number:.6}")),
    "setStringValue" => |t: &mut Thread, name: Handle, text: Handle| change(t, name, t.read_string(text)),
});

fn all_names<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let flags: Vec<_> = Flag::all().collect();
    t.map_to_array(loaded_class!("java/lang/String"), &flags, |t, flag| t.new_string(flag.name).map(Some))
}

fn change(t: &mut Thread, name: Handle, value: String) -> JResult<()> {
    let outcome = vm().options.change(&t.read_string(name), Some(&value), Origin::Bean);
    outcome.map_err(|refusal| t.throw_illegal_argument(refusal))?.inspect(|warning| eprintln!("{warning}"));
    Ok(())
}

/// The bean tells a flag's type by the class of its value.
fn boxed_value<'s>(t: &mut Thread<'s>, flag: Flag) -> JResult<Handle<'s>> {
    let text = value_in_effect(flag);
    let (constructor, value) = match flag.kind {
        "ccstr" | "ccstrlist" => return t.new_string(&text),
        "bool" => {
            (known_method!(t, "java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;")?, (text == "true").into())
        }
        "double" => (
            known_method!(t, "java/lang/Double", "valueOf", "(D)Ljava/lang/Double;")?,
            text.parse::<f64>().unwrap_or_default().into(),
        ),
        // The largest size reads as -1.
        _ => (
            known_method!(t, "java/lang/Long", "valueOf", "(J)Ljava/lang/Long;")?,
            (text.parse::<i128>().unwrap_or_default() as i64).into(),
        ),
    };
    t.call::<Option<Handle>>(constructor, &[value])?.ok_or_else(|| t.throw_null_pointer())
}

fn new_flag<'s>(t: &mut Thread<'s>, flag: Flag) -> JResult<Handle<'s>> {
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    let constructor = known_method!(t, FLAG, "<init>", descriptor)?;
    let origins = known_class!(t, "com/sun/management/VMOption$Origin")?;
    t.initialize(origins)?;
    let origin = origins.field_named(match vm().options.value_of(flag).1 {
        Origin::Default => "DEFAULT",
        Origin::Given => "VM_CREATION",
        Origin::Bean => "MANAGEMENT",
        Origin::Tool => "ATTACH_ON_DEMAND",
    });
    let origin = t.load_field(origin.expect("a constant of the enum"), origins.mirror())?;
    let (name, value, manageable) = (t.new_string(flag.name)?, boxed_value(t, flag)?, flag.is_manageable().into());
    t.construct(constructor, &[name.into(), value.into(), manageable, manageable, origin])
}

/// With no names, all flags are asked for. Returns how many were found.
fn fill_flags(t: &mut Thread, names: Option<Handle>, results: Handle) -> JResult<i32> {
    let (mut found, mut all) = (0, Flag::all());
    for index in 0..results.length() {
        let flag = match names.map(|names| t.get_element(names, index)) {
            Some(Some(name)) => Flag::named(&t.read_string(name)),
            Some(None) => return Err(t.throw("java/lang/NullPointerException", "flag name is null.")),
            None => all.next(),
        };
        if let Some(flag) = flag {
            t.scope(|t| new_flag(t, flag).map(|flag| t.set_element(results, found, flag)))?;
            found += 1;
        }
    }
    Ok(found as i32)
}
