//! The flags of `HotSpotDiagnosticMXBean`, through which libraries ask about vectors, references and compilers.

use model::loaded_class;
use options::{Flag, Origin};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Mirrored, Thread, class_natives, known_class, known_method, vm};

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

/// What is true of this VM, which for some flags it works out itself.
pub(crate) fn value_in_effect(flag: Flag) -> String {
    let options = &vm().options;
    match flag.name {
        "MaxHeapSize" => vm().heap.config().max_bytes.to_string(),
        "InitialHeapSize" => vm().heap.config().initial_bytes.to_string(),
        "ParallelGCThreads" => vm().heap.config().threads.to_string(),
        "MaxMetaspaceSize" => options.max_metaspace_size.unwrap_or(usize::MAX).to_string(),
        "UseCompressedOops" => (vm().geometry.references.size() == 4).to_string(),
        "UseAVX" => vm().cpu.avx_level().to_string(),
        "MaxVectorSize" => vm().cpu.max_vector_bytes().to_string(),
        "UseFMA" => vm().cpu.has_fma().to_string(),
        "TieredStopAtLevel" if options.interpret => "0".to_owned(),
        "ObjectAlignmentInBytes" => layout::OBJECT_ALIGNMENT.to_string(),
        _ if flag.is_fixed() => flag.default_value(),
        _ => options.value_of(flag).0,
    }
}

/// The bean has checked that the flag is manageable, and that the value has its type. All its numbers are unsigned.
fn change(t: &mut Thread, name: Handle, value: String) -> JResult<()> {
    let name = t.read_string(name);
    let Some(flag) = Flag::named(&name).filter(|flag| flag.kind == "ccstr" || !value.starts_with('-')) else {
        return Err(t.throw_illegal_argument(format!("{name} error: {value} is out of range")));
    };
    vm().options.change(flag, value).inspect(|warning| eprintln!("{warning}"));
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
