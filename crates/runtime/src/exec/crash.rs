//! The signal handler: it completes the implicit null checks of optimized code, and reports any other fault.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use codegen::target::context;

use super::frame::frames_above;
use super::{CodeBlob, Frame, JavaFrame, Tier, code, code_at, java_frames};
use crate::threads;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
];
const REPORTED_FRAMES: usize = 40;

fn set_handler(signal: c_int, handler: usize) {
    // SAFETY: all zeros is a valid action, and the handler is the default or has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

pub(super) fn install_handlers() {
    for (signal, _) in SIGNALS {
        set_handler(signal, on_signal as *const () as usize);
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, state: *mut c_void) {
    // SAFETY: the kernel passes the interrupted thread's context.
    let registers = unsafe { &mut *state.byte_add(context::OFFSET).cast::<[u64; context::NAMES.len()]>() };
    let pc = registers[context::PC] as usize;
    if let Some(CodeBlob { start, tier: Tier::Optimized { metadata, .. }, .. }) = code_at(pc)
        && let Some(continuation) = metadata.null_check((pc - start) as u32)
        && signal == libc::SIGSEGV
    {
        registers[context::PC] = (start + continuation as usize) as _;
        return;
    }
    static REPORTING: AtomicBool = AtomicBool::new(false);
    if !REPORTING.swap(true, Relaxed) {
        // SAFETY: every signal's information has room for an address.
        report(signal, unsafe { info.si_addr() }.addr(), registers);
    }
    set_handler(libc::SIGABRT, libc::SIG_DFL);
    std::process::abort();
}

/// The process is lost already, so this risks allocating inside a signal handler.
fn report(signal: c_int, address: usize, registers: &[u64]) {
    let name = SIGNALS.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1);
    let (pc, fp) = (registers[context::PC] as usize, registers[context::FRAME_POINTER] as usize);
    eprintln!("#\n# Sleipnir crashed: {name} at pc {pc:#x}, address {address:#x}");
    let values: Vec<String> =
        context::NAMES.iter().zip(registers).map(|(name, bits)| format!("{name}={bits:#x}")).collect();
    values.chunks(6).for_each(|line| eprintln!("#   {}", line.join(" ")));
    if let Some(blob) = code_at(pc) {
        let method = blob.method;
        eprintln!("# In {} code of {method}, at offset {:#x}", blob.tier_name(), pc - blob.start);
        if blob.as_baseline().is_none() {
            eprintln!("# To run it unoptimized: -XX:CompileCommand=exclude,{}::{}", method.class, method.name);
        }
    } else if let Some((library, offset)) = library_of(pc) {
        eprintln!("# In {library}, at offset {offset:#x}");
    }
    // SAFETY: the pointer is to this thread's own state, which the interrupted code will never use again.
    let thread = threads::current().map(|thread| unsafe { thread.as_ref() });
    match thread {
        Some(t) if t.words.anchor.load(Relaxed) != 0 => print_stack(java_frames(t)),
        _ if code::contains(pc) => print_stack(frames_above(fp).flat_map(Frame::activations)),
        _ => {}
    }
}

fn library_of(pc: usize) -> Option<(String, usize)> {
    // SAFETY: `dladdr` fills in the record, with a C string for the name, if it returns other than zero.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let name = |info: &libc::Dl_info| std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned();
        (libc::dladdr(pc as *const c_void, &mut info) != 0).then(|| (name(&info), pc - info.dli_fbase.addr()))
    }
}

fn print_stack(frames: impl Iterator<Item = JavaFrame>) {
    eprintln!("# Java stack:");
    for JavaFrame { method, bci } in frames.take(REPORTED_FRAMES) {
        let line = method.code().and_then(|code| code.line_at(bci));
        let line = line.map_or_else(String::new, |line| format!(", line {line}"));
        eprintln!("#   {}.{} (bci {bci}{line})", method.class, method.name);
    }
}
