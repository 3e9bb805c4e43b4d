//! Tests the collector against a model, and in the corners that random programs seldom reach.

mod graph;
mod mutator;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use graph::Graph;
use heap::{Config, CycleStep, Goal, Heap, PauseGoal};
use layout::RefEncoding;
use mutator::{Class, Mutator, id_of};

const MB: usize = 1 << 20;

/// Heaps compete for the addresses below 4 GB.
static ONE_HEAP: Mutex<()> = Mutex::new(());

fn with_config(max_bytes: usize, test: impl FnOnce(Config)) {
    let _alone = ONE_HEAP.lock();
    test(Config {
        max_bytes,
        initial_bytes: 0,
        min_nursery_bytes: None,
        max_nursery_bytes: None,
        compressed_references: true,
        stress: false,
        verifies: false,
        threads: 3,
        concurrent_threads: 2,
        pause_goal: None,
        marks_always: false,
    });
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(2, |seeds| seeds.parse().unwrap())
}

fn run_model(config: Config, steps: usize) {
    for seed in seeds() {
        let mut graph = Graph::new(config.clone(), seed);
        (0..steps).for_each(|_| graph.step());
        assert!(graph.collections[0] > 0 && graph.collections[1] > 0 && graph.cleared > 0);
    }
}

#[test]
fn matches_the_model_with_unshifted_references() {
    with_config(64 * MB, |config| run_model(config, 150_000));
}

#[test]
fn matches_the_model_with_shifted_references() {
    with_config(8192 * MB, |config| run_model(config, 150_000));
}

#[test]
fn matches_the_model_with_wide_references() {
    with_config(64 * MB, |config| run_model(Config { compressed_references: false, ..config }, 150_000));
}

#[test]
fn matches_the_model_with_a_nursery_of_fixed_size() {
    let (min_nursery_bytes, max_nursery_bytes) = (Some(MB / 2), Some(MB / 2));
    with_config(64 * MB, |config| {
        let config = Config { min_nursery_bytes, max_nursery_bytes, ..config };
        assert_eq!(heap::Heap::new(config.clone()).unwrap().usage().eden.capacity, MB / 2);
        run_model(config, 60_000);
    });
}

#[test]
fn matches_the_model_under_stress() {
    with_config(64 * MB, |config| run_model(Config { stress: true, ..config }, 40_000));
}

/// Has another thread work on the heap's cycles meanwhile.
fn with_background(heap: &Heap, body: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(Relaxed) {
                heap.work_in_background(Duration::from_millis(1));
                std::thread::sleep(Duration::from_micros(100));
            }
        });
        let _stop = Stop(&has_ended);
        body();
    });
}

fn marking_always(config: Config, pause: Duration) -> Config {
    Config { marks_always: true, pause_goal: Some(PauseGoal { time: pause, is_strict: true }), ..config }
}

#[test]
fn matches_the_model_while_another_thread_marks() {
    for (compressed_references, microseconds) in [(true, 50), (false, 5000)] {
        with_config(64 * MB, |config| {
            let config =
                marking_always(Config { compressed_references, ..config }, Duration::from_micros(microseconds));
            for seed in seeds() {
                let mut graph = Graph::new(config.clone(), seed);
                with_background(&graph.heap(), || {
                    // On a busy machine, the marking thread may never end a cycle between two full collections.
                    let deadline = std::time::Instant::now() + Duration::from_secs(60);
                    while graph.cycle_steps.contains(&0) && std::time::Instant::now() < deadline {
                        (0..60_000).for_each(|_| graph.step());
                        graph.asks_only_for_young = true;
                    }
                });
                assert!(graph.cycle_steps.iter().all(|&count| count > 0), "{:?}", graph.cycle_steps);
            }
        });
    }
}

fn run_cycle(vm: &mut Mutator) {
    assert_eq!(vm.collect(Goal::Old).step, Some(CycleStep::Began));
    while vm.heap.work_in_background(Duration::ZERO) != heap::Wish::Rest {
        assert!(!vm.collect(Goal::Young).was_full);
    }
}

#[test]
fn chooses_the_cheapest_encoding() {
    for (megabytes, expected) in [
        (2048, RefEncoding::Narrow { shift: 0 }),
        (28_000, RefEncoding::Narrow { shift: 3 }),
        (40_000, RefEncoding::Wide),
    ] {
        with_config(megabytes * MB, |config| assert_eq!(Mutator::new(config, 0).heap.geometry().references, expected));
    }
}

fn allocate(vm: &mut Mutator, class: Class, length: usize, id: usize) -> usize {
    vm.allocate(class, length, id, false).unwrap_or_else(|goal| {
        vm.collect(goal);
        vm.allocate(class, length, id, true).unwrap()
    })
}

/// Builds a tree in root `depth`, in which both children of every leaf's parent are one shared object.
fn build_tree(vm: &mut Mutator, depth: usize) {
    let node = allocate(vm, Class::Pair, 0, depth);
    vm.set_root(depth, node);
    for slot in [8, 12] {
        if depth > 1 {
            build_tree(vm, depth - 1);
        }
        vm.store(vm.root(depth) + slot, vm.root(depth - 1));
    }
}

