//! Has a thread of its own fault in the pages that the next young collections will promote into.
//!
//! The system clears each new page, which can take longer than copying objects into it.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};

use os::address_space::{self, HUGE_PAGE};

#[derive(Default)]
pub struct PageSupply(OnceLock<Sender<Range<usize>>>);

impl PageSupply {
    pub fn order(&self, pages: Range<usize>) {
        let start_thread = || {
            let (sender, orders) = mpsc::channel::<Range<usize>>();
            // A page at a time, since the process can map no memory meanwhile.
            let supply = |pages: Range<usize>| {
                pages.step_by(HUGE_PAGE).for_each(|page| address_space::populate(page..page + HUGE_PAGE))
            };
            // Without the thread, collections fault the pages in themselves.
            _ = std::thread::Builder::new().name("GC Pages".into()).spawn(move || orders.into_iter().for_each(supply));
            sender
        };
        if !pages.is_empty() {
            _ = self.0.get_or_init(start_thread).send(pages);
        }
    }
}
