//! The words of an inflated lock that generated code uses to take and release it when no thread needs waking.

pub const STATE_OFFSET: u32 = 0;
/// How often the owner has entered.
pub const ENTRIES_OFFSET: u32 = 4;
/// The owner's `ThreadWords::monitor_owner`, or zero.
pub const OWNER_OFFSET: u32 = 8;

/// `ThreadWords::monitors` lists the monitors with indices below this.
pub const LISTED: usize = 1 << 16;

pub const LOCKED: u32 = 1;
/// The entry queue is not empty. It changes only under the queues' lock.
pub const QUEUED: u32 = 2;
/// A thread from the entry queue is awake, and will either lock the monitor or queue again.
pub const WAKING: u32 = 4;
/// The same two, for the queue of virtual threads that have left their carriers.
pub const UNMOUNTED_QUEUED: u32 = 8;
pub const UNMOUNTED_WAKING: u32 = 16;
