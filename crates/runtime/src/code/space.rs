//! The code space, and the table that leads from any address in it to its method.

use crate::post;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use codegen::backend::{CODE_ALIGNMENT, CompiledCode};
use codegen::target::Code;
use codegen::{Cpu, Host};
use layout::LowId;
use model::space::Region;
use model::{Arena, Link, MethodBody, NoUnloading};
use os::address_space::{Frontier, Mapping};
use os::instruction_cache;
use parking_lot::Mutex;

use crate::code::{BaselineCode, CodeBlob, CodeSpaceFull, OptimizedCode, Sources, Tier};

pub(crate) const SIZE: usize = Host::CODE_SPACE_BYTES;
/// Optimized code leaves this much to baseline code, without which no method can run.
const BASELINE_RESERVE: usize = 48 << 20;
/// With a map for `perf`, no address is used again until the code reaches this far.
const SINGLE_USE_BYTES: usize = SIZE / 4;
/// Code starts at a multiple of this, and the table has an entry for each.
const SEGMENT: usize = CODE_ALIGNMENT;

struct Space {
    start: usize,
    /// The code, and the memory of `owners`.
    memory: Mutex<(Region, Frontier)>,
    /// The ids of `CodeBlob`s; zero for stubs.
    owners: &'static [AtomicU32],
}

static SPACE: OnceLock<Space> = OnceLock::new();

/// Returns the address that the first code gets.
pub(crate) fn reserve() -> Result<u32, String> {
    const TABLE_SIZE: usize = SIZE / SEGMENT * size_of::<AtomicU32>();
    instruction_cache::prepare_to_publish_code()?;
    let no_addresses = "could not reserve addresses for code";
    let range = Mapping::low(SIZE).ok_or(no_addresses)?.leak();
    let table = Mapping::anywhere(TABLE_SIZE).ok_or(no_addresses)?.leak();
    let (start, mut frontier) = (range.start, Frontier::executable(range.clone()));
    if !frontier.commit_to(start + 1) {
        return Err(format!("could not make memory executable: {}", std::io::Error::last_os_error()));
    }
    // SAFETY: the memory is zeroed, aligned, unused by anything else, and never freed. `place` commits what is written.
    let owners = unsafe { std::slice::from_raw_parts(table.start as *const AtomicU32, SIZE / SEGMENT) };
    let memory = Mutex::new((Region::new(range, frontier), Frontier::new(table)));
    SPACE.get_or_init(|| Space { start, memory, owners });
    Ok(start as u32)
}

#[inline]
fn space() -> &'static Space {
    SPACE.get().expect("the code space is reserved")
}

pub fn reserved() -> Range<usize> {
    space().start..space().start + SIZE
}

/// From the start of the space to the end of the last code in it.
pub fn extent_bytes() -> usize {
    space().memory.lock().0.extent().len()
}

pub fn used_bytes() -> usize {
    space().memory.lock().0.used()
}

pub(crate) fn release_free_pages() {
    space().memory.lock().0.release_free_pages();
}

impl Space {
    fn take(&self, bytes: usize, limit: usize) -> Option<usize> {
        let (code, owners) = &mut *self.memory.lock();
        // The range will end no higher than this.
        let segments = (code.extent().len() + bytes).min(SIZE) / SEGMENT;
        let has_owners = owners.commit_to(self.owners[..segments].as_ptr_range().end.addr());
        Some(has_owners.then(|| code.take(bytes, SIZE - limit))??.start)
    }

    /// # Safety
    /// The code must not run again.
    unsafe fn free(&self, start: usize, size: usize) {
        crate::thread::site_cache::forget_all_sites();
        let code = &mut self.memory.lock().0;
        // A map for `perf` has no times in it, so it is right only while each address has had one name.
        if !crate::vm().options.perf_map || code.extent().len() > SINGLE_USE_BYTES {
            // SAFETY: the caller's promise.
            unsafe { code.give_back(start..start + room_for(size)) }
        }
    }
}

/// One byte more, so that the return address of a last call still belongs to this code.
fn room_for(size: usize) -> usize {
    (size + 1).next_multiple_of(SEGMENT)
}

fn place(code: &Code, limit: usize) -> Result<usize, CodeSpaceFull> {
    let space = space();
    let bytes = room_for(code.len());
    let start = space.take(bytes, limit).ok_or(CodeSpaceFull)?;
    // SAFETY: these bytes of the space were just claimed, and nothing runs them yet.
    code.copy_to(unsafe { std::slice::from_raw_parts_mut(start as *mut u8, bytes) }, start);
    // SAFETY: the range is mapped.
    unsafe { instruction_cache::publish_code(start..start + code.len()) };
    Ok(start)
}

/// The instructions of a stub, a line each. `None` if the range is not in use.
pub fn list_stub(stub: Range<usize>) -> Option<String> {
    let is_in_use = stub.start >= reserved().start && stub.end <= reserved().start + extent_bytes();
    // SAFETY: the space is readable up to its extent.
    let bytes = is_in_use.then(|| unsafe { std::slice::from_raw_parts(stub.start as *const u8, stub.len()) })?;
    let mut address = stub.start;
    let line = |(length, text): (u32, String)| {
        address += length as usize;
        format!("{:#x}  {text}\n", address - length as usize)
    };
    Some(codegen::target::disassemble(bytes, stub.start).into_iter().map(line).collect())
}

