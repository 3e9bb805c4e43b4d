//! Has loom try the orders in which the collector's threads can run and see each other's writes. Its memory model is
//! C++'s, which allows the reorderings of both x86-64 and AArch64 that matter here.

#[path = "../../src/cycle/gate.rs"]
mod gate;
mod sync;
#[path = "../../src/work_pool.rs"]
mod work_pool;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::Duration;

use gate::{Gate, Progress};
use loom::thread::{spawn, yield_now};
use sync::{AtomicBool, AtomicUsize};
use work_pool::WorkPool;

fn check(model: impl Fn() + Send + Sync + 'static) {
    let mut checker = loom::model::Builder::new();
    checker.preemption_bound = Some(3);
    checker.check(model);
}

#[test]
fn work_that_pauses_leave_gets_done() {
    check(|| {
        // What is left to do, and what has been done.
        let gate = Arc::new(Gate::<(u32, u32)>::default());
        let own = gate.clone();
        let background = spawn(move || {
            own.work(Duration::MAX, |(left, done), go_on| {
                while *left > 0 && go_on() {
                    (*left, *done) = (*left - 1, *done + 1);
                }
                match (*left, *done) {
                    (0, 3) => Progress::Stuck,
                    (0, _) => Progress::Idle,
                    _ => Progress::Unfinished,
                }
            })
        });
        for more in [2, 1] {
            let mut pause = gate.interrupt();
            pause.0 += more;
            pause.announce_work();
        }
        assert!(background.join().unwrap());
    });
}

#[test]
fn each_packet_is_done_once_and_all_threads_leave() {
    check(|| {
        let (pool, sum) = (Arc::new(WorkPool::new()), Arc::new(AtomicUsize::new(0)));
        let work_off = |pool: &WorkPool<usize>, sum: &AtomicUsize, mut packet: Option<usize>| {
            while let Some(size) = packet.take().or_else(|| pool.take()) {
                let spare = if pool.is_hungry() { size - 1 } else { 0 };
                if spare > 0 {
                    pool.give(spare);
                }
                if pool.has_one_busy() {
                    sum.store(sum.load(Relaxed) + size - spare, Relaxed);
                } else {
                    sum.fetch_add(size - spare, Relaxed);
                }
            }
        };
        let own = (pool.clone(), sum.clone());
        let helper = spawn(move || {
            own.0.join();
            work_off(&own.0, &own.1, None);
        });
        work_off(&pool, &sum, Some(3));
        // The lead goes on with the pause as soon as it has left.
        assert_eq!(sum.load(Relaxed), 3);
        helper.join().unwrap();
    });
}

/// Two old objects with one slot each. The program moves the only reference to a third from the second to the first,
/// with the plain stores of generated code, while the marker scans them in order.
fn mark_while_a_reference_moves(looks_at_cards: bool) {
    check(move || {
        let slots = Arc::new([AtomicBool::new(false), AtomicBool::new(true)]);
        let (cards, is_running) =
            (Arc::new([AtomicBool::new(false), AtomicBool::new(false)]), Arc::new(AtomicBool::new(true)));
        // How many have been scanned, and whether the third has been found.
        let gate = Arc::new(Gate::<(usize, bool)>::default());
        let scan_next = |slots: &[AtomicBool; 2], (scanned, is_found): &mut (usize, bool)| {
            *is_found |= slots[*scanned].load(Relaxed);
            *scanned += 1;
        };
        let own = (slots.clone(), cards.clone(), is_running.clone());
        let program = spawn(move || {
            own.0[0].store(true, Relaxed);
            own.1[0].store(true, Relaxed);
            own.0[1].store(false, Relaxed);
            own.2.store(false, Release);
        });
        let own = (slots.clone(), gate.clone());
        let marker = spawn(move || {
            own.1.work(Duration::MAX, |state, go_on| {
                while state.0 < 2 && go_on() {
                    scan_next(&own.0, state);
                }
                if state.0 == 2 { Progress::Stuck } else { Progress::Unfinished }
            })
        });
        while is_running.load(SeqCst) {
            yield_now();
        }
        let mut pause = gate.interrupt();
        while pause.0 < 2 {
            scan_next(&slots, &mut pause);
        }
        let is_on_dirty_card =
            (0..2).any(|index| looks_at_cards && cards[index].load(Relaxed) && slots[index].load(Relaxed));
        let is_found = pause.1 || is_on_dirty_card;
        drop(pause);
        program.join().unwrap();
        marker.join().unwrap();
        assert!(is_found, "a live object was not marked");
    });
}

#[test]
fn card_marks_keep_the_marker_from_missing_an_object() {
    mark_while_a_reference_moves(true);
}

#[test]
#[should_panic = "a live object was not marked"]
fn without_them_the_checker_finds_the_loss() {
    mark_while_a_reference_moves(false);
}
