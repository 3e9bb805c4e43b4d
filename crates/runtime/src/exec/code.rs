//! The code space, and the table that leads from any address in it to its method.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use codegen::backend::{CODE_ALIGNMENT, CompiledCode, Metadata};
use codegen::target::Code;

use super::BaselineCode;
use crate::{Method, metadata, vm};

const SIZE: usize = 256 << 20;
/// Optimized code leaves this much to baseline code, without which no method can run.
const BASELINE_RESERVE: usize = 48 << 20;
/// Code starts at a multiple of this, and the table has an entry for each.
const SEGMENT: usize = CODE_ALIGNMENT;

struct Space {
    start: usize,
    used: AtomicUsize,
    /// The addresses of `CodeBlob`s; zero for stubs.
    owners: &'static [AtomicU32],
    perf_map: Option<File>,
}

static SPACE: OnceLock<Space> = OnceLock::new();

/// One compilation of a method. It is never freed.
pub struct CodeBlob {
    pub method: &'static Method,
    /// The entry, which is the first byte.
    pub start: usize,
    pub size: u32,
    pub tier: Tier,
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
    let start = heap::address_space::reserve_low(SIZE + TABLE_SIZE).ok_or("could not reserve addresses for code")?;
    // SAFETY: the range was just reserved for this.
    if unsafe { libc::mprotect(start as *mut _, SIZE, libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC) } != 0 {
        return Err(format!("could not make memory executable: {}", std::io::Error::last_os_error()));
    }
    // SAFETY: the memory is zeroed, aligned, unused by anything else, and never freed.
    let owners = unsafe { std::slice::from_raw_parts((start + SIZE) as *const AtomicU32, SIZE / SEGMENT) };
    let create_perf_map = || {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        File::create(&path).map_err(|error| format!("could not create {path}: {error}"))
    };
    let perf_map = vm().options.flags.perf_map.then(create_perf_map).transpose()?;
    SPACE.get_or_init(|| Space { start, used: AtomicUsize::new(0), owners, perf_map });
    Ok(start as u32)
}

#[inline]
fn space() -> &'static Space {
    SPACE.get().expect("the code space is reserved")
}

pub fn used_code_bytes() -> usize {
    space().used.load(Relaxed)
}

fn place(code: &Code, limit: usize, name: fmt::Arguments) -> Result<usize, CodeSpaceFull> {
    let space = space();
    // One byte more, so that the return address of a last call still belongs to this code.
    let bytes = (code.len() + 1).next_multiple_of(SEGMENT);
    let claim = |used: usize| Some(used + bytes).filter(|&end| end <= limit);
    let start = space.start + space.used.fetch_update(Relaxed, Relaxed, claim).map_err(|_| CodeSpaceFull)?;
    // SAFETY: these bytes of the space were just claimed, and nothing runs them yet.
    code.copy_to(unsafe { std::slice::from_raw_parts_mut(start as *mut u8, bytes) }, start);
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

pub(super) fn install(method: &'static Method, code: &Code, tier: Tier) -> Result<&'static CodeBlob, CodeSpaceFull> {
    let limit = if matches!(tier, Tier::Baseline(_)) { SIZE } else { SIZE - BASELINE_RESERVE };
    let blob =
        metadata::place(CodeBlob { method, start: 0, size: code.len() as u32, tier }, 0).or(Err(CodeSpaceFull))?;
    blob.start = place(code, limit, format_args!("{}.{} [{}]", method.class, method.name, blob.tier_name()))?;
    let first = (blob.start - space().start) / SEGMENT;
    for owner in &space().owners[first..=first + code.len() / SEGMENT] {
        owner.store(metadata::low_address(blob), Release);
    }
    Ok(blob)
}

/// Places optimized code. The caller decides when calls start to reach it.
pub fn install_optimized(
    method: &'static Method,
    compiled: CompiledCode,
    id: usize,
) -> Result<&'static CodeBlob, CodeSpaceFull> {
    install(method, &compiled.code, Tier::Optimized { metadata: compiled.metadata, id })
}

pub(super) fn contains(pc: usize) -> bool {
    pc.wrapping_sub(space().start) < SIZE
}

/// The compiled method that holds `pc`. Safe to call in a signal handler.
#[inline]
pub fn code_at(pc: usize) -> Option<&'static CodeBlob> {
    let space = space();
    let owner = space.owners.get(pc.wrapping_sub(space.start) / SEGMENT)?.load(Acquire);
    // SAFETY: an entry is zero or the address of a blob, and blobs are never freed.
    unsafe { (owner as usize as *const CodeBlob).as_ref() }
}
