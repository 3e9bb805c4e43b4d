//! `help`.

use runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter, Role, Source, commands, find};

pub(super) const COMMANDS: &[Command] = &[Command {
    parameters: &[
        Parameter::optional("command name", Kind::Text, "The command to describe"),
        Parameter::switch("-all", "Describe every command in a line"),
    ],
    ..Command::new("help", "Lists the commands, or describes one.", run)
}];

fn run(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let all = commands(arguments.source).into_iter();
    if arguments.is_on("-all") {
        return Ok(all.map(|command| format!("{}\n\t{}\n\n", command.name, command.description)).collect());
    }
    let Some(name) = arguments.text("command name") else {
        let names: String = all.map(|command| format!("{}\n", command.name)).collect();
        let hint = "For more information about a specific command use 'help <command>'.";
        return Ok(format!("The following commands are available:\n{names}\n{hint}\n"));
    };
    match find(name, arguments.source) {
        Some(command) => of_command(t, command, arguments.source),
        None => Ok(format!("Help unavailable : '{name}' : No such command\n")),
    }
}

pub(super) fn of_command(t: &mut Thread, command: &Command, source: Source) -> Outcome {
    // The bean asks about every command when it is registered, and a manual may have many classes to load.
    let usage = match command.manual.filter(|_| source == Source::Tool) {
        Some(manual) => manual(t)?,
        None => usage(command),
    };
    Ok(format!("{}\n{}\n\nImpact: {}\n\n{usage}", command.name, command.description, command.impact))
}

fn usage(command: &Command) -> String {
    let (options, arguments): (Vec<&Parameter>, Vec<_>) =
        command.parameters.iter().partition(|parameter| parameter.role == Role::Option);
    let mut text = format!("Syntax : {}{}", command.name, if options.is_empty() { "" } else { " [options]" });
    for argument in &arguments {
        let name = argument.name;
        text += &if argument.is_required() { format!(" <{name}>") } else { format!(" [<{name}>]") };
    }
    text.push('\n');
    for (title, parameters) in [("Arguments:", arguments), ("Options: (as <key> or <key>=<value>)", options)] {
        if !parameters.is_empty() {
            text += &format!("\n{title}\n{}", parameters.into_iter().map(line).collect::<String>());
        }
    }
    text
}

fn line(parameter: &Parameter) -> String {
    let Parameter { name, kind, description, default, .. } = parameter;
    let need = if parameter.is_required() { "" } else { "[optional] " };
    format!("\t{name} : {need}{description} ({}, {})\n", kind.name(), default.unwrap_or("no default value"))
}
