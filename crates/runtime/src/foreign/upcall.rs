//! Calls from C to a method handle, on any thread.

use crate::frames::arguments::Placed;
use crate::thread::{IntoBits, Stopped};
use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use codegen::abi::foreign::{Place, UpcallFrame};
use codegen::target::foreign::{upcall_entry, upcall_stub};
use hashbrown::HashMap;
use layout::{Bits, LowId};
use model::{Method, field_offset};

use crate::code::CodeSpaceFull;
use crate::foreign::{FOREIGN, is_float, places, signature, throw_full};
use crate::invoke::member_name;
use crate::{Handle, JResult, Root, Thread, code, exit, invoke, lifecycle, thread, throwables, vm};

/// Four vector registers, the most that any CPU returns a structure in.
type ReturnBuffer = [u64; 8];

struct Target {
    handle: Root,
    /// The `MemberName` of the method that runs the handle, which keeps `method`.
    member: Root,
    method: LowId,
    /// Whether each is floating-point to Java, and where C has it.
    parameters: Vec<(bool, Place)>,
    results: [Option<Place>; 4],
}

/// What one entry in the code space leads to. Both are used again once the arena has closed.
/// A target is freed only at a safepoint, so a thread inside the VM needs no lock to read it.
type Slot = AtomicPtr<Target>;

#[derive(Default)]
pub(super) struct Entries {
    in_use: HashMap<usize, &'static Slot>,
    free: Vec<(usize, &'static Slot)>,
    #[expect(clippy::vec_box, reason = "another thread may still be reading one")]
    closed: Vec<Box<Target>>,
}

impl Entries {
    pub fn free_closed_targets(&mut self, _: &Stopped) {
        self.closed.drain(..).flat_map(|target| [target.handle, target.member]).for_each(Root::release);
    }
}

/// The address of a C function that calls `handle`, whose parameters and result are primitive.
pub fn new_upcall(t: &mut Thread, handle: Handle, [arguments, results]: [Handle; 2]) -> JResult<usize> {
    let method_type = t.get_ref(handle, field_offset!("java/lang/invoke/MethodHandle", "type")).expect("a type");
    let floats = signature(t, method_type).0.into_iter().map(is_float);
    let parameters = floats.zip(places(t, arguments)?.into_iter().flatten()).collect();
    let mut registers = places(t, results)?.into_iter().flatten();
    let (results, offsets) = (std::array::from_fn(|_| registers.next()), invoke::offsets());
    let member = t.get_ref(handle, offsets.form).and_then(|form| t.get_ref(form, offsets.vmentry));
    let method = member.and_then(member_name::target).expect("a prepared method handle").id();
    let reused = FOREIGN.upcalls.lock().free.pop();
    let (entry, slot) = reused.map_or_else(new_entry, Ok).map_err(|full| throw_full(t, full))?;
    let (handle, member) = (Root::new(t, Some(handle)), Root::new(t, member));
    slot.store(Box::into_raw(Box::new(Target { handle, member, method, parameters, results })), Release);
    FOREIGN.upcalls.lock().in_use.insert(entry, slot);
    Ok(entry)
}

fn new_entry() -> Result<(usize, &'static Slot), CodeSpaceFull> {
    let features = vm().cpu;
    let install = || code::install_stub("upcall stub", &upcall_stub(features, upcall as *const () as usize));
    let stub = FOREIGN.upcall_stub.get_or_try_init(|| NonZeroUsize::new(install()?).ok_or(CodeSpaceFull))?.get();
    let slot: &Slot = Box::leak(Box::default());
    let code = upcall_entry(features, stub, std::ptr::from_ref(slot).expose_provenance());
    Ok((code::install_stub("upcall entry", &code)?, slot))
}

/// Returns false if `entry` is not in use.
pub fn free_upcall(_: &Thread, entry: usize) -> bool {
    let Entries { in_use, free, closed } = &mut *FOREIGN.upcalls.lock();
    let Some(slot) = in_use.remove(&entry) else { return false };
    // SAFETY: a slot that is in use owns a box.
    closed.push(unsafe { Box::from_raw(slot.swap(std::ptr::null_mut(), Release)) });
    free.push((entry, slot));
    true
}

/// C cannot take an exception, so an upcall that fails ends the process.
fn fail(reason: &str) -> ! {
    eprintln!("Error: {reason}");
    exit::with_code(1)
}

/// A thread that C made, which stays attached from its first upcall until it ends.
struct Attachment;

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some(mut t) = thread::current() {
            // SAFETY: the thread is ending, so it has no Java frames and nothing else uses its state.
            unsafe {
                t.as_mut().enter_vm();
                lifecycle::detach(t.as_ptr());
            }
        }
    }
}