fn count_tree(vm: &Mutator, node: usize, depth: usize) -> usize {
    assert_eq!(id_of(node), depth);
    if depth == 0 {
        assert_eq!(node, vm.root(0));
        return 0;
    }
    1 + count_tree(vm, vm.load(node + 8), depth - 1) + count_tree(vm, vm.load(node + 12), depth - 1)
}

#[test]
fn threads_share_a_large_trace() {
    with_config(512 * MB, |config| {
        let mut vm = Mutator::new(config, 21);
        let shared = allocate(&mut vm, Class::Leaf, 0, 0);
        vm.set_root(0, shared);
        for goal in [Goal::Young, Goal::Full, Goal::Compact] {
            build_tree(&mut vm, 20);
            let report = vm.collect(goal);
            assert_eq!(count_tree(&vm, vm.root(20), 20), (1 << 20) - 1);
            assert!(!report.was_full || report.after.used() < 26 * MB);
        }
    });
}

#[test]
fn a_finalizable_object_is_kept_but_weak_references_to_it_are_cleared() {
    for goal in [Goal::Young, Goal::Full] {
        with_config(64 * MB, |config| {
            let mut vm = Mutator::new(config, 3);
            let object = allocate(&mut vm, Class::Pair, 0, 9);
            for (root, class) in [Class::Weak, Class::Final, Class::Phantom].into_iter().enumerate() {
                let reference = allocate(&mut vm, class, 0, root);
                vm.store(reference + 8, object);
                vm.set_root(root, reference);
            }
            vm.collect(goal);
            assert_eq!(*vm.enqueued.lock().unwrap(), [0, 1]);
            let referents = [0, 1, 2].map(|root| vm.load(vm.root(root) + 8));
            assert_eq!((referents[0], id_of(referents[1]), referents[2]), (0, 9, referents[1]));
        });
    }
}

#[test]
fn a_cycle_clears_references_and_keeps_finalizable_objects() {
    with_config(64 * MB, |config| {
        let mut vm = Mutator::new(marking_always(config, Duration::from_secs(10)), 4);
        let object = allocate(&mut vm, Class::Pair, 0, 9);
        vm.set_root(3, object);
        for (root, class) in [Class::Weak, Class::Final, Class::Phantom].into_iter().enumerate() {
            let reference = allocate(&mut vm, class, 0, root);
            vm.store(reference + 8, object);
            vm.set_root(root, reference);
        }
        vm.collect(Goal::Full);
        vm.set_root(3, 0);
        run_cycle(&mut vm);
        assert_eq!(*vm.enqueued.lock().unwrap(), [0, 1]);
        let referents = [0, 1, 2].map(|root| vm.load(vm.root(root) + 8));
        assert_eq!((referents[0], id_of(referents[1]), referents[2]), (0, 9, referents[1]));
    });
}

#[test]
fn a_full_heap_is_reported_and_usable_again() {
    with_config(16 * MB, |config| {
        let mut vm = Mutator::new(config, 1);
        let mut nodes = 0;
        loop {
            match vm.allocate(Class::Pair, 0, nodes, false) {
                Ok(node) => {
                    vm.store(node + 8, vm.root(0));
                    vm.set_root(0, node);
                    nodes += 1;
                }
                Err(goal) if vm.collect(goal).is_exhausted => break,
                Err(_) => {}
            }
        }
        assert!((15 * MB..=16 * MB).contains(&(nodes * 24)), "{nodes}");
        vm.set_root(0, 0);
        assert_eq!(vm.collect(Goal::Full).after.used(), 0);
        allocate(&mut vm, Class::Bytes, 14 * MB, 0);
    });
}

/// Leaves a tenth of a million old nodes alive.
fn build_thin_list(vm: &mut Mutator) {
    for id in 0..1_000_000 {
        let node = allocate(vm, Class::Pair, 0, id);
        vm.store(node + 8, vm.root(0));
        vm.set_root(0, node);
    }
    vm.collect(Goal::Full);
    let mut node = vm.root(0);
    while node != 0 {
        let tenth = (0..10).fold(node, |node, _| vm.load(node + 8));
        vm.store(node + 8, tenth);
        node = tenth;
    }
}

#[test]
fn cycles_compact_blocks_that_are_thinly_used() {
    with_config(256 * MB, |config| {
        let pause_goal = Some(PauseGoal { time: Duration::from_micros(100), is_strict: true });
        let mut vm = Mutator::new(Config { pause_goal, min_nursery_bytes: Some(64 * MB), ..config }, 1);
        build_thin_list(&mut vm);
        run_cycle(&mut vm);
        assert!(vm.heap.usage().old.used > 20 * MB);
        run_cycle(&mut vm);
        assert!(vm.heap.usage().old.used < 3 * MB);
        let nodes = std::iter::successors(Some(vm.root(0)), |node| Some(vm.load(node + 8)).filter(|&next| next != 0));
        assert!(nodes.map(id_of).eq((9..1_000_000).rev().step_by(10)));
    });
}

#[test]
fn compaction_frees_blocks_that_are_thinly_used() {
    with_config(256 * MB, |config| {
        let mut vm = Mutator::new(config, 1);
        build_thin_list(&mut vm);
        assert!(vm.collect(Goal::Full).is_fragmented);
        assert!(vm.collect(Goal::Compact).after.used() < 2_500_000);
    });
}