/// Places code that has no Java frame, and returns its address.
pub fn install_stub(name: &str, code: &Code) -> Result<usize, CodeSpaceFull> {
    place(code, SIZE).inspect(|&start| post!(StubPlaced { name, code: start..start + code.len() }))
}

/// As [`install_stub`], for code that is freed with `arena`.
pub(crate) fn install_stub_in(arena: &Arena, name: &str, code: &Code) -> Result<usize, CodeSpaceFull> {
    struct Stub(usize, usize);

    impl Drop for Stub {
        fn drop(&mut self) {
            // SAFETY: an arena is freed once nothing uses what is in it.
            unsafe { space().free(self.0, self.1) }
        }
    }

    Ok(arena.keep(Box::new(Stub(install_stub(name, code)?, code.len()))).0)
}

/// Places baseline code, which is freed with its body.
pub(crate) fn install<'a>(
    body: &'a MethodBody,
    code: &Code,
    baseline: BaselineCode,
    limit: usize,
) -> Result<&'a CodeBlob, CodeSpaceFull> {
    let (class, arena) = (body.class(), body.version().arena());
    // SAFETY: the blob goes into the body's arena.
    let (body, needs) = unsafe { (Link::new(body), class.is_unloadable().then(|| Link::new(class))) };
    let (size, tier) = (code.len() as u32, Tier::Baseline(baseline));
    install_in(arena, code, CodeBlob { body, start: 0, size, tier, needs: needs.into_iter().collect() }, limit)
}

/// Places optimized code, which is freed with `arena`. The caller decides when calls start to reach it.
///
/// # Safety
/// The arena must be freed no later than any of the sources.
pub unsafe fn install_optimized<'a>(
    arena: &'a Arena,
    compiled: CompiledCode,
    id: usize,
    Sources { body, bodies, needs, has_scoped_access, reports_exceptions }: Sources,
) -> Result<&'a CodeBlob, CodeSpaceFull> {
    // SAFETY: the caller's promise.
    let (body, bodies, needs) = unsafe {
        let bodies = bodies.iter().map(|&body| Link::new(body)).collect();
        (Link::new(body), bodies, needs.iter().map(|&class| Link::new(class)).collect())
    };
    let (is_dead, token) = (false.into(), OnceLock::new());
    let tier = Tier::Optimized(OptimizedCode {
        metadata: compiled.metadata,
        id,
        has_scoped_access,
        reports_exceptions,
        bodies,
        is_dead,
        token,
    });
    let blob = CodeBlob { body, start: 0, size: compiled.code.len() as u32, tier, needs };
    install_in(arena, &compiled.code, blob, SIZE - BASELINE_RESERVE)
}

fn install_in<'a>(
    arena: &'a Arena,
    code: &Code,
    mut blob: CodeBlob,
    limit: usize,
) -> Result<&'a CodeBlob, CodeSpaceFull> {
    // The arena comes second, since it would keep what every failed attempt put there.
    blob.start = place(code, limit)?;
    let blob = arena.place(blob, 0).or(Err(CodeSpaceFull))?;
    blob.owners().iter().for_each(|owner| owner.store(LowId::of(blob).0, Release));
    post!(CodePlaced { method: blob.method(), code: blob.addresses() });
    Ok(blob)
}

impl CodeBlob {
    pub fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.size as usize
    }

    fn owners(&self) -> &'static [AtomicU32] {
        &space().owners[(self.start - space().start) / SEGMENT..][..room_for(self.size as usize) / SEGMENT]
    }
}

impl Drop for CodeBlob {
    fn drop(&mut self) {
        if self.start != 0 {
            post!(CodeFreed(self.start));
            self.owners().iter().for_each(|owner| owner.store(0, Relaxed));
            // SAFETY: a blob is dropped with its arena, once its code has no frame and no way to get one.
            unsafe { space().free(self.start, self.size as usize) };
        }
    }
}

/// All compiled methods.
pub fn all(_: NoUnloading<'_>) -> impl Iterator<Item = &CodeBlob> {
    let Range { start: mut next, end } = space().memory.lock().0.extent();
    std::iter::from_fn(move || {
        // SAFETY: code is freed only at a safepoint.
        let blob = (next..end).step_by(SEGMENT).find_map(|pc| unsafe { at(pc) })?;
        next = blob.start + room_for(blob.size as usize);
        Some(blob)
    })
}

pub(crate) fn contains(pc: usize) -> bool {
    pc.wrapping_sub(space().start) < SIZE
}

/// The compiled method that holds `pc`. It can be called in a signal handler.
///
/// # Safety
/// The code must last for `'a`, as it does while it has a frame.
#[inline]
pub unsafe fn at<'a>(pc: usize) -> Option<&'a CodeBlob> {
    let space = space();
    let owner = space.owners.get(pc.wrapping_sub(space.start) / SEGMENT)?.load(Acquire);
    // SAFETY: an entry is zero or the id of a blob, which clears its entries when it is freed.
    (owner != 0).then(|| unsafe { &*LowId(owner).pointer() })
}
