//! Starts and ends `java.lang.Thread`s.

use crate::thread_control;
use model::loaded_class;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicI64, fence};

use model::field_offset;
use parking_lot::{Condvar, Mutex};

use crate::java_thread::{Status, set_status};
use crate::thread::{Unstarted, World};
use crate::{Handle, JResult, Root, Thread, java_thread, known_class, known_method, post, sync, thread, vm};

const MIN_STACK: usize = 64 << 10;
const NO_THREAD: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";

/// The platform threads that have a `java.lang.Thread`.
struct Population {
    non_daemons: Mutex<usize>,
    non_daemon_ended: Condvar,
    totals: Mutex<Totals>,
    /// The system thread group, and the main one.
    groups: OnceLock<[Root; 2]>,
    /// The ids below 3 are reserved, and 3 is the first thread's.
    next_id: AtomicI64,
}

static POPULATION: Population = Population {
    non_daemons: Mutex::new(0),
    non_daemon_ended: Condvar::new(),
    totals: Mutex::new(Totals { started: 0, live: 0, peak: 0, allocated_bytes: 0 }),
    groups: OnceLock::new(),
    next_id: AtomicI64::new(4),
};

fn daemon_offset() -> u32 {
    field_offset!("java/lang/Thread$FieldHolder", "daemon")
}

fn holder<'s>(t: &Thread<'s>, thread: Handle) -> Handle<'s> {
    t.handle(java_thread::holder_of(t.raw(thread)).expect("a platform thread"))
}

fn wakeups_address(thread: &Thread) -> usize {
    std::ptr::from_ref(thread.locking.wakeups.0).expose_provenance()
}

/// The library takes a thread for alive while this field is not zero.
fn set_wakeups(thread: Handle, address: usize) {
    fence(SeqCst);
    thread.set(field_offset!("java/lang/Thread", "eetop"), address);
    fence(SeqCst);
}

fn set_keeps_vm_alive(thread: &mut Thread, keeps: bool) {
    if std::mem::replace(&mut thread.control.keeps_vm_alive, keeps) != keeps {
        let mut count = POPULATION.non_daemons.lock();
        *count = if keeps { *count + 1 } else { *count - 1 };
        POPULATION.non_daemon_ended.notify_all();
    }
}

/// Gives an attached thread its `java.lang.Thread`, in `group`.
pub fn create_java_thread<'s>(
    t: &mut Thread<'s>,
    group: Handle,
    name: Option<Handle>,
    is_daemon: bool,
) -> JResult<Handle<'s>> {
    let class = known_class!(t, "java/lang/Thread")?;
    let thread = t.new_instance(class)?;
    // The constructor knows an attaching thread by its being the current one already.
    t.set_java_thread(Some(thread));
    set_wakeups(thread, wakeups_address(t));
    let constructor = if name.is_some() {
        known_method!(t, "java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")
    } else {
        known_method!(t, "java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V")
    };
    let constructed = constructor.and_then(|method| t.call::<()>(method, &[thread.into(), group.into(), name.into()]));
    constructed.inspect_err(|_| t.set_java_thread(None))?;
    holder(t, thread).set(daemon_offset(), u8::from(is_daemon));
    set_keeps_vm_alive(t, !is_daemon);
    count_start();
    set_status(t, t, Status::Runnable);
    thread_control::brief(t, t);
    post!(t, ThreadStarted);
    Ok(thread)
}

/// No thread that the library numbers gets this far.
const HIDDEN_ID: i64 = 1 << 60;

pub(crate) fn is_hidden(thread: crate::Ref) -> bool {
    crate::java_thread::id_of(thread) == HIDDEN_ID
}

/// Lets one thread of the VM's own run Java code, with no sign to the program: it takes no id, and is in no list or
/// dump. It must give the object up with `set_java_thread` before it detaches.
pub fn create_hidden_java_thread(t: &mut Thread, name: &str) -> JResult<()> {
    const NORMAL_PRIORITY: i32 = 5;
    let (name, lock) = (t.new_string(name)?, t.allocate_instance(loaded_class!("java/lang/Object"))?);
    let holder = t.allocate_instance(loaded_class!("java/lang/Thread$FieldHolder"))?;
    t.set_ref(holder, field_offset!("java/lang/Thread$FieldHolder", "group"), Some(system_thread_group(t)));
    holder.set(field_offset!("java/lang/Thread$FieldHolder", "priority"), NORMAL_PRIORITY);
    holder.set(daemon_offset(), 1u8);
    let thread = t.allocate_instance(loaded_class!("java/lang/Thread"))?;
    t.set_ref(thread, field_offset!("java/lang/Thread", "name"), Some(name));
    t.set_ref(thread, field_offset!("java/lang/Thread", "interruptLock"), Some(lock));
    t.set_ref(thread, field_offset!("java/lang/Thread", "holder"), Some(holder));
    thread.set(field_offset!("java/lang/Thread", "tid"), HIDDEN_ID);
    t.set_java_thread(Some(thread));
    set_wakeups(thread, wakeups_address(t));
    Ok(())
}

