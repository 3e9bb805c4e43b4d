//! Compilation and deoptimization.

use classfile::bytecode;
use runtime::Thread;
use runtime::events::EventKind::{BaselineCompiled, CodeInstalled, CompilationSkipped, GuardFailed};
use runtime::events::{Event, Location};

use super::Source;
use crate::clock::Span;
use crate::store::record;

/// With HotSpot's levels for a quick compiler that profiles, and for its best.
const BASELINE: (&str, i32) = ("baseline", 3);
const OPTIMIZER: (&str, i32) = ("optimizer", 4);

pub(super) static SOURCE: Source = Source {
    needs: &[
        ("jdk.Compilation", &[BaselineCompiled, CodeInstalled]),
        ("jdk.CompilationFailure", &[CompilationSkipped]),
        ("jdk.Deoptimization", &[GuardFailed]),
    ],
    hear,
};

fn hear(t: &Thread, event: &Event) {
    match *event {
        Event::BaselineCompiled { body, code_bytes, time, .. } => record!(t, "jdk.Compilation", Span::of_last(time), {
            compiler: BASELINE.0,
            compileLevel: BASELINE.1,
            method: body.method(),
            succeded: true,
            codeSize: code_bytes,
            inlinedBytes: 0,
        }),
        Event::CodeInstalled { task, number, bytecodes, code_bytes, time, .. } => {
            let own_bytes = task.body.code().map_or(0, |code| code.bytecode.len() as u32);
            record!(t, "jdk.Compilation", Span::of_last(time), {
                compileId: number,
                compiler: OPTIMIZER.0,
                compileLevel: OPTIMIZER.1,
                method: task.body.method(),
                succeded: true,
                isOsr: task.loop_bci.is_some(),
                codeSize: code_bytes,
                inlinedBytes: bytecodes.saturating_sub(own_bytes),
            });
        }
        Event::CompilationSkipped { task, reason, .. } => {
            record!(t, "jdk.CompilationFailure", Span::instant(), { failureMessage: &format!("{task}: {reason}") });
        }
        Event::GuardFailed { number, at, reason, retires_code } => record!(t, "jdk.Deoptimization", Span::instant(), {
            compileId: number,
            compiler: OPTIMIZER.0,
            method: at.body.method(),
            lineNumber: line_of(at),
            bci: at.bci,
            instruction: instruction_at(at).as_ref(),
            reason: &reason.to_string(),
            action: if retires_code { "reinterpret" } else { "none" },
        }),
        _ => {}
    }
}

fn line_of(Location { body, bci }: Location) -> Option<u32> {
    body.code()?.line_at(body.bci_of_original(bci?)).map(u32::from)
}

/// Only its kind, such as `If` or `Invoke`.
fn instruction_at(Location { body, bci }: Location) -> Option<String> {
    let (instruction, _) = bytecode::try_decode(&body.code()?.bytecode, body.bci_of_original(bci?))?;
    Some(format!("{instruction:?}").chars().take_while(char::is_ascii_alphanumeric).collect())
}
