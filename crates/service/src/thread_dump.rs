//! The thread dump that SIGQUIT prints, in the form that readers of HotSpot's dumps know.

use std::fmt::{self, Write};

use model::{Loader, field_offset};
use runtime::events::{self, Event, EventKind, Listener};
use runtime::java_thread::Status;
use runtime::snapshot::Snapshot;
use runtime::{Handle, Thread, gc, java_thread, snapshot, vm};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
const STATES: [(Status, &str); 7] = [
    (Status::Runnable, "RUNNABLE"),
    (Status::Sleeping, "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "WAITING (on object monitor)"),
    (Status::TimedWaiting, "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "WAITING (parking)"),
    (Status::TimedParked, "TIMED_WAITING (parking)"),
    (Status::Blocked, "BLOCKED (on object monitor)"),
];

struct OnRequest;

pub(crate) fn start() {
    events::listen(&[EventKind::DumpRequested], &OnRequest);
}

impl Listener for OnRequest {
    fn on_event(&self, _: &Event, t: Option<&mut Thread>) {
        if !crate::attach::answer_signal() {
            print!("{}", t.map(thread_dump).unwrap_or_default());
        }
    }
}

fn thread_dump(t: &mut Thread) -> String {
    let locks = vm().options.is_on("PrintConcurrentLocks").then(|| synchronizers(t));
    let snapshots = snapshot::take(t, |_| true);
    let mut text = String::new();
    write_dump(&mut text, t, &snapshots, locks.as_deref()).expect("writing to a string");
    text
}

fn synchronizers<'s>(t: &mut Thread<'s>) -> Vec<Handle<'s>> {
    let class = Loader::boot().find_loaded(classfile::Name::new(SYNCHRONIZER));
    class.map(|class| gc::instances_of(t, class)).unwrap_or_default()
}

fn write_synchronizers(out: &mut String, t: &Thread, thread: Handle, locks: &[Handle]) -> fmt::Result {
    let owner = |lock| t.get_ref(lock, field_offset!(SYNCHRONIZER, "exclusiveOwnerThread"));
    let owned = locks.iter().copied().filter(|&lock| owner(lock).is_some_and(|owner| owner.is_same(thread)));
    let titles: Vec<String> = owned.map(|lock| lock_title(t, lock)).collect();
    writeln!(
        out,
        "\n   Locked ownable synchronizers:\n\t- {}",
        if titles.is_empty() { "None".to_owned() } else { titles.join("\n\t- ") }
    )
}

fn lock_title(t: &Thread, lock: Handle) -> String {
    let is_mirror = lock.class().is_boot_class("java/lang/Class");
    let subject = if is_mirror { format!(" for {}", lock.mirrored_class()) } else { String::new() };
    format!("<{:#018x}> (a {}{subject})", t.raw(lock).address().get(), lock.class())
}

fn write_frames(t: &Thread, out: &mut String, snapshot: &Snapshot) -> fmt::Result {
    for (depth, frame) in snapshot.frames.iter().enumerate() {
        writeln!(out, "\tat {frame}")?;
        if !vm().options.java_monitors_in_stack_trace {
            continue;
        }
        if let (0, Some(blocker)) = (depth, snapshot.blocker) {
            let activity = match () {
                _ if snapshot.is_blocked() => "waiting to lock",
                _ if snapshot.is_parked() => "parking to wait for",
                _ => "waiting on",
            };
            writeln!(out, "\t- {activity} {}", lock_title(t, blocker))?;
        }
        for (_, lock) in snapshot.monitors.iter().filter(|monitor| monitor.0 == depth) {
            writeln!(out, "\t- locked {}", lock_title(t, *lock))?;
        }
    }
    Ok(())
}

fn write_dump(out: &mut String, t: &Thread, snapshots: &[Snapshot], locks: Option<&[Handle]>) -> fmt::Result {
    writeln!(out, "Full thread dump Sleipnir 64-Bit Server VM:")?;
    for snapshot in snapshots {
        let daemon = if java_thread::is_daemon(t.raw(snapshot.thread)) { " daemon" } else { "" };
        let state = STATES.iter().find(|state| state.0 as i32 == snapshot.status).map_or("NEW", |state| state.1);
        writeln!(
            out,
            "\n\"{}\" #{}{daemon}",
            java_thread::name_of(t.raw(snapshot.thread)),
            java_thread::id_of(t.raw(snapshot.thread))
        )?;
        writeln!(out, "   java.lang.Thread.State: {state}")?;
        write_frames(t, out, snapshot)?;
        if let Some(mounted) = &snapshot.mounted {
            writeln!(out, "   Mounted virtual thread #{}", java_thread::id_of(t.raw(mounted.thread)))?;
            write_frames(t, out, mounted)?;
        }
        locks.map_or(Ok(()), |locks| write_synchronizers(out, t, snapshot.thread, locks))?;
    }
    let stuck = snapshot::deadlocked(snapshots, true);
    if !stuck.is_empty() {
        writeln!(out, "\nFound a Java-level deadlock:")?;
    }
    for (waiter, (lock, owner)) in
        stuck.iter().filter_map(|each| Some((each.thread, each.blocker.zip(each.blocker_owner)?)))
    {
        writeln!(
            out,
            "\"{}\" waits for {}, which is held by \"{}\"",
            java_thread::name_of(t.raw(waiter)),
            lock_title(t, lock),
            java_thread::name_of(t.raw(owner))
        )?;
    }
    writeln!(out)
}