#[cold]
fn attach<'s>() -> NonNull<Thread<'s>> {
    thread_local!(static ATTACHMENT: OnceCell<Attachment> = const { OnceCell::new() });
    let t = thread::attach();
    let has_failed = t.scope(|t| {
        let group = lifecycle::main_thread_group(t);
        lifecycle::create_java_thread(t, group, None, true).is_err()
    });
    if has_failed {
        fail("could not attach a thread for an upcall");
    }
    // A thread that makes its first upcall while its thread-local values are being destroyed stays attached.
    _ = ATTACHMENT.try_with(|attachment| _ = attachment.get_or_init(|| Attachment));
    // SAFETY: the thread goes back to C.
    unsafe { t.leave_vm() };
    t.into()
}

extern "C" fn upcall(frame: &mut UpcallFrame, slot: &Slot) {
    // SAFETY: the thread is running C code, to which any Rust frames below have lent it.
    let t = unsafe { thread::current().unwrap_or_else(attach).as_mut() };
    if t.is_in_vm() {
        fail("a foreign function that was linked as critical made an upcall");
    }
    t.enter_vm();
    t.scope(|t| {
        if let Err(thrown) = call_target(t, frame, slot) {
            let exception = t.catch(thrown);
            throwables::print_stack_trace(t, exception);
            fail("an exception escaped from an upcall");
        }
    });
    // SAFETY: the thread goes back to C.
    unsafe { t.leave_vm() };
}

fn call_target(t: &mut Thread, frame: &mut UpcallFrame, slot: &Slot) -> JResult<()> {
    let mut buffer = ReturnBuffer::default();
    // SAFETY: the target is not used past the next safepoint.
    let target = unsafe { slot.load(Acquire).as_ref() };
    let Some(target) = target else { fail("an upcall stub was called after its arena had closed") };
    let (handle, results) = (target.handle.get(t).expect("a method handle"), target.results);
    // SAFETY: the target keeps the method until then, and the method's frame from then on.
    let method = unsafe { Method::at(target.method) };
    let buffer_address = buffer.as_mut_ptr().expose_provenance() as u64;
    let bits_at = |place| Bits(if place == Place::ReturnBuffer { buffer_address } else { read(frame, place) });
    let mut placed = Placed::default();
    placed.push(false, handle.into_bits());
    target.parameters.iter().for_each(|&(is_float, place)| placed.push(is_float, bits_at(place)));
    let Bits(result) = t.call_placed(method, &placed)?;
    if let [Some(only), None, ..] = results {
        write(frame, only, result);
        return Ok(());
    }
    let mut offset = 0;
    for place in results.into_iter().flatten() {
        write(frame, place, buffer[offset / size_of::<u64>()]);
        offset += place.buffer_bytes() as usize;
    }
    Ok(())
}

fn read(frame: &UpcallFrame, place: Place) -> u64 {
    match place {
        Place::Int(number) => frame.ints[usize::from(number)],
        Place::Float(number) => frame.floats[usize::from(number)],
        // SAFETY: the caller has an argument there, and its stack goes on beyond a narrow one.
        Place::Stack { offset, .. } => unsafe { frame.stack.add(offset as usize).cast::<u64>().read_unaligned() },
        other => unreachable!("an upcall has no {other:?}"),
    }
}

fn write(frame: &mut UpcallFrame, register: Place, bits: u64) {
    match register {
        Place::Int(number) => frame.ints[usize::from(number)] = bits,
        Place::Float(number) => frame.floats[usize::from(number)] = bits,
        other => unreachable!("{other:?} is no register"),
    }
}
