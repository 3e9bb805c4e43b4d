//! `-XX:StartFlightRecording`, `-XX:FlightRecorderOptions` and the `JFR.*` commands, which the library carries out.

use classfile::Name;
use layout::Primitive;
use model::{Class, Loader};
use runtime::classes::boot_path;
use runtime::{Handle, JResult, Thread, Thrown, Value, boxes, exit, known_method, vm};
use service::diagnostic::{Arguments, Command, Outcome, Parameter, Source};

use crate::log;
use crate::types::MODULE;

const PACKAGE: &str = "jdk/jfr/internal/dcmd";
const LINES: &str = "()[Ljava/lang/String;";

/// The library's name for the command line, as the source of a command.
const COMMAND_LINE: &str = "internal";

const OPTIONS: Parameter = Parameter::rest("options", "Any number of <key>=<value>; 'jcmd <pid> help' lists the keys");

/// One whose options the library parses and describes.
macro_rules! command {
    ($name:literal, $class:literal, $impact:literal, $description:literal) => {
        Command {
            impact: $impact,
            parameters: &[OPTIONS],
            manual: Some(|t| manual(t, $class)),
            ..Command::new($name, $description, |t, arguments| run(t, $class, arguments))
        }
    };
}

pub const COMMANDS: &[Command] = &[
    command!("JFR.start", "DCmdStart", "Medium: Depends on the settings.", "Starts a flight recording."),
    command!("JFR.stop", "DCmdStop", "Low", "Stops a flight recording."),
    command!("JFR.dump", "DCmdDump", "Low", "Copies what has been recorded to a file."),
    command!("JFR.check", "DCmdCheck", "Low", "Lists the flight recordings."),
    command!("JFR.view", "DCmdView", "Medium", "Shows what has been recorded, as a table."),
    Command {
        parameters: &[OPTIONS],
        manual: Some(|_| Ok(CONFIGURE_MANUAL.to_owned())),
        ..Command::new("JFR.configure", "Shows or changes the settings of Flight Recorder.", |t, arguments| {
            let lines = configure(t, arguments.text(OPTIONS.name).unwrap_or_default(), Dialect::Command);
            outcome(t, lines)
        })
    },
];

const CONFIGURE_MANUAL: &str = "\
Syntax : JFR.configure [options]

Options: (as <key>=<value>)
\trepositorypath : The folder that gets a folder for the chunks (default: that for temporary files)
\tpreserve-repository : Whether the chunks stay after the program has ended (default: false)
\tmaxchunksize : The size beyond which a new chunk begins (default: 12M)
\tmemorysize : The memory for events that are not on disk (default: 10M)
\tthread_buffer_size : The memory of each thread that writes events (default: 8k)
\tstackdepth : The frames in a stack trace, at most 2048 (default: 64)
";

fn run(t: &mut Thread, class: &str, arguments: &Arguments) -> Outcome {
    let source = if arguments.source == Source::Tool { "attach" } else { "mbean" };
    let lines = execute(t, class, source, arguments.text(OPTIONS.name).unwrap_or_default(), ' ');
    outcome(t, lines)
}

fn manual(t: &mut Thread, class: &str) -> Outcome {
    let lines = ask(t, class, "getHelp");
    outcome(t, lines)
}

fn outcome(t: &mut Thread, lines: Result<Vec<String>, String>) -> Outcome {
    let lines = lines.map_err(|cause| t.throw_illegal_argument(cause))?;
    Ok(lines.into_iter().map(|line| line + "\n").collect())
}

/// The error is the message of a VM that cannot start.
pub fn obey_options(t: &mut Thread) -> Result<(), String> {
    for settings in vm().options.all_values_of("FlightRecorderOptions") {
        // These alone must not keep an image that cannot record from running.
        let configured = match has_module() {
            true => t.scope(|t| configure(t, settings, Dialect::Option)).map(drop),
            false => parse_settings(settings, Dialect::Option).map(drop),
        };
        configured.map_err(|cause| format!("Invalid -XX:FlightRecorderOptions: {cause}"))?;
    }
    for arguments in vm().options.all_values_of("StartFlightRecording") {
        if arguments == "help" {
            t.scope(|t| ask(t, "DCmdStart", "getStartupHelp"))?.iter().for_each(|line| println!("{line}"));
            exit::with_code(0);
        }
        let started = t.scope(|t| execute(t, "DCmdStart", COMMAND_LINE, arguments, ','));
        let lines = started.map_err(|cause| format!("Invalid -XX:StartFlightRecording: {cause}"))?;
        log::start_up(&lines);
    }
    Ok(())
}

fn has_module() -> bool {
    boot_path::resource(MODULE, "module-info.class").is_some()
}

/// Runs `body` with a new instance of one of the library's commands, and gives the lines that it returns.
fn with_command<'s>(
    t: &mut Thread<'s>,
    name: &str,
    body: impl FnOnce(&mut Thread<'s>, Handle<'s>) -> JResult<Option<Handle<'s>>>,
) -> Result<Vec<String>, String> {
    if !has_module() {
        return Err(format!("Flight Recorder needs the module {MODULE}, which this runtime image lacks"));
    }
    let lines = new_command(t, name).and_then(|command| body(t, command)).map_err(|thrown| message_of(t, thrown))?;
    let line = |lines, index| t.get_element(lines, index).map(|line| t.read_string(line));
    Ok(lines.map_or(Vec::new(), |lines| (0..lines.length()).filter_map(|index| line(lines, index)).collect()))
}

