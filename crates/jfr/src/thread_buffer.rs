//! The memory into which Java code on one platform thread writes its events.
//!
//! The thread writes beyond the committed part without a lock, while others may take events out of that part.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct ThreadBuffer {
    memory: Box<[AtomicU8]>,
    /// The whole events that have not been taken.
    committed: Range<usize>,
    /// What the thread knows is out of date. An event that it is writing may refer to the constants of an old chunk.
    pub is_stale: bool,
}

impl ThreadBuffer {
    pub fn capacity(&self) -> usize {
        self.memory.len()
    }

    /// The addresses of the room for the next event.
    pub fn room(&self) -> Range<usize> {
        let start = self.memory.as_ptr().expose_provenance();
        start + self.committed.end..start + self.memory.len()
    }

    /// Commits what was written up to this address, unless the event has to be written again.
    pub fn commit(&mut self, end: usize) -> bool {
        let room = self.room();
        let is_good = !self.is_stale && (room.start..=room.end).contains(&end);
        if is_good {
            self.committed.end += end - room.start;
        }
        is_good
    }

    pub fn drain_into(&mut self, events: &mut Vec<u8>) {
        events.extend(self.memory[self.committed.clone()].iter().map(|byte| byte.load(Relaxed)));
        self.committed.start = self.committed.end;
    }

    /// For the owner, once the buffer is drained. Moves the `begun` bytes of an unfinished event to the start.
    pub fn restart(&mut self, begun: usize, capacity: usize) {
        assert!(self.committed.is_empty());
        let unfinished: Vec<u8> = self.memory[self.committed.end..][..begun].iter().map(|b| b.load(Relaxed)).collect();
        if capacity != self.capacity() {
            self.memory = (0..capacity).map(|_| AtomicU8::new(0)).collect();
        }
        self.memory.iter().zip(unfinished).for_each(|(place, byte)| place.store(byte, Relaxed));
        self.committed = 0..0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(buffer: &ThreadBuffer, bytes: &[u8]) -> usize {
        buffer.memory[buffer.committed.end..].iter().zip(bytes).for_each(|(place, &byte)| place.store(byte, Relaxed));
        buffer.room().start + bytes.len()
    }

    #[test]
    fn only_committed_events_come_out_and_each_only_once() {
        let (mut buffer, mut events) = (ThreadBuffer::default(), Vec::new());
        buffer.restart(0, 4);
        assert!(buffer.commit(write(&buffer, b"ab")));
        write(&buffer, b"cd");
        buffer.drain_into(&mut events);
        buffer.restart(2, 8);
        assert!(buffer.commit(buffer.room().start + 2));
        buffer.is_stale = true;
        assert!(!buffer.commit(write(&buffer, b"ef")));
        buffer.drain_into(&mut events);
        assert_eq!(events, b"abcd");
    }
}