/// Of platform threads that have a `java.lang.Thread`.
#[derive(Clone, Copy)]
pub struct Totals {
    pub started: u64,
    pub live: u32,
    pub peak: u32,
    /// By the threads that have ended.
    pub allocated_bytes: usize,
}

/// What a thread of the VM's own or an agent's does in place of `run()`.
pub type Task = Box<dyn FnOnce(&mut Thread) + Send>;

struct Launch {
    thread: Unstarted,
    ticket: thread::StartTicket,
    object: Root,
    task: Option<Task>,
}

/// `Thread.start0()`.
pub fn start(t: &mut Thread, object: Handle) -> JResult<()> {
    launch(t, object, None)
}

/// Starts `object` as a daemon.
pub fn start_task(t: &mut Thread, object: Handle, task: Task) -> JResult<()> {
    holder(t, object).set(daemon_offset(), 1u8);
    launch(t, object, Some(task))
}

fn launch(t: &mut Thread, object: Handle, task: Option<Task>) -> JResult<()> {
    if object.get::<usize>(field_offset!("java/lang/Thread", "eetop")) != 0 {
        return Err(t.throw_plain("java/lang/IllegalThreadStateException"));
    }
    post!(t, ThreadStarting(object));
    let holder = holder(t, object);
    let stack_bytes = match holder.get::<i64>(field_offset!("java/lang/Thread$FieldHolder", "stackSize")) {
        ..=0 => vm().options.stack_size(),
        requested => requested as usize,
    };
    let (mut thread, ticket) = (Unstarted::default(), thread::StartTicket::take());
    set_keeps_vm_alive(&mut thread.0, holder.get::<u8>(daemon_offset()) == 0);
    set_wakeups(object, wakeups_address(&thread.0));
    java_thread::status_word(t.raw(object)).inspect(|word| word.store(Status::Runnable as i32, Release));
    count_start();
    let launch = Launch { thread, ticket, object: Root::new(t, Some(object)), task };
    let extra = thread::STACK_RESERVE
        + if vm().options.adjust_stack_size_for_tls { os::thread::thread_local_bytes() } else { 0 };
    let stack_bytes = stack_bytes.max(MIN_STACK) + extra;
    let Err(mut launch) = t.blocking(|| os::thread::spawn(stack_bytes, run, launch)) else { return Ok(()) };
    drop(launch.ticket);
    count_end(0);
    launch.object.release();
    set_keeps_vm_alive(&mut launch.thread.0, false);
    set_wakeups(object, 0);
    holder.set(field_offset!("java/lang/Thread$FieldHolder", "threadStatus"), 0i32);
    post!(t, ThreadRefused(NO_THREAD));
    Err(t.throw("java/lang/OutOfMemoryError", NO_THREAD))
}

fn run(Launch { thread, ticket, object, task }: Launch) {
    let t = thread::adopt(thread);
    let thread = object.get(t).expect("the thread that was started");
    object.release();
    t.set_java_thread(Some(thread));
    drop(ticket);
    os::thread::set_name(&java_thread::name_of(t.raw(thread)));
    thread_control::brief(t, t);
    t.obey_suspension();
    post!(t, ThreadStarted);
    match task {
        Some(task) => task(t),
        // An exception stays pending, for `end_java_thread` to report.
        None => {
            _ = known_method!(t, "java/lang/Thread", "run", "()V")
                .and_then(|run| t.call_virtual::<()>(run, &[thread.into()]))
        }
    }
    // SAFETY: this is the calling thread, and its Java code has returned.
    unsafe { detach(t) };
}

