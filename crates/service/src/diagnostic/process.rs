//! `VM.*` and `System.*`.

use std::fs;

use os::clock;
use runtime::{Thread, known_method, lifecycle, vm};

use super::{Arguments, Command, Kind, Outcome, Parameter, compiler, heap, text_of};
use crate::identity::{self, property};
use crate::native_memory::{BASELINE, Scale, Summary};
use crate::{class_loaders, flag_listing};

pub(super) const COMMANDS: &[Command] = &[
    Command::new("VM.version", "Prints the versions of the VM and the JDK.", |_, _| Ok(version())),
    Command::new("VM.command_line", "Prints what the VM was started with.", |_, _| Ok(command_line())),
    Command::new("VM.system_properties", "Prints the system properties.", system_properties),
    Command {
        parameters: &[Parameter::switch("-all", "Print every flag, as -XX:+PrintFlagsFinal does")],
        ..Command::new("VM.flags", "Prints the flags that were set, and the heap's limits.", |_, arguments| {
            Ok(if arguments.is_on("-all") { flag_listing::table_of_all() } else { flag_listing::chosen_flags() })
        })
    },
    Command {
        parameters: &[
            Parameter::required("flag name", Kind::Text, "A manageable flag"),
            Parameter::optional("string value", Kind::Text, "Its new value"),
        ],
        ..Command::new("VM.set_flag", "Changes a flag.", set_flag)
    },
    Command {
        parameters: &[Parameter::switch("-date", "Begin with the date and time")],
        ..Command::new("VM.uptime", "Prints how long the VM has run.", |_, arguments| {
            Ok(uptime(arguments.is_on("-date")))
        })
    },
    Command::new("VM.info", "Prints the VM's version, options, memory and surroundings.", info),
    Command::new("VM.dynlibs", "Prints what is mapped into the process.", |_, _| Ok(system_file("/proc/self/maps"))),
    Command::new("VM.classloader_stats", "Counts the classes of each loader.", |t, _| Ok(class_loaders::statistics(t))),
    Command {
        parameters: &[Parameter::switch("show-classes", "List the classes of each")],
        ..Command::new("VM.classloaders", "Prints the tree of class loaders.", |t, arguments| {
            Ok(class_loaders::tree(t, arguments.is_on("show-classes")))
        })
    },
    Command {
        impact: "Medium: the kernel walks the page tables.",
        parameters: &[
            Parameter::switch("summary", "Say how much each part of the VM takes. This is the default"),
            Parameter::switch("baseline", "Remember the figures"),
            Parameter::switch("summary.diff", "Show the changes since the baseline too"),
            Parameter::switch("detail", "As summary: call sites are not tracked"),
            Parameter::switch("detail.diff", "As summary.diff"),
            Parameter::option("scale", Kind::Text, "B, KB, MB or GB").or("KB"),
        ],
        ..Command::new("VM.native_memory", "Prints where the process's memory is.", native_memory)
    },
    Command::new("System.trim_native_heap", "Has the C library give its free memory back.", trim_native_heap),
];

fn version() -> String {
    let jdk = &vm().jdk;
    format!("{} version {}\nJDK {}\n", property("java.vm.name"), property("java.vm.version"), jdk.full_version)
}

fn command_line() -> String {
    let [command, path, launcher] = ["sun.java.command", "java.class.path", "sun.java.launcher"].map(property);
    let or = |text: String, missing: &str| if text.is_empty() { missing.to_owned() } else { text };
    let options = Some(identity::arguments()).filter(|options| !options.is_empty());
    format!(
        "VM Arguments:\n{}java_command: {}\njava_class_path (initial): {}\nLauncher Type: {}\n",
        options.map(|options| format!("jvm_args: {options} \n")).unwrap_or_default(),
        or(command, "<unknown>"),
        or(path, "<not set>"),
        or(launcher, "generic")
    )
}

fn system_properties(t: &mut Thread, _: &Arguments) -> Outcome {
    let serialize = known_method!(t, "jdk/internal/vm/VMSupport", "serializePropertiesToByteArray", "()[B")?;
    t.call(serialize, &[]).map(|bytes| text_of(t, bytes))
}

