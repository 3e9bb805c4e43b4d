//! What a thread's stack says about the array that it makes or reads.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use classfile::bytecode::control_instructions;
use layout::flat::hash;

use crate::frames::{self, Frame, JavaFrame};
use crate::thread::Thread;

const APPLICATION_CALLS: u32 = 2;
const MOST_CALLS: u32 = 24;

/// The chains that were found lately, each below the upper half of a hash of its machine frames' return addresses. Code
/// that takes the place of other code may get its chain, which costs at worst a wrong guess.
static RECENT: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; _];

fn recent(addresses: u64) -> &'static AtomicU64 {
    &RECENT[(addresses >> 32) as usize % RECENT.len()]
}

/// A hash of the calls that led here, in 31 bits. It is the same whichever of them are inlined.
pub(super) fn chain_of(t: &Thread) -> u32 {
    let mut addresses = 0;
    for frame in frames::own_frames(t).take(MOST_CALLS as usize) {
        addresses = hash::step(addresses, frame.pc as u64);
        let known = recent(addresses).load(Relaxed);
        if known >> 32 == addresses >> 32 {
            return known as u32;
        }
    }
    let (mut addresses, mut chain, mut calls, mut own_calls) = (0, 0, 0, 0);
    frames::own_frames(t).all(|frame| {
        addresses = hash::step(addresses, frame.pc as u64);
        frame.visit_activations(|call| {
            chain = hash::step(chain, u64::from(call.method().id().0) << 16 | u64::from(call.bci));
            calls += 1;
            own_calls += u32::from(!call.class().loader().is_boot());
            own_calls < APPLICATION_CALLS && calls < MOST_CALLS
        })
    });
    recent(addresses).store(addresses >> 32 << 32 | chain >> 33, Relaxed);
    (chain >> 33) as u32
}

fn is_in_loop(call: JavaFrame) -> bool {
    let Some(code) = call.body.code() else { return false };
    control_instructions(&code.bytecode).any(|(bci, instruction)| {
        let mut spans_call = false;
        instruction.for_each_target(|target| spans_call |= (target..bci).contains(&call.bci));
        spans_call
    })
}

fn has_loop_in_progress(frame: &Frame) -> bool {
    !frame.visit_activations(|call| !is_in_loop(call))
}

thread_local! {
    static HAS_LEFT_OPTIMIZED_LOOP: Cell<bool> = const { Cell::new(false) };
}

/// The thread leaves this optimized frame to have an array's boxing reviewed. Its loops will then seem to be baseline code.
pub fn note_leaving_for_boxing(frame: &Frame) {
    // The load is made again, and may leave the optimized code of a small method too.
    HAS_LEFT_OPTIMIZED_LOOP.set(HAS_LEFT_OPTIMIZED_LOOP.get() || has_loop_in_progress(frame));
}

/// Whether the innermost loop that the thread is in has not been optimized.
pub(super) fn is_in_baseline_loop(t: &Thread) -> bool {
    let mut frames = frames::own_frames(t).take(MOST_CALLS as usize);
    !HAS_LEFT_OPTIMIZED_LOOP.take()
        && frames.find(has_loop_in_progress).is_some_and(|frame| frame.code.as_optimized().is_none())
}
