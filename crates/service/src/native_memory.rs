//! Where the process's memory is, in the form of HotSpot's native memory tracking.
//!
//! Nothing is tracked. The kernel is asked what is mapped and resident, and the addresses tell what each mapping is
//! for.

use std::io;
use std::ops::Range;

use os::mappings::{self, Mapped};
use parking_lot::Mutex;
use runtime::thread::World;
use runtime::{Thread, code, vm};

const CATEGORIES: [&str; 6] = ["Java Heap", "Class", "Code", "Thread", "Mapped Files", "Other"];
const THREADS: usize = 3;
const FILES: usize = 4;
const OTHER: usize = 5;

#[derive(Clone, Copy, Default)]
struct Share {
    reserved: usize,
    /// Resident or swapped out.
    committed: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Summary {
    shares: [Share; CATEGORIES.len()],
    threads: usize,
}

/// A unit's name, and its size.
#[derive(Clone, Copy)]
pub(crate) struct Scale(&'static str, usize);

pub(crate) static BASELINE: Mutex<Option<Summary>> = Mutex::new(None);

impl Scale {
    pub fn named(name: &str) -> Option<Self> {
        let is_named = |scale: &Self| [scale.0, &scale.0[..1]].iter().any(|known| known.eq_ignore_ascii_case(name));
        let scales = [Self("B", 1), Self("KB", 1 << 10), Self("MB", 1 << 20), Self("GB", 1 << 30)];
        scales.into_iter().find(is_named).or((name == "1").then_some(scales[0]))
    }

    /// With the change, if there is one.
    fn show(self, bytes: usize, earlier: usize) -> String {
        let Self(name, unit) = self;
        let [now, earlier] = [bytes, earlier].map(|bytes| ((bytes + unit / 2) / unit) as i64);
        if now == earlier { format!("{now}{name}") } else { format!("{now}{name} {:+}{name}", now - earlier) }
    }
}

impl Summary {
    pub fn take(t: &mut Thread) -> io::Result<Self> {
        let stacks: Vec<usize> =
            World::lock(t).threads().map(|thread| thread.stack_range().end.saturating_sub(1)).collect();
        let spaces = [vm().heap.reserved(), model::space::reserved(), code::reserved()];
        Ok(Self::of(&t.blocking(mappings::all)?, &spaces, &stacks))
    }

    fn of(mappings: &[Mapped], spaces: &[Range<usize>; THREADS], stacks: &[usize]) -> Self {
        let (mut shares, mut stacks) = ([Share::default(); CATEGORIES.len()], stacks.to_vec());
        stacks.sort_unstable();
        for Mapped { addresses, resident_bytes, is_file } in mappings {
            let next_stack = stacks.get(stacks.partition_point(|&stack| stack < addresses.start));
            let outside = match (next_stack.is_some_and(|stack| addresses.contains(stack)), is_file) {
                (true, _) => THREADS,
                (_, true) => FILES,
                _ => OTHER,
            };
            let first = spaces.iter().position(|space| space.contains(&addresses.start));
            shares[first.unwrap_or(outside)].committed += resident_bytes;
            // The kernel joins neighbouring reservations into one mapping.
            let overlap = |space: &Range<usize>| (space.start.max(addresses.start)..space.end.min(addresses.end)).len();
            shares.iter_mut().zip(spaces).for_each(|(share, space)| share.reserved += overlap(space));
            shares[outside].reserved += addresses.len() - spaces.iter().map(overlap).sum::<usize>();
        }
        Self { shares, threads: stacks.len() }
    }

    fn total(&self) -> Share {
        let sum = |figure: fn(&Share) -> usize| self.shares.iter().map(figure).sum();
        Share { reserved: sum(|share| share.reserved), committed: sum(|share| share.committed) }
    }

    /// Shows the changes since `earlier` too.
    pub fn report(&self, earlier: &Self, scale: Scale) -> String {
        let figures = |now: Share, then: Share| {
            let (reserved, committed) =
                (scale.show(now.reserved, then.reserved), scale.show(now.committed, then.committed));
            format!("reserved={reserved}, committed={committed}")
        };
        let mut text = format!(
            "\nNative Memory Tracking:\n\n(Committed is what is resident or swapped out. Other is mostly malloc.)\n\nTotal: {}\n\n",
            figures(self.total(), earlier.total())
        );
        for (index, name) in CATEGORIES.into_iter().enumerate() {
            text += &format!("-{name:>26} ({})\n", figures(self.shares[index], earlier.shares[index]));
            if index == THREADS {
                text += &format!("{:28}(threads #{})\n", "", self.threads);
            }
            text.push('\n');
        }
        text
    }
}