fn new_command<'s>(t: &mut Thread<'s>, name: &str) -> JResult<Handle<'s>> {
    let load = known_method!(t, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;")?;
    let module = t.new_string(MODULE)?;
    t.call::<()>(load, &[module.into()])?;
    let class = t.resolve_class(Loader::boot(), Name::new(&format!("{PACKAGE}/{name}")))?;
    t.construct(method_of(class, "<init>", "()V"), &[])
}

fn method_of<'a>(class: &'a Class, name: &str, descriptor: &str) -> &'a model::Method {
    class.find_method(Name::new(name), Name::new(descriptor)).unwrap_or_else(|| panic!("{class} has no method {name}"))
}

fn message_of(t: &mut Thread, thrown: Thrown) -> String {
    match t.catch_if(thrown, &format!("{PACKAGE}/DCmdException")) {
        Ok(refusal) => t.detail_message(refusal).unwrap_or_default(),
        Err(other) => log::describe(t, other),
    }
}

fn ask(t: &mut Thread, class: &str, method: &str) -> Result<Vec<String>, String> {
    with_command(t, class, |t, command| t.call(method_of(command.class(), method, LINES), &[command.into()]))
}

fn execute(t: &mut Thread, class: &str, source: &str, arguments: &str, separator: char) -> Result<Vec<String>, String> {
    with_command(t, class, |t, command| {
        let execute =
            method_of(command.class(), "execute", "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;");
        let (source, arguments) = (t.new_string(source)?, t.new_string(arguments)?);
        t.call(execute, &[command.into(), source.into(), arguments.into(), (separator as i32).into()])
    })
}

/// The option and `JFR.configure` have the same settings, under slightly different names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Option,
    Command,
}

#[derive(Clone, Copy)]
enum Kind {
    Path,
    Number(Primitive),
    Switch,
}

/// By [`Dialect`], in the order of the parameters of `DCmdConfigure.execute`.
const SETTINGS: [([&str; 2], Kind); 9] = [
    (["repository", "repositorypath"], Kind::Path),
    (["dumppath"; 2], Kind::Path),
    (["stackdepth"; 2], Kind::Number(Primitive::Int)),
    (["numglobalbuffers", "globalbuffercount"], Kind::Number(Primitive::Long)),
    (["globalbuffersize"; 2], Kind::Number(Primitive::Long)),
    (["threadbuffersize", "thread_buffer_size"], Kind::Number(Primitive::Long)),
    (["memorysize"; 2], Kind::Number(Primitive::Long)),
    (["maxchunksize"; 2], Kind::Number(Primitive::Long)),
    (["preserve-repository"; 2], Kind::Switch),
];

/// These tune what Sleipnir does in its own way, or not at all.
const HINTS: [&str; 3] = ["retransform", "samplethreads", "old-object-queue-size"];

enum Setting<'a> {
    Path(&'a str),
    Boxed(Primitive, Value<'static>),
}

fn parse_settings(text: &str, dialect: Dialect) -> Result<[Option<Setting<'_>>; SETTINGS.len()], String> {
    let (mut settings, mut is_quoted) = ([const { None }; _], false);
    let separator = if dialect == Dialect::Option { ',' } else { ' ' };
    let separates = |letter: char| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    for item in text.split(separates).filter(|item| !item.is_empty()) {
        let (name, value) =
            item.split_once('=').map_or((item, "true"), |(name, value)| (name, value.trim_matches('"')));
        match SETTINGS.iter().position(|setting| setting.0[dialect as usize] == name) {
            Some(index) => {
                let setting =
                    parse_value(SETTINGS[index].1, value).filter(|_| item.contains('=') || index == SETTINGS.len() - 1);
                settings[index] = Some(setting.ok_or_else(|| format!("'{item}' does not give {name} a valid value."))?);
            }
            None if HINTS.contains(&name) => {}
            None => return Err(format!("Unknown argument '{name}' in diagnostic command.")),
        }
    }
    Ok(settings)
}

fn parse_value(kind: Kind, text: &str) -> Option<Setting<'_>> {
    let number = || options::parse_size(text.trim_end_matches(['b', 'B']));
    Some(match kind {
        Kind::Path => Setting::Path(text),
        Kind::Number(Primitive::Int) => Setting::Boxed(Primitive::Int, i32::try_from(number()?).ok()?.into()),
        Kind::Number(long) => Setting::Boxed(long, i64::try_from(number()?).ok()?.into()),
        Kind::Switch => Setting::Boxed(Primitive::Boolean, text.parse::<bool>().ok()?.into()),
    })
}

fn configure(t: &mut Thread, text: &str, dialect: Dialect) -> Result<Vec<String>, String> {
    const DESCRIPTOR: &str = "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;\
        Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;";
    let settings = parse_settings(text, dialect)?;
    with_command(t, "DCmdConfigure", |t, command| {
        let is_verbose = dialect == Dialect::Command;
        let mut arguments = vec![command.into(), is_verbose.into()];
        for setting in settings {
            let object = match setting {
                Some(Setting::Path(path)) => Some(t.new_string(path)?),
                Some(Setting::Boxed(primitive, value)) => Some(boxes::box_value(t, primitive, value)?),
                None => None,
            };
            arguments.push(object.into());
        }
        t.call(method_of(command.class(), "execute", DESCRIPTOR), &arguments)
    })
}
