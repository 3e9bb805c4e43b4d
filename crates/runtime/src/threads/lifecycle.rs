//! Starts and ends `java.lang.Thread`s.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, fence};

use parking_lot::{Condvar, Mutex};

use super::status::set_status_of;
use super::{Status, World, accounts, set_status, stack};
use crate::gc::Root;
use crate::{Handle, JResult, Thread, field_offset, known_class, known_method, process, sync, vm};

const MIN_STACK: usize = 64 << 10;
const MAX_STACK: usize = 1 << 30;
const NO_THREAD: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";

static NON_DAEMON_COUNT: Mutex<usize> = Mutex::new(0);
static NON_DAEMON_ENDED: Condvar = Condvar::new();

/// The library counts thread ids here. The ids below 3 are reserved, and 3 is the first thread's.
pub fn next_id_address() -> usize {
    static NEXT_ID: AtomicI64 = AtomicI64::new(4);
    NEXT_ID.as_ptr().expose_provenance()
}

fn holder(t: &Thread, thread: Handle) -> Handle {
    t.get_ref(thread, field_offset!("java/lang/Thread", "holder")).expect("a platform thread")
}

fn daemon_offset() -> u32 {
    field_offset!("java/lang/Thread$FieldHolder", "daemon")
}

pub fn is_daemon(t: &Thread, thread: Handle) -> bool {
    holder(t, thread).get::<u8>(daemon_offset()) != 0
}

/// The library takes a thread for alive while this field is not zero.
fn set_signals(thread: Handle, address: usize) {
    fence(SeqCst);
    thread.set(field_offset!("java/lang/Thread", "eetop"), address);
    fence(SeqCst);
}

fn set_keeps_vm_alive(thread: &mut Thread, keeps: bool) {
    if std::mem::replace(&mut thread.control.keeps_vm_alive, keeps) != keeps {
        let mut count = NON_DAEMON_COUNT.lock();
        *count = if keeps { *count + 1 } else { *count - 1 };
        NON_DAEMON_ENDED.notify_all();
    }
}

/// Gives an attached thread its `java.lang.Thread`, in `group`.
pub fn create_java_thread(t: &mut Thread, group: Handle, name: Option<Handle>, is_daemon: bool) -> JResult<Handle> {
    let class = known_class!(t, "java/lang/Thread")?;
    let thread = t.new_instance(class)?;
    // The constructor knows an attaching thread by its being the current one already.
    t.set_java_thread(Some(thread));
    set_signals(thread, t.sync.signals_address());
    let constructor = if name.is_some() {
        known_method!(t, "java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")
    } else {
        known_method!(t, "java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V")
    };
    let constructed = constructor.and_then(|method| t.call::<()>(method, &[thread.into(), group.into(), name.into()]));
    constructed.inspect_err(|_| t.set_java_thread(None))?;
    holder(t, thread).set(daemon_offset(), u8::from(is_daemon));
    set_keeps_vm_alive(t, !is_daemon);
    accounts::count_start();
    set_status(t, Status::Runnable);
    Ok(thread)
}

struct Launch {
    thread: Box<Thread>,
    object: Root,
}

/// `Thread.start0()`.
pub fn start(t: &mut Thread, object: Handle) -> JResult<()> {
    if object.get::<usize>(field_offset!("java/lang/Thread", "eetop")) != 0 {
        return Err(t.throw_plain("java/lang/IllegalThreadStateException"));
    }
    let holder = holder(t, object);
    let stack_bytes = match holder.get::<i64>(field_offset!("java/lang/Thread$FieldHolder", "stackSize")) {
        ..=0 => vm().options.stack_size(),
        requested => requested as usize,
    };
    let mut thread = Box::<Thread>::default();
    set_keeps_vm_alive(&mut thread, holder.get::<u8>(daemon_offset()) == 0);
    set_signals(object, thread.sync.signals_address());
    set_status_of(object.address(), Status::Runnable);
    accounts::count_start();
    let launch = Box::into_raw(Box::new(Launch { thread, object: Root::new(t, Some(object)) }));
    let extra = stack::RESERVE + if vm().options.adjust_stack_size_for_tls { process::thread_local_bytes() } else { 0 };
    if t.blocking(|| spawn(stack_bytes.clamp(MIN_STACK, MAX_STACK) + extra, launch)) {
        return Ok(());
    }
    accounts::count_end(0);
    // SAFETY: no thread started, so the box is still this one's.
    let mut launch = unsafe { Box::from_raw(launch) };
    launch.object.release();
    set_keeps_vm_alive(&mut launch.thread, false);
    set_signals(object, 0);
    holder.set(field_offset!("java/lang/Thread$FieldHolder", "threadStatus"), 0i32);
    Err(t.throw("java/lang/OutOfMemoryError", NO_THREAD))
}

