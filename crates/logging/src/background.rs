//! `-Xlog:async`: a thread writes the lines, so that a slow disk does not lengthen a pause.

use std::io;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::output::Sink;

#[derive(Default)]
struct Backlog {
    lines: Vec<(Sink, String)>,
    /// With those that are being written.
    bytes: usize,
}

pub(crate) struct Background {
    backlog: Mutex<Backlog>,
    has_changed: Condvar,
    capacity: usize,
    /// When the backlog is full, a message waits. Otherwise it is dropped.
    stalls: bool,
}

impl Background {
    pub fn start(capacity: usize, stalls: bool) -> io::Result<Arc<Self>> {
        let background = Arc::new(Self { backlog: Mutex::default(), has_changed: Condvar::new(), capacity, stalls });
        let writer = Arc::clone(&background);
        std::thread::Builder::new().name("log writer".to_owned()).spawn(move || writer.keep_writing())?;
        Ok(background)
    }

    fn keep_writing(&self) {
        loop {
            let mut backlog = self.backlog.lock();
            self.has_changed.wait_while(&mut backlog, |backlog| backlog.lines.is_empty());
            let lines = std::mem::take(&mut backlog.lines);
            drop(backlog);
            lines.iter().for_each(|(sink, text)| sink.write(text));
            self.backlog.lock().bytes -= lines.iter().map(|(_, text)| text.len()).sum::<usize>();
            self.has_changed.notify_all();
        }
    }

    /// Says whether there was room.
    pub fn add(&self, sink: &Sink, text: String) -> bool {
        let is_full = |backlog: &mut Backlog| backlog.bytes != 0 && backlog.bytes + text.len() > self.capacity;
        let mut backlog = self.backlog.lock();
        self.has_changed.wait_while(&mut backlog, |backlog| self.stalls && is_full(backlog));
        if is_full(&mut backlog) {
            return false;
        }
        backlog.bytes += text.len();
        backlog.lines.push((sink.clone(), text));
        self.has_changed.notify_all();
        true
    }

    /// Waits until all is written.
    pub fn flush(&self) {
        self.has_changed.wait_while(&mut self.backlog.lock(), |backlog| backlog.bytes != 0);
    }
}
