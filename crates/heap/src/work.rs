//! What one tracing thread still has to do, ordered so that it seldom waits for memory.
//!
//! A reference to a neighbour is followed at once: the neighbour is probably cached, and stays a neighbour if both
//! move. Others pass through a short queue while their objects are being fetched.

use std::ops::Range;

use layout::Shape;

use crate::marks::Marks;

/// Longer arrays are scanned this many bytes at a time, which bounds the stacks and lets threads share them.
pub const ARRAY_STEP: usize = 1024;
const NEIGHBOURHOOD: usize = 1024;
/// About as many cache misses as a core can have under way.
const QUEUE: usize = 16;

pub const CARDS_AHEAD: usize = 4;
const MAX_SPLIT: usize = 1 << 17;

pub enum Task {
    /// Part of a long array.
    Elements {
        array: usize,
        shape: &'static Shape,
        part: Range<usize>,
    },
    DirtyCards(Range<usize>),
}

/// The tracer lists slots, and the marker objects. Either may be listed twice.
#[derive(Default)]
pub struct Work {
    pub near: Vec<usize>,
    pub far: Vec<usize>,
    pub tasks: Vec<Task>,
}

impl Work {
    /// `origin` is where the slot's own object was before it moved, or zero.
    #[inline(always)]
    pub fn push(&mut self, slot: usize, object: usize, origin: usize) {
        let is_near = object.wrapping_sub(origin).wrapping_add(NEIGHBOURHOOD) < 2 * NEIGHBOURHOOD;
        if is_near { self.near.push(slot) } else { self.far.push(slot) }
    }

    /// Dirty cards are scattered, so those of a later task are fetched meanwhile.
    #[inline]
    pub fn next_task(&mut self, marks: Marks) -> Option<Task> {
        if let Some(Task::DirtyCards(later)) = self.tasks.iter().rev().nth(CARDS_AHEAD) {
            marks.prefetch_card(later.start);
        }
        self.tasks.pop()
    }

    /// Gives the start of a part of a long array, and leaves the rest as a task.
    pub fn take_step(&mut self, array: usize, shape: &'static Shape, part: Range<usize>) -> Range<usize> {
        let end = part.end.min(part.start + ARRAY_STEP);
        if end < part.end {
            self.tasks.push(Task::Elements { array, shape, part: end..part.end });
        }
        part.start..end
    }

    pub fn append(&mut self, mut other: Self) {
        self.far.append(&mut other.far);
        self.tasks.append(&mut other.tasks);
    }

    pub fn is_empty(&self) -> bool {
        self.near.is_empty() && self.far.is_empty() && self.tasks.is_empty()
    }

    pub fn has_some_to_spare(&self) -> bool {
        self.far.len() > 1 || !self.tasks.is_empty()
    }

    /// Gives away the oldest work, which is nearest the roots and so leads to the most.
    pub fn split(&mut self) -> Self {
        let Self { far, tasks, .. } = self;
        if let [Task::Elements { array, shape, part }] = &mut tasks[..]
            && part.len() > 2 * ARRAY_STEP
        {
            let end = part.end;
            part.end = part.start + (part.len() / 2).next_multiple_of(ARRAY_STEP);
            return Self {
                tasks: vec![Task::Elements { array: *array, shape, part: part.end..end }],
                ..Self::default()
            };
        }
        if tasks.is_empty() {
            return Self { far: far.drain(far_to_give(far.len())).collect(), ..Self::default() };
        }
        Self { tasks: tasks.drain(..tasks.len().div_ceil(2)).collect(), ..Self::default() }
    }
}

/// The older half. Of a long stack it is only a part, since moving the rest down would take long.
fn far_to_give(count: usize) -> Range<usize> {
    let start = count.saturating_sub(MAX_SPLIT);
    start..start + (count - start) / 2
}

/// Slots whose objects are on their way into the cache.
#[derive(Default)]
pub struct FetchQueue {
    slots: [usize; QUEUE],
    added: usize,
    taken: usize,
}

impl FetchQueue {
    /// Fills up from the far work, calling `prefetch` for each, and gives the oldest. `None` while a task could fill
    /// the queue.
    #[inline(always)]
    pub fn next(&mut self, work: &mut Work, prefetch: impl Fn(usize)) -> Option<usize> {
        while self.has_room() {
            match work.far.pop() {
                Some(entry) => {
                    prefetch(entry);
                    self.add(entry);
                }
                None if work.tasks.is_empty() => break,
                None => return None,
            }
        }
        self.take()
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.added - self.taken < QUEUE
    }

    #[inline(always)]
    fn add(&mut self, slot: usize) {
        self.slots[self.added % QUEUE] = slot;
        self.added += 1;
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<usize> {
        (self.taken != self.added).then(|| {
            self.taken += 1;
            self.slots[(self.taken - 1) % QUEUE]
        })
    }
}
