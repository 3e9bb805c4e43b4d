//! `VM.log`.

use logging::{LOGGER, Notice, Request};
use runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter};

pub(super) const COMMANDS: &[Command] = &[Command {
    parameters: &[
        Parameter::option("output", Kind::Text, "The name or the index (#<index>) of the output to change."),
        Parameter::option("output_options", Kind::Text, "Options for a new output, such as filecount=3,filesize=1m."),
        Parameter::option("what", Kind::Text, "The tags and levels to log, such as gc*=info."),
        Parameter::option("decorators", Kind::Text, "What stands before each message, or 'none'."),
        Parameter::switch("disable", "Turns all logs off, and closes their files."),
        Parameter::switch("list", "Lists the outputs."),
        Parameter::switch("rotate", "Rotates all files."),
    ],
    ..Command::new("VM.log", "Lists, changes or rotates the logs.", log)
}];

fn log(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.text(name));
    let [disables, lists, rotates] = ["disable", "list", "rotate"].map(|name| arguments.is_on(name));
    let configures = parts.iter().any(Option::is_some);
    if !(configures || disables || lists || rotates) {
        return super::help::of_command(t, &COMMANDS[0], arguments.source);
    }
    let [what, output, decorators, options] = parts.map(Option::unwrap_or_default);
    // Opening a file may take any time, for which no collection must wait.
    let outcome: Result<String, String> = t.blocking(|| {
        let mut answer = String::new();
        if disables {
            LOGGER.disable();
        }
        if configures {
            answer.extend(LOGGER.configure(Request { what, output, decorators, options })?.into_iter().map(describe));
        }
        if lists {
            answer += &format!("{}Log output configuration:\n{}", logging::help(false), LOGGER.describe());
        }
        if rotates {
            LOGGER.rotate()?;
        }
        Ok(answer)
    });
    // As on HotSpot, a refusal is the command's output.
    Ok(outcome.unwrap_or_else(|cause| cause + "\n"))
}

fn describe(notice: Notice) -> String {
    match notice {
        Notice::NoSuchLog(tags) => format!("No tag set matches selection: {tags}.\n"),
        Notice::Ignored(text) => text + "\n",
    }
}
