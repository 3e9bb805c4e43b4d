//! The thread dump of `SIGQUIT` and `jstack`, in the form that readers of HotSpot's dumps know.

use std::fmt::{self, Write};

use model::{Loader, field_offset};
use os::clock;
use runtime::java_thread::{self, FIELD_HOLDER, Status};
use runtime::snapshot::{self, Snapshot};
use runtime::{Handle, Thread, gc, vm};

use crate::identity::property;

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
/// Each with the words that end the thread's first line, and those of its second.
const STATES: [(Status, &str, &str); 7] = [
    (Status::Runnable, "runnable", "RUNNABLE"),
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (Status::TimedWaiting, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "waiting on condition", "WAITING (parking)"),
    (Status::TimedParked, "waiting on condition", "TIMED_WAITING (parking)"),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
];

/// What is said of each thread besides its stack.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    pub synchronizers: bool,
    pub allocation: bool,
}

pub(crate) fn text(t: &mut Thread, detail: Detail) -> String {
    t.scope(|t| {
        let class = Loader::boot().find_loaded(classfile::Name::new(SYNCHRONIZER)).filter(|_| detail.synchronizers);
        let synchronizers = class.map(|class| gc::instances_of(t, class)).unwrap_or_default();
        let threads = snapshot::take(t, |_| true);
        let mut dump = Dump { out: String::new(), t, detail, synchronizers: &synchronizers };
        dump.write(&threads).expect("writing to a string");
        dump.out
    })
}

struct Dump<'a, 's> {
    out: String,
    t: &'a Thread<'s>,
    detail: Detail,
    synchronizers: &'a [Handle<'s>],
}

impl Dump<'_, '_> {
    fn write(&mut self, threads: &[Snapshot]) -> fmt::Result {
        let [name, version, mode] = ["java.vm.name", "java.vm.version", "java.vm.info"].map(property);
        writeln!(self.out, "{}\nFull thread dump {name} ({version} {mode}):\n", clock::local_time(c"%F %T"))?;
        threads.iter().try_for_each(|thread| self.thread(thread))?;
        // Analysers take this line for the end of the threads.
        writeln!(self.out, "JNI global refs: {}\n", runtime::globally_rooted(self.t).len())?;
        let deadlocks = circles(snapshot::deadlocked(threads, true));
        deadlocks.iter().try_for_each(|circle| self.deadlock(circle))?;
        match deadlocks.len() {
            0 => Ok(()),
            1 => writeln!(self.out, "Found 1 deadlock.\n"),
            count => writeln!(self.out, "Found {count} deadlocks.\n"),
        }
    }

    fn thread(&mut self, snapshot: &Snapshot) -> fmt::Result {
        let known = STATES.iter().find(|state| state.0 as i32 == snapshot.status);
        let (activity, state) = known.map_or(("runnable", "RUNNABLE"), |state| (state.1, state.2));
        self.heading(snapshot, activity)?;
        match &snapshot.mounted {
            Some(mounted) => {
                let id = java_thread::id_of(self.t.raw(mounted.thread));
                writeln!(self.out, "   Carrying virtual thread #{id}")?;
                self.frames(snapshot)?;
                writeln!(self.out, "   Mounted virtual thread #{id}")?;
                self.frames(mounted)?;
            }
            None => {
                writeln!(self.out, "   java.lang.Thread.State: {state}")?;
                self.frames(snapshot)?;
            }
        }
        if self.detail.synchronizers {
            self.synchronizers_of(snapshot.thread)?;
        }
        writeln!(self.out)
    }

    fn heading(&mut self, Snapshot { thread, runner, .. }: &Snapshot, activity: &str) -> fmt::Result {
        let (name, object, nid) = (self.name(*thread), self.t.raw(*thread), runner.kernel_id);
        let daemon = if java_thread::is_daemon(object) { " daemon" } else { "" };
        let holder = java_thread::holder_of(object);
        let priority = holder.map_or(0, |holder| holder.get::<i32>(field_offset!(FIELD_HOLDER, "priority")));
        let cpu = clock::thread_time(nid, false).unwrap_or_default().as_secs_f64() * 1e3;
        write!(self.out, "\"{name}\" #{} [{nid}]{daemon} prio={priority} os_prio=0", java_thread::id_of(object))?;
        write!(self.out, " cpu={cpu:.2}ms elapsed={:.2}s", runner.age.as_secs_f64())?;
        if self.detail.allocation {
            write!(self.out, " allocated={}K", runner.allocated_bytes >> 10)?;
        }
        writeln!(self.out, " tid={:#018x} nid={nid} {activity}  [{:#018x}]", runner.address, runner.newest_frame)
    }

