//! Takes the stack trace of an event.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use model::Method;
use parking_lot::RwLock;
use runtime::Thread;
use runtime::frames::{self, Frame};
use runtime::sampler::{FrameKind, SampledFrame};

use crate::method_pattern::MethodPattern;

static MAX_DEPTH: AtomicUsize = AtomicUsize::new(64);

/// HotSpot's limit too.
const GREATEST_DEPTH: usize = 2048;

pub struct StackTrace<'a> {
    /// Newest first.
    pub frames: Vec<SampledFrame<'a>>,
    pub is_truncated: bool,
}

pub fn set_max_depth(depth: usize) {
    MAX_DEPTH.store(depth.clamp(1, GREATEST_DEPTH), Relaxed);
}

pub fn max_depth() -> usize {
    MAX_DEPTH.load(Relaxed)
}

impl<'a> StackTrace<'a> {
    pub fn new(mut frames: impl Iterator<Item = SampledFrame<'a>>) -> Self {
        Self { frames: frames.by_ref().take(max_depth()).collect(), is_truncated: frames.next().is_some() }
    }

    /// Of a thread that is the current one, or stopped.
    pub fn of(thread: &Thread<'a>) -> Self {
        Self::new(frames_of(thread))
    }
}

pub fn frames_of<'a>(thread: &Thread<'a>) -> impl Iterator<Item = SampledFrame<'a>> {
    frames::own_frames(thread).flat_map(activations)
}

/// Newest first.
pub fn activations(frame: Frame<'_>) -> impl Iterator<Item = SampledFrame<'_>> {
    let mut activations = frame.activations().peekable();
    std::iter::from_fn(move || {
        let activation = activations.next()?;
        let kind = match activations.peek() {
            _ if activation.method().is_native() => FrameKind::Native,
            Some(_) => FrameKind::Inlined,
            None if frame.code.as_baseline().is_some() => FrameKind::Baseline,
            None => FrameKind::Optimized,
        };
        Some(SampledFrame { frame: activation, kind })
    })
}

/// The methods that a type of event leaves off the top of its stack traces.
pub struct Filter(pub Vec<MethodPattern>);

/// By their ids.
static FILTERS: RwLock<Vec<Option<Filter>>> = RwLock::new(Vec::new());

impl Filter {
    pub fn register(self) -> usize {
        let mut filters = FILTERS.write();
        filters.push(Some(self));
        filters.len() - 1
    }

    pub fn unregister(id: usize) {
        FILTERS.write().get_mut(id).map(Option::take);
    }

    fn hides(&self, method: &Method) -> bool {
        self.0.iter().any(|pattern| pattern.fits(method))
    }
}

/// Of the current thread, without the `skipped` newest frames, nor those after them that the filter hides.
pub fn filtered<'a>(t: &Thread<'a>, skipped: usize, filter: Option<usize>) -> StackTrace<'a> {
    let frames = frames_of(t).skip(skipped);
    let Some(id) = filter else { return StackTrace::new(frames) };
    let filters = FILTERS.read();
    let filter = filters.get(id).and_then(Option::as_ref);
    StackTrace::new(frames.skip_while(|each| filter.is_some_and(|filter| filter.hides(each.frame.method()))))
}
