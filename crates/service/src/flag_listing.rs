//! Prints the flags, in the forms that start scripts parse.

use options::{Flag, Origin};
use runtime::{exit, vm};

use crate::management::value_in_effect;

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

fn print_table(value_of: fn(Flag) -> (String, Origin)) {
    let row = |flag: Flag| {
        let (Flag { kind, name, .. }, (value, origin)) = (flag, value_of(flag));
        let (value, category) = (value.replace('\n', ";"), format!("{{{}}}", flag.category));
        let origin = if origin == Origin::Default { "default" } else { "command line" };
        format!("{kind:>9} {name:<40} = {value:<30} {category:>20} {{{origin}}}\n")
    };
    print!("[Global flags]\n{}", sorted_flags().into_iter().map(row).collect::<String>());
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
        print_table(|flag| (flag.default_value(), Origin::Default));
        exit::with_code(0);
    }
    if options.print_command_line_flags {
        let is_chosen =
            |flag: &Flag| shown(*flag).1 == Origin::Given || ["InitialHeapSize", "MaxHeapSize"].contains(&flag.name);
        let flags = sorted_flags().into_iter().filter(is_chosen);
        println!("{}", flags.map(|flag| flag.option(&shown(flag).0) + " ").collect::<String>());
    }
    if options.print_flags_final {
        print_table(shown);
    }
}
