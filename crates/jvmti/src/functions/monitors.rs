//! The monitors of objects, and raw ones.

use std::ffi::CStr;
use std::time::Duration;

use jni::Reference;
use runtime::call_stack::CallStack;
use runtime::java_thread::{self, Status};
use runtime::{Handle, debugging, sync, thread};

use crate::entry::{Alive, Answer, c_structures, functions};
use crate::error::Error;
use crate::raw_monitor;

c_structures! {
    struct MonitorDepth { monitor: Reference, depth: i32 }

    struct MonitorUsage {
        owner: Reference,
        entries: i32,
        entering_count: i32,
        entering: *mut Reference,
        waiting_count: i32,
        waiting: *mut Reference,
    }
}

functions! {
    #[in_vm(LIVE, GetOwnedMonitorInfo)]
    fn GetOwnedMonitorInfo(t, _, thread: Alive) => [Handle<'s>] {
        Ok(debugging::owned_monitors(t, thread.0)?.into_iter().map(|(object, _)| object).collect())
    }

    #[in_vm(LIVE, GetOwnedMonitorStackDepthInfo)]
    fn GetOwnedMonitorStackDepthInfo(t, call, thread: Alive) => [MonitorDepth] {
        let describe = |(object, depth): (Handle, Option<usize>)| MonitorDepth {
            monitor: call.give(object),
            depth: depth.map_or(-1, |depth| depth as i32),
        };
        Ok(debugging::owned_monitors(t, thread.0)?.into_iter().map(describe).collect())
    }

    #[in_vm(LIVE, GetCurrentContendedMonitor)]
    fn GetCurrentContendedMonitor(t, _, thread: Alive) -> Option<Handle<'s>> {
        let contended = CallStack::inspect(t, thread.0, |t, stack| {
            let is_entering = java_thread::status_of(t, thread.0) == Status::Blocked as i32;
            t.handle_or_null(stack.blocking_object(t, thread.0).filter(|_| is_entering))
        });
        contended.ok_or(Error::ThreadNotAlive)
    }

    #[in_vm(LIVE, GetMonitorInfo)]
    fn GetObjectMonitorUsage(t, call, object: Handle) -> MonitorUsage {
        let usage = thread::at_safepoint(t, |stopped| sync::usage(stopped, stopped.caller.raw(object)));
        Ok(MonitorUsage {
            owner: call.give(usage.owner.map(|(owner, _)| owner)),
            entries: usage.owner.map_or(0, |(_, entries)| entries as i32),
            entering_count: usage.entering.len() as i32,
            entering: usage.entering.into_c(call)?,
            waiting_count: usage.waiting.len() as i32,
            waiting: usage.waiting.into_c(call)?,
        })
    }

    #[anywhere(ANY)]
    fn CreateRawMonitor(_, _, _name: &CStr) -> usize {
        Ok(raw_monitor::create())
    }

    #[anywhere(ANY)]
    fn DestroyRawMonitor(_, _, id: usize) {
        raw_monitor::destroy(id)
    }

    #[anywhere(ANY)]
    fn RawMonitorEnter(_, _, id: usize) {
        raw_monitor::find(id).map(|monitor| monitor.enter())
    }

    #[anywhere(ANY)]
    fn RawMonitorExit(_, _, id: usize) {
        raw_monitor::find(id)?.exit()
    }

    #[anywhere(ANY)]
    fn RawMonitorWait(_, _, id: usize, milliseconds: i64) {
        raw_monitor::find(id)?.wait((milliseconds > 0).then(|| Duration::from_millis(milliseconds as u64)))
    }

    #[anywhere(ANY)]
    fn RawMonitorNotify(_, _, id: usize) {
        raw_monitor::find(id)?.notify(1)
    }

    #[anywhere(ANY)]
    fn RawMonitorNotifyAll(_, _, id: usize) {
        raw_monitor::find(id)?.notify(usize::MAX)
    }
}