    fn frames(&mut self, snapshot: &Snapshot) -> fmt::Result {
        let is_in_wait = snapshot.frames.first().is_some_and(|frame| frame.class().is_boot_class("java/lang/Object"));
        let activity = match (snapshot.is_parked(), snapshot.is_blocked(), is_in_wait) {
            (true, ..) => "parking to wait for ",
            (_, true, true) => "waiting to re-lock in wait()",
            (_, true, false) => "waiting to lock",
            _ => "waiting on",
        };
        let given_up = if is_in_wait { &snapshot.awaited_monitors[..] } else { &[] };
        for (depth, frame) in snapshot.frames.iter().enumerate() {
            writeln!(self.out, "\tat {frame}")?;
            if !vm().options.java_monitors_in_stack_trace {
                continue;
            }
            if let (0, Some(blocker)) = (depth, snapshot.blocker) {
                writeln!(self.out, "\t- {activity} {}", self.lock_title(blocker))?;
            }
            for &(_, lock) in snapshot.monitors.iter().chain(given_up).filter(|monitor| monitor.0 == depth) {
                writeln!(self.out, "\t- locked {}", self.lock_title(lock))?;
            }
        }
        Ok(())
    }

    fn synchronizers_of(&mut self, thread: Handle) -> fmt::Result {
        let owner = |lock| self.t.raw(lock).field(field_offset!(SYNCHRONIZER, "exclusiveOwnerThread")).load();
        let owned = self.synchronizers.iter().copied().filter(|&lock| owner(lock) == Some(self.t.raw(thread)));
        let titles: Vec<String> = owned.map(|lock| self.lock_title(lock)).collect();
        let list = if titles.is_empty() { "None".to_owned() } else { titles.join("\n\t- ") };
        writeln!(self.out, "\n   Locked ownable synchronizers:\n\t- {list}")
    }

    fn deadlock(&mut self, circle: &[&Snapshot]) -> fmt::Result {
        writeln!(self.out, "\nFound one Java-level deadlock:\n{}", "=".repeat(29))?;
        for waiter in circle {
            let Some((lock, owner)) = waiter.blocker.zip(waiter.blocker_owner) else { continue };
            let (address, class) = (self.t.raw(lock).address().get(), lock.class());
            let wish = if waiter.is_parked() {
                format!("waiting for ownable synchronizer {address:#018x}, (a {class})")
            } else {
                format!("waiting to lock monitor {address:#018x} (object {address:#018x}, a {class})")
            };
            let (name, owner) = (self.name(waiter.thread), self.name(owner));
            writeln!(self.out, "\"{name}\":\n  {wish},\n  which is held by \"{owner}\"\n")?;
        }
        writeln!(self.out, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
        for waiter in circle {
            writeln!(self.out, "\"{}\":", self.name(waiter.thread))?;
            self.frames(waiter)?;
        }
        writeln!(self.out)
    }

    fn name(&self, thread: Handle) -> String {
        java_thread::name_of(self.t.raw(thread))
    }

    fn lock_title(&self, lock: Handle) -> String {
        let is_mirror = lock.class().is_boot_class("java/lang/Class");
        let subject = if is_mirror { format!(" for {}", lock.mirrored_class()) } else { String::new() };
        format!("<{:#018x}> (a {}{subject})", self.t.raw(lock).address().get(), lock.class())
    }
}

/// Sorts deadlocked threads into their circles, in each of which one waits for the next.
fn circles<'a, 's>(mut stuck: Vec<&'a Snapshot<'s>>) -> Vec<Vec<&'a Snapshot<'s>>> {
    let mut circles = Vec::new();
    while !stuck.is_empty() {
        let first = stuck.remove(0);
        let take_awaited = |waiter: &&Snapshot| {
            let owner = waiter.blocker_owner?;
            stuck.iter().position(|other| other.thread.is_same(owner)).map(|index| stuck.remove(index))
        };
        circles.push(std::iter::successors(Some(first), take_awaited).collect());
    }
    circles
}