fn spawn(stack_bytes: usize, launch: *mut Launch) -> bool {
    let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialized before they are used, and `run` takes a `Launch`.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes.next_multiple_of(64 << 10));
        let error = libc::pthread_create(id.as_mut_ptr(), attributes.as_ptr(), run, launch.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        error == 0
    }
}

extern "C" fn run(launch: *mut c_void) -> *mut c_void {
    // SAFETY: `start` passes a box that it no longer uses.
    let Launch { thread, object } = *unsafe { Box::from_raw(launch.cast::<Launch>()) };
    let t = super::adopt(thread);
    let thread = object.get(t).expect("the thread that was started");
    object.release();
    t.set_java_thread(Some(thread));
    if let Some(name) = t.get_ref(thread, field_offset!("java/lang/Thread", "name")) {
        set_native_name(&t.read_string(name));
    }
    // An exception stays pending, for `end_java_thread` to report.
    let _ =
        known_method!(t, "java/lang/Thread", "run", "()V").and_then(|run| t.call_virtual::<()>(run, &[thread.into()]));
    // SAFETY: this is the calling thread, and its Java code has returned.
    unsafe { super::detach(t) };
    std::ptr::null_mut()
}

/// Names the calling thread for debuggers and `top`.
pub fn set_native_name(name: &str) {
    let mut buffer = [0u8; 16];
    let name = &name[..name.floor_char_boundary(buffer.len() - 1)];
    buffer[..name.len()].copy_from_slice(name.as_bytes());
    // SAFETY: the buffer ends with a zero.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), buffer.as_ptr().cast()) };
}

/// Hands a pending exception to the uncaught exception handler, ends the `java.lang.Thread`, and wakes those who join it.
/// The thread stays attached.
pub fn end_java_thread(t: &mut Thread) {
    t.scope(|t| {
        let Some(thread) = t.carrier_thread() else { return };
        if let Some(exception) = t.take_exception() {
            dispatch_uncaught(t, thread, exception);
        }
        let _ =
            known_method!(t, "java/lang/Thread", "exit", "()V").and_then(|exit| t.call::<()>(exit, &[thread.into()]));
        t.take_exception();
        sync::release_all(t);
        // Locking an identity object, and then using the lock, cannot fail.
        let _ = sync::enter(t, thread);
        accounts::count_end(t.allocated_bytes());
        set_status(t, Status::Terminated);
        set_signals(thread, 0);
        t.set_java_thread(None);
        let _ = sync::notify_all(t, thread).and_then(|()| sync::exit(t, thread));
        set_keeps_vm_alive(t, false);
    });
}

fn dispatch_uncaught(t: &mut Thread, thread: Handle, exception: Handle) {
    let dispatched = known_method!(t, "java/lang/Thread", "dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
        .and_then(|dispatch| t.call::<()>(dispatch, &[thread.into(), exception.into()]));
    if let Err(thrown) = dispatched {
        let class = t.catch(thrown).class();
        let name = t.get_ref(thread, field_offset!("java/lang/Thread", "name")).map(|name| t.read_string(name));
        let name = name.unwrap_or_default();
        eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
}

/// Waits until no thread but the caller keeps the VM alive.
pub fn wait_for_non_daemon_threads(t: &mut Thread) {
    let own = usize::from(t.control.keeps_vm_alive);
    t.blocking(|| NON_DAEMON_ENDED.wait_while(&mut NON_DAEMON_COUNT.lock(), |count| *count > own));
}

/// The live platform threads.
pub fn all_java_threads(t: &mut Thread) -> Vec<Handle> {
    let world = World::lock(t);
    let threads = world.threads().filter_map(|thread| t.handle(thread.words.carrier_thread.load(Relaxed)));
    // A thread that is still attaching has no holder yet.
    threads.filter(|&thread| t.get_ref(thread, field_offset!("java/lang/Thread", "holder")).is_some()).collect()
}

/// Among the threads of a safepoint, the one that is or carries `object`.
pub fn find_by_object<'a>(threads: &[&'a Thread], object: Handle) -> Option<&'a Thread> {
    let is_object = |word: &std::sync::atomic::AtomicUsize| word.load(Relaxed) == object.address();
    threads
        .iter()
        .copied()
        .find(|thread| is_object(&thread.words.carrier_thread) || is_object(&thread.words.current_thread))
}
