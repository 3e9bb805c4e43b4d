//! What the runtime needs to know about optimized code: its sites, and the accesses that stand for null checks.
//!
//! Records are variable-length integers in one byte string, and equal frames are stored once. A place in a frame is
//! always an offset from its frame pointer; that includes the registers that a saving stub keeps below the frame.

mod encoding;
mod positions;
mod state;
mod writer;

use encoding::Reader;
use optimizer::interface::{MethodId, Reason, Speculation};
pub use positions::Positions;
pub use state::{BoxCache, Field, Frame, FrameState, Kind, Lock, Scope, Value, VirtualObject};
pub use writer::{FrameRef, MetadataWriter, SiteRecord};

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// The distance from the frame pointer down to the stack pointer.
    pub frame_size: u32,
    /// Return pcs and where their records start, sorted.
    sites: Box<[(u32, u32)]>,
    /// Faulting pcs and where to go on, sorted.
    null_checks: Box<[(u32, u32)]>,
    records: Box<[u8]>,
    addresses: Box<[u64]>,
    pub positions: Positions,
}

fn look_up(table: &[(u32, u32)], pc: u32) -> Option<u32> {
    table.binary_search_by_key(&pc, |entry| entry.0).ok().map(|index| table[index].1)
}

impl Metadata {
    /// The site of the call that returns to `pc`. All pcs here are offsets from the start of the code.
    pub fn site(&self, pc: u32) -> Option<Site<'_>> {
        look_up(&self.sites, pc).map(|start| Site::read(self, start))
    }

    pub fn sites(&self) -> impl Iterator<Item = (u32, Site<'_>)> {
        self.sites.iter().map(|&(pc, start)| (pc, Site::read(self, start)))
    }

    /// If the instruction at `pc` faults on a null reference: the pc to continue at, with all registers as they are.
    pub fn null_check(&self, pc: u32) -> Option<u32> {
        look_up(&self.null_checks, pc)
    }

    fn reader(&self, start: u32) -> Reader<'_> {
        Reader::at(&self.records, start).with_addresses(&self.addresses)
    }

    /// `number` gives an address's place in the table that [`Self::read`] will get.
    pub(crate) fn write(&self, w: &mut codec::Writer, number: impl Fn(u64) -> Option<u32>) -> Option<()> {
        w.number(self.frame_size);
        for table in [&self.sites, &self.null_checks] {
            w.list(table, |w, &(pc, other)| [pc, other].into_iter().for_each(|it| w.number(it)));
        }
        w.bytes(&self.records);
        w.list(&self.addresses.iter().map(|&it| number(it)).collect::<Option<Vec<_>>>()?, |w, &it| w.number(it));
        self.positions.write(w, number)
    }

    pub(crate) fn read(r: &mut codec::Reader, addresses: &[u64]) -> Option<Self> {
        let pairs = |r: &mut codec::Reader| r.list(|r| Some((r.number()?, r.number()?))).map(Vec::into_boxed_slice);
        Some(Self {
            frame_size: r.number()?,
            sites: pairs(r)?,
            null_checks: pairs(r)?,
            records: r.bytes()?.into(),
            addresses: r.list(|r| addresses.get(r.number::<usize>()?).copied())?.into(),
            positions: Positions::read(r, addresses)?,
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.sites)
            + size_of_val(&*self.null_checks)
            + self.records.len()
            + size_of_val(&*self.addresses)
            + self.positions.size_in_bytes()
    }
}

/// What happens when an exception comes out of a site's call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnException {
    /// No frame of this site handles it. The unwinder releases the state's locks and goes on.
    Pass,
    /// Rebuild baseline frames, and throw it there.
    Deoptimize,
    /// Continue at this pc, with the exception in the result register and the stack pointer at the frame's end.
    Land(u32),
}

/// A call in optimized code.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub on_exception: OnException,
    /// At a failed guard: what it had speculated on.
    pub trap: Option<Speculation>,
    metadata: &'a Metadata,
    frame: u32,
    /// At the references, which the virtual objects follow.
    rest: Reader<'a>,
}

impl<'a> Site<'a> {
    fn read(metadata: &'a Metadata, start: u32) -> Self {
        let mut reader = metadata.reader(start);
        let on_exception = match reader.u32() {
            0 => OnException::Pass,
            1 => OnException::Deoptimize,
            pad => OnException::Land(pad - 2),
        };
        let trap = reader.u32().checked_sub(1).map(|reason| Speculation {
            reason: Reason::ALL[reason as usize],
            method: MethodId(reader.low_address()),
            bci: reader.u32() as u16,
        });
        let frame = start - reader.u32();
        Site { on_exception, trap, metadata, frame, rest: reader }
    }

    /// The offsets of all slots that hold a live reference or null, each once. The method's own stack arguments are
    /// among them; those that it passes in this call are not.
    pub fn references(&self) -> impl Iterator<Item = i32> + use<'a> {
        let mut reader = self.rest;
        (0..reader.u32()).map(move |_| reader.slot())
    }

    /// The inlined methods, from the innermost to the compiled method itself.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> + use<'a> {
        self.frames().map(|(scope, _)| scope)
    }

    /// Each scope, with a reader at its values.
    fn frames(&self) -> impl Iterator<Item = (Scope, Reader<'a>)> + use<'a> {
        let metadata = self.metadata;
        let mut next = Some(self.frame);
        std::iter::from_fn(move || {
            let mut reader = metadata.reader(next?);
            next = reader.u32().checked_sub(1);
            Some((Scope::read(&mut reader), reader))
        })
    }

    /// Whether any frame of the site holds a lock.
    pub fn holds_locks(&self) -> bool {
        self.frames().any(|(_, mut values)| values.u32() != 0)
    }

    pub fn state(&self) -> FrameState {
        let mut frames: Vec<Frame> = self.frames().map(|(scope, mut values)| Frame::read(scope, &mut values)).collect();
        frames.reverse();
        let mut reader = self.rest;
        for _ in 0..reader.u32() {
            reader.slot();
        }
        FrameState { frames, objects: reader.list(VirtualObject::read) }
    }
}
