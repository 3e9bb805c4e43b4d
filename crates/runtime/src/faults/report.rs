//! What a crash report says. The safest facts come first, since finding the others may fault again.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

use codegen::target::context;

use crate::faults::Fault;
use crate::frames::walk::Callee;
use crate::frames::{Frame, JavaFrame, java_frames};
use crate::{code, thread, vm};

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
];
const REPORTED_FRAMES: usize = 40;

pub(super) fn write(out: &mut impl Write, fault: &Fault) -> fmt::Result {
    let name = SIGNALS.iter().find(|known| known.0 == fault.signal).map_or("a signal", |known| known.1);
    let pc = fault.pc();
    write!(out, "#\n# Sleipnir crashed: {name} at pc {pc:#x}")?;
    fault.address.map_or(Ok(()), |address| write!(out, ", address {address:#x}"))?;
    writeln!(
        out,
        "\n# Version {} under JDK {}, process {}",
        env!("CARGO_PKG_VERSION"),
        vm().jdk.version,
        std::process::id()
    )?;
    for (names, values) in context::NAMES.chunks(6).zip(fault.registers.chunks(6)) {
        write!(out, "#  ")?;
        names.iter().zip(values).try_for_each(|(name, bits)| write!(out, " {name}={bits:#x}"))?;
        writeln!(out)?;
    }
    write_place(out, fault)?;
    // SAFETY: the pointer is to this thread's own state, which the interrupted code will never use again.
    let thread = thread::current().map(|thread| unsafe { thread.as_ref() });
    let fp = fault.registers[context::FRAME_POINTER] as usize;
    let stack = match thread {
        Some(t) if t.words.anchor.load(Relaxed) != 0 => write_stack(out, java_frames(t)),
        _ if code::contains(pc) => {
            // SAFETY: generated code keeps a frame pointer. If it is damaged, the fault is caught.

            write_stack(out, unsafe { Callee::new(fp) }.all_callers().flat_map(Frame::activations))
        }
        _ => Ok(()),
    };
    stack.and_then(|()| if vm().options.extensive_error_reports { write_mappings(out) } else { Ok(()) })
}

/// It allocates nothing.
fn write_mappings(out: &mut impl Write) -> fmt::Result {
    writeln!(out, "# Mappings:")?;
    let (mut file, mut buffer) = (std::fs::File::open("/proc/self/maps").or(Err(fmt::Error))?, [0; 1024]);
    while let Ok(length @ 1..) = std::io::Read::read(&mut file, &mut buffer) {
        buffer[..length].utf8_chunks().try_for_each(|chunk| out.write_str(chunk.valid()))?;
    }
    Ok(())
}

fn write_place(out: &mut impl Write, fault: &Fault) -> fmt::Result {
    let pc = fault.pc();
    if let Some(blob) = fault.code() {
        let method = blob.method();
        writeln!(out, "# In {} code of {method}, at offset {:#x}", blob.tier_name(), pc - blob.start)?;
        if blob.as_baseline().is_none() {
            writeln!(out, "# To run it unoptimized: -XX:CompileCommand=exclude,{}::{}", method.class(), method.name())?;
        }
        return Ok(());
    }
    // SAFETY: `dladdr` fills in the record, with a C string for the name, if it returns other than zero.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(pc as *const c_void, &mut info) == 0 {
            return Ok(());
        }
        let library = CStr::from_ptr(info.dli_fname).to_string_lossy();
        writeln!(out, "# In {library}, at offset {:#x}", pc - info.dli_fbase.addr())
    }
}

fn write_stack<'s>(out: &mut impl Write, frames: impl Iterator<Item = JavaFrame<'s>>) -> fmt::Result {
    writeln!(out, "# Java stack:")?;
    for JavaFrame { body, bci } in frames.take(REPORTED_FRAMES) {
        write!(out, "#   {}.{} (bci {bci}", body.class(), body.method().name())?;
        body.code().and_then(|code| code.line_at(bci)).map_or(Ok(()), |line| write!(out, ", line {line}"))?;
        writeln!(out, ")")?;
    }
    Ok(())
}
