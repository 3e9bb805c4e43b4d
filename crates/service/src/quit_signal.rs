//! What `SIGQUIT` prints, unless it is a tool's request to attach.

use runtime::events::{self, Event, EventKind, Listener};
use runtime::{Thread, vm};

use crate::thread_dump::{self, Detail};
use crate::{attach, histogram};

struct OnRequest;

pub(crate) fn start() {
    events::listen(&[EventKind::DumpRequested], &OnRequest);
}

impl Listener for OnRequest {
    fn on_event(&self, _: &Event, t: Option<&mut Thread>) {
        let Some(t) = t.filter(|_| !attach::answer_signal()) else { return };
        let options = &vm().options;
        let detail = Detail {
            synchronizers: options.is_on("PrintConcurrentLocks"),
            allocation: options.is_on("PrintExtendedThreadInfo"),
        };
        print!("{}", thread_dump::text(t, detail));
        if options.is_on("PrintClassHistogram") {
            print!("{}", histogram::text(t, true));
        }
    }
}
