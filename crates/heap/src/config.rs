//! What the user asks of the heap, and the reservation that follows from it.

use std::time::Duration;

use layout::RefEncoding;

use os::address_space::{HUGE_PAGE, LOW_END, Mapping};

pub(crate) const MB: usize = 1 << 20;
const GB: usize = 1 << 30;

/// The least that the VM's other low memory needs fits below this.
const HEAP_BASE: usize = GB;

#[derive(Clone, Debug)]
pub struct Config {
    pub max_bytes: usize,
    /// The heap may reach this size before it works to stay small.
    pub initial_bytes: usize,
    /// Bounds for eden, which otherwise finds its own size.
    pub min_nursery_bytes: Option<usize>,
    pub max_nursery_bytes: Option<usize>,
    /// Whether to use 32-bit references if the heap is small enough.
    pub compressed_references: bool,
    /// Collect often, move everything that can move, and check the heap.
    pub stress: bool,
    /// Check the heap before and after every collection.
    pub verifies: bool,
    /// How many threads may trace at once.
    pub threads: usize,
    /// How many may mark while the program runs.
    pub concurrent_threads: usize,
    /// With none, the old space is only ever collected in one pause.
    pub pause_goal: Option<PauseGoal>,
    /// Begin a cycle as soon as the last has ended, evacuate all blocks in each, and check what each has marked.
    pub marks_always: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct PauseGoal {
    pub time: Duration,
    /// Otherwise it gives way where a larger eden would save much time.
    pub is_strict: bool,
}

/// The most address space that each part of the nursery can use.
pub(crate) struct Plan {
    pub references: RefEncoding,
    pub eden_bytes: usize,
    pub survivor_bytes: usize,
}

impl Plan {
    /// Reserves the heap where the cheapest encoding of references reaches it.
    pub fn reserve(config: &Config) -> Option<(Self, Mapping)> {
        let max = config.max_bytes;
        let usual = (max / 4).min(GB).max(config.min_nursery_bytes.unwrap_or(0));
        let eden_bytes = config.max_nursery_bytes.unwrap_or(usual).clamp(1, max / 2).next_multiple_of(HUGE_PAGE);
        let survivor_bytes = (eden_bytes / 3).next_multiple_of(HUGE_PAGE);
        let plan = |references| Self { references, eden_bytes, survivor_bytes };
        let nursery = plan(RefEncoding::Wide).nursery_bytes();
        // Spare addresses cost nothing, and spare large objects, which never move, from fitting between each other.
        let least = max.checked_add(nursery + 32 * MB)?;
        let generous = least.checked_add(max)?;
        let narrow = [0, 3].into_iter().filter(|_| config.compressed_references).find_map(|shift| {
            let bounds = HEAP_BASE..(4 * GB) << shift;
            let bytes = generous.min(bounds.len()).max(least);
            // What the heap leaves below 2 GB is room for classes.
            let start = (bounds.end.checked_sub(bytes)? / HUGE_PAGE * HUGE_PAGE).clamp(HEAP_BASE, LOW_END);
            let attempts = [(start, bytes), (HEAP_BASE, bytes), (HEAP_BASE, least)];
            let mapping =
                attempts.into_iter().find_map(|(start, bytes)| Mapping::within(start..bounds.end, bytes, 256 * MB))?;
            Some((plan(RefEncoding::Narrow { shift }), mapping))
        });
        narrow.or_else(|| Some((plan(RefEncoding::Wide), [generous, least].into_iter().find_map(Mapping::anywhere)?)))
    }

    pub fn nursery_bytes(&self) -> usize {
        self.eden_bytes + 2 * self.survivor_bytes
    }
}
