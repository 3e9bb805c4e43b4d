//! `HotSpotDiagnosticMXBean.getVMOption`, through which libraries ask about vectors, references and compilers.

use runtime::native::Natives;
use runtime::options::Flags;
use runtime::{Handle, JResult, Thread, exec, known_class, known_method, vm};

const FLAG: &str = "com/sun/management/internal/Flag";

pub(super) fn register(natives: &mut Natives) {
    natives.add(FLAG, "getInternalFlagCount", |_: &mut Thread| Ok(Flags::NAMES.len() as i32));
    natives.add(FLAG, "getAllFlagNames", |t: &mut Thread| crate::jvm::system::string_array(t, Flags::NAMES));
    natives.add(FLAG, "getFlags([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I", fill_flags);
}

/// The value in effect, which for some flags the VM works out, and for some of HotSpot's is fixed here.
fn value_of(name: &str) -> Option<String> {
    let options = &vm().options;
    Some(match name {
        "MaxHeapSize" => vm().heap.config().max_bytes.to_string(),
        "UseCompressedOops" => (vm().geometry.references.size() == 4).to_string(),
        "UseAVX" => exec::cpu_features().avx_level().to_string(),
        "MaxVectorSize" => exec::cpu_features().max_vector_bytes().to_string(),
        "UseFMA" => exec::cpu_features().has_fma().to_string(),
        "TieredStopAtLevel" if options.interpret => "0".to_owned(),
        "ObjectAlignmentInBytes" => layout::OBJECT_ALIGNMENT.to_string(),
        "TieredCompilation" | "UseCompactObjectHeaders" | "UseCompressedClassPointers" | "CompactStrings" => {
            true.to_string()
        }
        "UseG1GC" | "UseParallelGC" | "UseSerialGC" | "UseZGC" | "UseShenandoahGC" => false.to_string(),
        "InitialHeapSize" => vm().heap.config().initial_bytes.to_string(),
        _ => {
            options.get(name).or_else(|| Some(options.ignored_flags.iter().rfind(|flag| flag.0 == name)?.1.clone()))?
        }
    })
}

/// `-XX:+PrintFlagsFinal` and `-XX:+PrintCommandLineFlags`, in the forms that start scripts parse.
pub fn print_flags_if_asked() {
    let options = &vm().options;
    let is_given = |name: &str| options.explicit_flags.iter().any(|flag| flag == name);
    let mut flags: Vec<_> = Flags::NAMES.iter().copied().zip(Flags::TYPES).collect();
    flags.sort_unstable();
    let mut text = String::new();
    if options.print_command_line_flags {
        for (name, _) in flags.iter().filter(|flag| is_given(flag.0) || flag.0.ends_with("HeapSize")) {
            match value_of(name).unwrap_or_default().as_str() {
                "true" => text += &format!("-XX:+{name} "),
                "false" => text += &format!("-XX:-{name} "),
                value => text += &format!("-XX:{name}={value} "),
            }
        }
        text += "\n";
    }
    if options.print_flags_final {
        text += "[Global flags]\n";
        for (name, kind) in flags {
            let origin = if is_given(name) { "command line" } else { "default" };
            text += &format!(
                "{kind:>9} {name:<40} = {:<41} {{product}} {{{origin}}}\n",
                value_of(name).unwrap_or_default()
            );
        }
    }
    // The reader may stop at the flag that it wants.
    _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
}

fn new_flag(t: &mut Thread, name: &str, value: &str) -> JResult<Handle> {
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    let constructor = known_method!(t, FLAG, "<init>", descriptor)?;
    let origins = known_class!(t, "com/sun/management/VMOption$Origin")?;
    origins.initialize(t)?;
    let given = vm().options.explicit_flags.iter().any(|flag| flag == name);
    let origin = origins.field_named(if given { "VM_CREATION" } else { "DEFAULT" }).expect("a constant of the enum");
    let (writeable, external) = (false, true);
    let (name, value) = (t.new_string(name)?, t.new_string(value)?);
    let arguments = [name.into(), value.into(), writeable.into(), external.into(), origin.load(t, origins.mirror())?];
    t.construct(constructor, &arguments)
}

/// With no names, all flags are asked for. Returns how many were found.
fn fill_flags(t: &mut Thread, names: Option<Handle>, results: Handle) -> JResult<i32> {
    let mut found = 0;
    for index in 0..results.length() {
        let name = match names.map(|names| t.get_element(names, index)) {
            Some(Some(name)) => t.read_string(name),
            Some(None) => return Err(t.throw("java/lang/NullPointerException", "flag name is null.")),
            None => Flags::NAMES[index as usize].to_owned(),
        };
        if let Some(value) = value_of(&name) {
            let flag = new_flag(t, &name, &value)?;
            t.set_element(results, found, flag);
            found += 1;
        }
    }
    Ok(found as i32)
}
