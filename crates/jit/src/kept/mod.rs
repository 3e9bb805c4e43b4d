//! Optimized code that is kept for later runs, with the questions that its compilation has asked of the VM.
//!
//! A later run asks them again, through an ordinary [`Compilation`], which so gathers the same assumptions and roots. If
//! the answers are the same, the optimizer could have made the same code.

mod questions;
mod recorder;
mod transcript;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use codec::{Reader, Writer};
use codegen::backend::{CompiledCode, portable};
use optimizer::interface::{Environment, MethodId, Target};
use optimizer::ir::Scheduled;
pub(crate) use recorder::Recorder;
use runtime::{code, vm};

use self::questions::{Arguments, Question, Sort};
use self::transcript::{Answer, Transcript};
use crate::environment::Compilation;

/// What one run may keep. It stays in memory to the end, so that saving copies nothing.
const MOST_BYTES: usize = 24 << 20;
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Under these options code is made in another way, or someone wants to see it being made.
pub(crate) fn is_possible() -> bool {
    let options = &vm().options;
    let is_stressed = options.stress_narrow_constants || options.stress_compiler_panic || options.verify_ir;
    let is_watched = options.print_inlining || options.diagnose_value_based_locks != 0 || model::is_debuggable();
    CompiledCode::CAN_BE_SAVED
        && !vm().has_value_classes()
        && !is_stressed
        && !is_watched
        && !options.optimize_first_call
        && options.compile_commands.is_empty()
}

/// Stands for all that code depends on besides the build and the answers.
fn surroundings(env: &Compilation, target: &Target) -> u64 {
    static FIXED: OnceLock<u64> = OnceLock::new();
    let fixed = || xxhash_rust::xxh3::xxh3_64(format!("{target:?} {:?} {:?}", vm().cpu, code::stubs()).as_bytes());
    FIXED.get_or_init(fixed) ^ u64::from(env.reports_exceptions())
}

/// `None` if no other run may have the code.
pub(crate) fn keep(
    recorder: Recorder,
    env: &Compilation,
    target: &Target,
    scheduled: &Scheduled,
    compiled: &CompiledCode,
) -> Option<&'static [u8]> {
    let (mut notes, mut w) = (recorder.finish().filter(|_| KEPT_BYTES.load(Relaxed) < MOST_BYTES)?, Writer::default());
    w.array(&surroundings(env, target).to_le_bytes());
    w.list(&notes.names, |w, name| w.bytes(name.as_bytes()));
    w.number(notes.count);
    w.array(&notes.questions.0);
    w.array(&notes.transcript.close().to_le_bytes());
    w.number(scheduled.bytecodes);
    compiled.save(scheduled, &target.heap, |address| notes.transcript.number_of(address), &mut w)?;
    KEPT_BYTES.fetch_add(w.0.len(), Relaxed);
    Some(Box::leak(w.0.as_slice().into()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Miss {
    /// Something has not happened yet.
    Early,
    Different,
}

/// Also gives the size of the bytecode that the code was made from.
pub(crate) fn restore(
    kept: &[u8],
    env: &Compilation,
    target: &Target,
    root: MethodId,
) -> Result<(CompiledCode, u32), Miss> {
    let (mut r, mut transcript) = (Reader(kept), Transcript::new(env.names()));
    root.tell(&mut transcript);
    let header = |r: &mut Reader<'_>| (*r.array()? == surroundings(env, target).to_le_bytes()).then_some(());
    header(&mut r).ok_or(Miss::Different)?;
    let names = r.list(|r| std::str::from_utf8(r.bytes()?).ok()).ok_or(Miss::Different)?;
    for _ in 0..r.number::<u32>().ok_or(Miss::Different)? {
        let (question, arguments) = read_question(&mut r, &transcript).ok_or(Miss::Different)?;
        question.ask(env, arguments, &names, &mut transcript).ok_or(Miss::Early)?;
        if r.array() != Some(&(transcript.close() as u32).to_le_bytes()) {
            // A lazy constant may not be set yet, and a method not linked.
            return Err(if matches!(question, Question::Read | Question::Method) {
                Miss::Early
            } else {
                Miss::Different
            });
        }
    }
    let mut finish = || {
        (*r.array()? == transcript.close().to_le_bytes() && !transcript.is_spoilt).then_some(())?;
        let bytecodes = r.number()?;
        Some((portable::restore(&mut r, &transcript.addresses, &target.heap)?, bytecodes))
    };
    finish().ok_or(Miss::Different)
}

fn read_question(r: &mut Reader, transcript: &Transcript) -> Option<(Question, Arguments)> {
    let (question, mut arguments) = (*Question::ALL.get(r.number::<usize>()?)?, Arguments::default());
    for (sort, argument) in question.sorts().iter().zip(&mut arguments) {
        let number: u32 = r.number()?;
        *argument = match sort {
            Sort::Class | Sort::Method => *transcript.addresses.get(number as usize)? as u32,
            Sort::Object => transcript.objects.get(number as usize)?.0,
            Sort::Plain => number,
        };
    }
    Some((question, arguments))
}