/// Hands a pending exception to the uncaught exception handler, ends the `java.lang.Thread`, and wakes those who join
/// it. The thread stays attached.
pub fn end_java_thread(t: &mut Thread) {
    t.scope(|t| {
        let Some(thread) = t.carrier_thread() else { return };
        if let Some(exception) = t.take_exception() {
            dispatch_uncaught(t, thread, exception);
        }
        let _ =
            known_method!(t, "java/lang/Thread", "exit", "()V").and_then(|exit| t.call::<()>(exit, &[thread.into()]));
        t.take_exception();
        post!(t, ThreadEnded);
        t.obey_suspension();
        sync::release_all(t);
        // Locking an identity object, and then using the lock, cannot fail.
        let _ = sync::enter(t, thread);
        count_end(t.allocated_bytes());
        set_status(t, t, Status::Terminated);
        set_wakeups(thread, 0);
        thread_control::forget_current(t);
        t.set_java_thread(None);
        thread_control::brief(t, t);
        let _ = sync::notify_all(t, thread).and_then(|()| sync::exit(t, thread));
        set_keeps_vm_alive(t, false);
    });
}

fn dispatch_uncaught(t: &mut Thread, thread: Handle, exception: Handle) {
    let dispatched = known_method!(t, "java/lang/Thread", "dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
        .and_then(|dispatch| t.call::<()>(dispatch, &[thread.into(), exception.into()]));
    if let Err(thrown) = dispatched {
        let class = t.catch(thrown).class();
        let name = java_thread::name_of(t.raw(thread));
        eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
}

/// Waits until no thread but the caller keeps the VM alive.
pub fn wait_for_non_daemon_threads(t: &mut Thread) {
    let own = usize::from(t.control.keeps_vm_alive);
    t.blocking(|| POPULATION.non_daemon_ended.wait_while(&mut POPULATION.non_daemons.lock(), |count| *count > own));
}

/// The live platform threads.
pub fn all_java_threads<'s>(t: &mut Thread<'s>) -> Vec<Handle<'s>> {
    thread::await_starting(t);
    let world = World::lock(t);
    let threads = world.threads().filter_map(|thread| t.load_root(&thread.words.carrier_thread));
    let threads = threads.filter(|&thread| !is_hidden(t.raw(thread)));
    // A thread that is still attaching has no holder yet.
    threads.filter(|&thread| t.get_ref(thread, field_offset!("java/lang/Thread", "holder")).is_some()).collect()
}

/// The library counts thread ids here.
pub fn next_id_address() -> usize {
    POPULATION.next_id.as_ptr().expose_provenance()
}

/// Ends the thread's `java.lang.Thread`, if it has one, and forgets the thread.
///
/// # Safety
/// As for [`thread::detach`].
pub unsafe fn detach(t: *mut Thread) {
    // SAFETY: the caller's promise.
    unsafe {
        end_java_thread(&mut *t);
        thread::detach(t);
    }
}

pub fn system_thread_group<'s>(t: &Thread<'s>) -> Handle<'s> {
    POPULATION.groups.get().and_then(|[system, _]| system.get(t)).expect("start-up makes the groups")
}

pub fn main_thread_group<'s>(t: &Thread<'s>) -> Handle<'s> {
    POPULATION.groups.get().and_then(|[_, main]| main.get(t)).expect("start-up makes the groups")
}

pub(crate) fn create_main_thread(t: &mut Thread) -> JResult<()> {
    let system_group = known_method!(t, "java/lang/ThreadGroup", "<init>", "()V")?;
    let child_group =
        known_method!(t, "java/lang/ThreadGroup", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")?;
    let name = t.new_string("main")?;
    let system = t.construct(system_group, &[])?;
    let main = t.construct(child_group, &[system.into(), name.into()])?;
    POPULATION.groups.get_or_init(|| [system, main].map(|group| Root::new(t, Some(group))));
    create_java_thread(t, main, Some(name), false).map(drop)
}

fn count_start() {
    let mut totals = POPULATION.totals.lock();
    totals.started += 1;
    totals.live += 1;
    totals.peak = totals.peak.max(totals.live);
}

fn count_end(allocated_bytes: usize) {
    let mut totals = POPULATION.totals.lock();
    totals.live -= 1;
    totals.allocated_bytes += allocated_bytes;
}

pub fn totals() -> Totals {
    *POPULATION.totals.lock()
}

pub fn reset_peak() {
    let mut totals = POPULATION.totals.lock();
    totals.peak = totals.live;
}
