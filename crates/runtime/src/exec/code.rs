//! The code space, and the table that leads from any address in it to its method.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use codegen::backend::{CODE_ALIGNMENT, CompiledCode, Metadata};
use codegen::target::Code;
use codegen::{Cpu, Host};
use heap::address_space::{Frontier, Mapping};
use parking_lot::Mutex;

use super::BaselineCode;
use crate::metadata::{self, Arena};
use crate::{Class, Method, ordering, vm};

pub(crate) const SIZE: usize = Host::CODE_SPACE_BYTES;
/// Optimized code leaves this much to baseline code, without which no method can run.
const BASELINE_RESERVE: usize = 48 << 20;
/// Code starts at a multiple of this, and the table has an entry for each.
const SEGMENT: usize = CODE_ALIGNMENT;

struct Space {
    start: usize,
    /// The code, and the memory of `owners`.
    memory: Mutex<(metadata::Space, Frontier)>,
    /// The addresses of `CodeBlob`s; zero for stubs.
    owners: &'static [AtomicU32],
    perf_map: Option<File>,
}

static SPACE: OnceLock<Space> = OnceLock::new();

/// One compilation of a method. Baseline code is freed with its class, and optimized code once it is retired and has no frame.
pub struct CodeBlob {
    pub method: &'static Method,
    /// The entry, which is the first byte.
    pub start: usize,
    pub size: u32,
    pub tier: Tier,
    /// The unloadable classes that the code relies on. A frame keeps them alive.
    pub needs: Box<[&'static Class]>,
}

pub enum Tier {
    Baseline(BaselineCode),
    /// `id` is whatever the installer chose.
    Optimized {
        metadata: Metadata,
        id: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct CodeSpaceFull;

impl fmt::Display for CodeSpaceFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no room is left in the {} MB for compiled code", SIZE >> 20)
    }
}

impl CodeBlob {
    pub fn tier_name(&self) -> &'static str {
        match &self.tier {
            Tier::Baseline(code) if code.is_resumable() => "resumable",
            Tier::Baseline(_) => "baseline",
            Tier::Optimized { .. } => "optimized",
        }
    }
}

/// Returns the address that the first code gets.
pub(super) fn reserve() -> Result<u32, String> {
    const TABLE_SIZE: usize = SIZE / SEGMENT * size_of::<AtomicU32>();
    ordering::prepare_to_publish_code()?;
    let no_addresses = "could not reserve addresses for code";
    let range = Mapping::low(SIZE).ok_or(no_addresses)?.leak();
    let table = Mapping::anywhere(TABLE_SIZE).ok_or(no_addresses)?.leak();
    let (start, mut frontier) = (range.start, Frontier::executable(range.clone()));
    if !frontier.commit_to(start + 1) {
        return Err(format!("could not make memory executable: {}", std::io::Error::last_os_error()));
    }
    // SAFETY: the memory is zeroed, aligned, unused by anything else, and never freed. `place` commits what is written.
    let owners = unsafe { std::slice::from_raw_parts(table.start as *const AtomicU32, SIZE / SEGMENT) };
    let memory = Mutex::new((metadata::Space::new(range, frontier), Frontier::new(table)));
    let create_perf_map = || {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        File::create(&path).map_err(|error| format!("could not create {path}: {error}"))
    };
    let perf_map = vm().options.flags.perf_map.then(create_perf_map).transpose()?;
    SPACE.get_or_init(|| Space { start, memory, owners, perf_map });
    Ok(start as u32)
}

#[inline]
fn space() -> &'static Space {
    SPACE.get().expect("the code space is reserved")
}

pub fn used_code_bytes() -> usize {
    space().memory.lock().0.used()
}

pub(crate) fn release_free_code_pages() {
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
        // SAFETY: the caller's promise.
        unsafe { self.memory.lock().0.give_back(start..start + room_for(size)) }
    }
}

/// One byte more, so that the return address of a last call still belongs to this code.
fn room_for(size: usize) -> usize {
    (size + 1).next_multiple_of(SEGMENT)
}