/// A refusal is output, and no failure, as scripts for HotSpot expect.
fn set_flag(_: &mut Thread, arguments: &Arguments) -> Outcome {
    let (name, value) = (arguments.text("flag name").unwrap_or_default(), arguments.text("string value"));
    let outcome = vm().options.change(name, value, arguments.source.origin());
    Ok(outcome.unwrap_or_else(Some).map(|remark| remark + "\n").unwrap_or_default())
}

fn uptime(with_date: bool) -> String {
    let date = with_date.then(|| {
        let milliseconds = clock::wall_nanos() / 1_000_000 % 1000;
        format!("{}.{milliseconds:03}{}: ", clock::local_time(c"%FT%T"), clock::local_time(c"%z"))
    });
    format!("{}{:.3} s\n", date.unwrap_or_default(), vm().uptime().as_secs_f64())
}

fn system_file(path: &str) -> String {
    fs::read(path)
        .map_or_else(|error| format!("Cannot read {path}: {error}\n"), |it| String::from_utf8_lossy(&it).into())
}

/// It leaves out the environment, which often holds secrets.
fn info(t: &mut Thread, _: &Arguments) -> Outcome {
    let (threads, resources) = (lifecycle::totals(), &vm().resources);
    let machine = format!(
        "{} processors, {}M of memory, {} with {}-byte vectors\nload average: {}",
        resources.processors(),
        resources.memory() >> 20,
        std::env::consts::ARCH,
        vm().cpu.max_vector_bytes(),
        system_file("/proc/loadavg")
    );
    let sections = [
        ("Version", format!("{}Home: {}\n", version(), vm().jdk.home.display())),
        ("Time", uptime(true)),
        ("Command Line", command_line()),
        ("Flags", flag_listing::chosen_flags()),
        ("Heap", heap::heap_info()),
        ("Code", compiler::code_cache(t)),
        ("Threads", format!("{} live, {} at most, {} started\n", threads.live, threads.peak, threads.started)),
        ("Class loaders", class_loaders::statistics(t)),
        ("Machine", machine),
        ("Kernel", system_file("/proc/version")),
        ("Process", system_file("/proc/self/status")),
        ("Limits", system_file("/proc/self/limits")),
    ];
    Ok(sections.map(|(title, text)| format!("{title}:\n{text}\n")).concat() + "END.\n")
}

fn trim_native_heap(t: &mut Thread, _: &Arguments) -> Outcome {
    let resident = || os::mappings::all().map(|all| all.iter().map(|it| it.resident_bytes as i64 >> 10).sum::<i64>());
    let (before, (), after) = t.blocking(|| (resident(), os::process::trim_native_heap(), resident()));
    Ok(match (before, after) {
        (Ok(before), Ok(after)) => format!("Trim native heap: RSS+Swap: {before}K->{after}K ({:+}K)\n", after - before),
        _ => "Trim native heap: done\n".to_owned(),
    })
}

fn native_memory(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let scale = arguments.text("scale").unwrap_or_default();
    let scale =
        Scale::named(scale).ok_or_else(|| t.throw_illegal_argument(format!("Incorrect scale value: {scale}")))?;
    let now = Summary::take(t)
        .map_err(|error| t.throw("java/lang/InternalError", format!("Cannot read the mappings: {error}")))?;
    let [summary_diff, detail, detail_diff] =
        ["summary.diff", "detail", "detail.diff"].map(|name| arguments.is_on(name));
    let mut baseline = BASELINE.lock();
    if arguments.is_on("baseline") {
        *baseline = Some(now);
        return Ok("Baseline taken\n".to_owned());
    }
    let Some(earlier) = (if summary_diff || detail_diff { *baseline } else { Some(now) }) else {
        return Ok("No baseline for comparison\n".to_owned());
    };
    Ok(now.report(&earlier, scale) + if detail || detail_diff { "Sleipnir does not track call sites.\n" } else { "" })
}
