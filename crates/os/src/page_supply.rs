//! Has a thread of its own fault in the pages that others will soon need.
//!
//! The system clears each new page, and on a virtual machine may have to get it from its host first. That can take
//! longer than filling it with objects or code.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Condvar, Mutex};

use crate::address_space::{self, HUGE_PAGE};
use crate::thread;

const MOST_ORDERS: usize = 64;
const STACK_BYTES: usize = 128 << 10;

/// The allocator places orders too, so nothing allocates under this lock. It has no capacity until the thread runs.
static ORDERS: Mutex<VecDeque<Range<usize>>> = Mutex::new(VecDeque::new());
static HAS_ORDERS: Condvar = Condvar::new();

/// Without this, each user faults its pages in for itself.
pub fn start() {
    let room = VecDeque::with_capacity(MOST_ORDERS);
    _ = ORDERS.lock().map(|mut orders| *orders = room);
    _ = thread::spawn(STACK_BYTES, supply, ());
}

/// The pages must be part of a mapping that lasts. Those that are not writable are left out.
pub fn order(pages: Range<usize>) {
    if let Ok(mut orders) = ORDERS.lock()
        && !pages.is_empty()
        && orders.len() < orders.capacity()
    {
        orders.push_back(pages);
        drop(orders);
        HAS_ORDERS.notify_one();
    }
}

fn supply((): ()) {
    thread::set_name("Page Supply");
    while let Some(page) = next_page() {
        address_space::populate(page);
    }
}

/// A page at a time, since the process can map no memory meanwhile. Orders take turns.
fn next_page() -> Option<Range<usize>> {
    let mut orders = HAS_ORDERS.wait_while(ORDERS.lock().ok()?, |orders| orders.is_empty()).ok()?;
    let Range { start, end } = orders.pop_front()?;
    let page_end = (start + 1).next_multiple_of(HUGE_PAGE).min(end);
    if page_end < end {
        orders.push_back(page_end..end);
    }
    Some(start..page_end)
}
