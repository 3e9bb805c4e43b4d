//! The thread dump that SIGQUIT prints, in the form that readers of HotSpot's dumps know.

use std::fmt::{self, Write};

use super::accounts::id_of;
use super::snapshot::{self, Snapshot};
use super::{Status, is_daemon};
use crate::exec::JavaFrame;
use crate::{Handle, Loader, Thread, field_offset, modules};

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

pub fn thread_dump(t: &mut Thread) -> String {
    let locks = crate::vm().options.is_on("PrintConcurrentLocks").then(|| synchronizers(t));
    let snapshots = snapshot::take(t, |_| true);
    let mut text = String::new();
    write_dump(&mut text, t, &snapshots, locks.as_deref()).expect("writing to a string");
    text
}

fn synchronizers(t: &mut Thread) -> Vec<Handle> {
    let class = Loader::boot().find_loaded(classfile::Name::new(SYNCHRONIZER));
    class.map(|class| crate::gc::instances_of(t, class)).unwrap_or_default()
}

fn write_synchronizers(out: &mut String, t: &Thread, thread: Handle, locks: &[Handle]) -> fmt::Result {
    let owner = |lock| t.get_ref(lock, field_offset!(SYNCHRONIZER, "exclusiveOwnerThread"));
    let owned = locks.iter().copied().filter(|&lock| owner(lock).is_some_and(|owner| owner.is_same(thread)));
    let titles: Vec<String> = owned.map(lock_title).collect();
    writeln!(
        out,
        "\n   Locked ownable synchronizers:\n\t- {}",
        if titles.is_empty() { "None".to_owned() } else { titles.join("\n\t- ") }
    )
}

fn name_of(t: &Thread, thread: Handle) -> String {
    t.get_ref(thread, field_offset!("java/lang/Thread", "name")).map(|name| t.read_string(name)).unwrap_or_default()
}

fn lock_title(lock: Handle) -> String {
    let is_mirror = lock.class().is_boot_class("java/lang/Class");
    let subject = if is_mirror { format!(" for {}", crate::Class::of_mirror(lock)) } else { String::new() };
    format!("<{:#018x}> (a {}{subject})", lock.address(), lock.class())
}

/// As a `StackTraceElement` prints.
pub fn frame_title(frame: &JavaFrame) -> String {
    let class = frame.method.class;
    let module = modules::name_and_version(class).map(|(name, _)| format!("{name}/")).unwrap_or_default();
    let place = match (frame.method.code().map(|code| code.line_at(frame.bci)), class.file.source_file) {
        (None, _) => "Native Method".to_owned(),
        (Some(Some(line)), Some(file)) => format!("{file}:{line}"),
        (_, file) => file.map_or_else(|| "Unknown Source".to_owned(), |file| file.to_string()),
    };
    format!("{class}.{}({module}{place})", frame.method.name)
}

fn write_frames(out: &mut String, snapshot: &Snapshot) -> fmt::Result {
    for (depth, frame) in snapshot.frames.iter().enumerate() {
        writeln!(out, "\tat {}", frame_title(frame))?;
        if !crate::vm().options.java_monitors_in_stack_trace {
            continue;
        }
        if let (0, Some(blocker)) = (depth, snapshot.blocker) {
            let activity = match () {
                _ if snapshot.is_blocked() => "waiting to lock",
                _ if snapshot.is_parked() => "parking to wait for",
                _ => "waiting on",
            };
            writeln!(out, "\t- {activity} {}", lock_title(blocker))?;
        }
        for (_, lock) in snapshot.monitors.iter().filter(|monitor| monitor.0 == depth) {
            writeln!(out, "\t- locked {}", lock_title(*lock))?;
        }
    }
    Ok(())
}

fn write_dump(out: &mut String, t: &Thread, snapshots: &[Snapshot], locks: Option<&[Handle]>) -> fmt::Result {
    writeln!(out, "Full thread dump Sleipnir 64-Bit Server VM:")?;
    for snapshot in snapshots {
        let daemon = if is_daemon(t, snapshot.thread) { " daemon" } else { "" };
        let state = STATES.iter().find(|state| state.0 as i32 == snapshot.status).map_or("NEW", |state| state.1);
        writeln!(out, "\n\"{}\" #{}{daemon}", name_of(t, snapshot.thread), id_of(snapshot.thread))?;
        writeln!(out, "   java.lang.Thread.State: {state}")?;
        write_frames(out, snapshot)?;
        if let Some(mounted) = &snapshot.mounted {
            writeln!(out, "   Mounted virtual thread #{}", id_of(mounted.thread))?;
            write_frames(out, mounted)?;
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
            name_of(t, waiter),
            lock_title(lock),
            name_of(t, owner)
        )?;
    }
    writeln!(out)
}