fn place(code: &Code, limit: usize, name: fmt::Arguments) -> Result<usize, CodeSpaceFull> {
    let space = space();
    let bytes = room_for(code.len());
    let start = space.take(bytes, limit).ok_or(CodeSpaceFull)?;
    // SAFETY: these bytes of the space were just claimed, and nothing runs them yet.
    code.copy_to(unsafe { std::slice::from_raw_parts_mut(start as *mut u8, bytes) }, start);
    // SAFETY: the range is mapped.
    unsafe { ordering::publish_code(start..start + code.len()) };
    if let Some(mut file) = space.perf_map.as_ref() {
        // A profile with a name missing is no reason to stop the program.
        _ = file.write_all(format!("{start:x} {:x} {name}\n", code.len()).as_bytes());
    }
    Ok(start)
}

/// Places code that has no Java frame, and returns its address.
pub fn install_stub(name: &str, code: &Code) -> Result<usize, CodeSpaceFull> {
    place(code, SIZE, format_args!("{name}"))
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

pub(super) fn install(
    method: &'static Method,
    code: &Code,
    tier: Tier,
    limit: usize,
) -> Result<&'static CodeBlob, CodeSpaceFull> {
    let needs = method.class.is_unloadable().then_some(method.class).into_iter().collect();
    install_in(method.class.arena, code, CodeBlob { method, start: 0, size: code.len() as u32, tier, needs }, limit)
}

/// Places optimized code, which is freed with `arena`. The caller decides when calls start to reach it.
pub fn install_optimized(
    arena: &Arena,
    method: &'static Method,
    compiled: CompiledCode,
    id: usize,
    needs: Box<[&'static Class]>,
) -> Result<&'static CodeBlob, CodeSpaceFull> {
    let (size, tier) = (compiled.code.len() as u32, Tier::Optimized { metadata: compiled.metadata, id });
    install_in(arena, &compiled.code, CodeBlob { method, start: 0, size, tier, needs }, SIZE - BASELINE_RESERVE)
}

fn install_in(
    arena: &Arena,
    code: &Code,
    mut blob: CodeBlob,
    limit: usize,
) -> Result<&'static CodeBlob, CodeSpaceFull> {
    // The arena comes second, since it would keep what every failed attempt put there.
    let method = blob.method;
    blob.start = place(code, limit, format_args!("{}.{} [{}]", method.class, method.name, blob.tier_name()))?;
    let blob = arena.place(blob, 0).or(Err(CodeSpaceFull))?;
    blob.owners().iter().for_each(|owner| owner.store(metadata::low_address(blob), Release));
    Ok(blob)
}

impl CodeBlob {
    fn owners(&self) -> &'static [AtomicU32] {
        &space().owners[(self.start - space().start) / SEGMENT..][..room_for(self.size as usize) / SEGMENT]
    }
}

impl Drop for CodeBlob {
    fn drop(&mut self) {
        if self.start != 0 {
            self.owners().iter().for_each(|owner| owner.store(0, Relaxed));
            // SAFETY: a blob is dropped with its arena, once its code has no frame and no way to get one.
            unsafe { space().free(self.start, self.size as usize) };
        }
    }
}

/// All compiled methods. No safepoint may come while they are in use.
pub(crate) fn all_code() -> impl Iterator<Item = &'static CodeBlob> {
    let Range { start: mut next, end } = space().memory.lock().0.extent();
    std::iter::from_fn(move || {
        let blob = (next..end).step_by(SEGMENT).find_map(code_at)?;
        next = blob.start + room_for(blob.size as usize);
        Some(blob)
    })
}

pub(super) fn contains(pc: usize) -> bool {
    pc.wrapping_sub(space().start) < SIZE
}

/// The compiled method that holds `pc`. Safe to call in a signal handler.
#[inline]
pub fn code_at(pc: usize) -> Option<&'static CodeBlob> {
    let space = space();
    let owner = space.owners.get(pc.wrapping_sub(space.start) / SEGMENT)?.load(Acquire);
    // SAFETY: an entry is zero or the address of a blob, which clears its entries when it is freed.
    unsafe { (owner as usize as *const CodeBlob).as_ref() }
}
