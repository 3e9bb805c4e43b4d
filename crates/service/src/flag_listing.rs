//! Prints the flags, in the forms that start scripts parse.

use options::{Flag, Origin};
use runtime::{exit, vm};

/// What is true of this VM, which for some flags it works out itself.
pub fn value_in_effect(flag: Flag) -> String {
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

/// A launcher looks for what it gave, whatever the VM has made of that.
fn shown(flag: Flag) -> (String, Origin) {
    match vm().options.value_of(flag) {
        (_, Origin::Default) => (value_in_effect(flag), Origin::Default),
        given => given,
    }
}

fn sorted_flags() -> Vec<Flag> {
    let mut flags: Vec<Flag> = Flag::all().collect();
    flags.sort_unstable_by_key(|flag| flag.name);
    flags
}

fn table(value_of: fn(Flag) -> (String, Origin)) -> String {
    let row = |flag: Flag| {
        let (Flag { kind, name, .. }, (value, origin)) = (flag, value_of(flag));
        let (value, category) = (value.replace('\n', ";"), format!("{{{}}}", flag.category));
        let origin = match origin {
            Origin::Default => "default",
            Origin::Given => "command line",
            Origin::Bean => "management",
            Origin::Tool => "attach",
        };
        format!("{kind:>9} {name:<40} = {value:<30} {category:>20} {{{origin}}}\n")
    };
    format!("[Global flags]\n{}", sorted_flags().into_iter().map(row).collect::<String>())
}

fn table_of_ranges() -> String {
    let row = |flag: Flag| {
        let (least, most) = flag.largest().map_or(("", String::new()), |most| ("0", most.to_string()));
        format!("{:>9} {:<50} [ {least:<25} ... {most:>25} ] {{{}}}\n", flag.kind, flag.name, flag.category)
    };
    format!("[Global flags ranges]\n{}", sorted_flags().into_iter().map(row).collect::<String>())
}

pub(crate) fn table_of_all() -> String {
    table(shown)
}

/// Those that were set, and the sizes of the heap, as a line of options.
pub(crate) fn chosen_flags() -> String {
    let is_chosen =
        |flag: &Flag| shown(*flag).1 != Origin::Default || ["InitialHeapSize", "MaxHeapSize"].contains(&flag.name);
    sorted_flags().into_iter().filter(is_chosen).map(|flag| flag.option(&shown(flag).0) + " ").collect::<String>()
        + "\n"
}

/// For `jinfo -flag`.
pub(crate) fn one_flag(name: &str) -> String {
    Flag::named(name).map_or(format!("no such flag '{name}'"), |flag| flag.option(&value_in_effect(flag))) + "\n"
}

/// Some of these options also end the process.
pub fn print_what_options_ask_for() {
    let options = &vm().options;
    if options.print_vm_options {
        let flags = options.arguments.iter().filter_map(|argument| argument.strip_prefix(b"-XX:"));
        flags.for_each(|flag| println!("VM option '{}'", String::from_utf8_lossy(flag)));
    }
    if options.print_internal_version {
        let (version, cpu) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
        println!("Sleipnir 64-Bit Server VM ({version}) for linux-{cpu} JRE ({})", vm().jdk.version);
        exit::with_code(0);
    }
    if options.print_flags_initial {
        print!("{}", table(|flag| (flag.default_value(), Origin::Default)));
        exit::with_code(0);
    }
    if options.print_command_line_flags {
        print!("{}", chosen_flags());
    }
    if vm().options.print_flags_ranges {
        print!("{}", table_of_ranges());
    }
    if options.print_flags_final {
        print!("{}", table_of_all());
    }
}
