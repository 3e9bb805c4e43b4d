//! Listens to one compilation.

use std::cell::RefCell;
use std::time::Instant;

use layout::Storage;
use optimizer::interface::MethodId;
use optimizer::remarks::{self, Inlining, Place, Remark};
use report::{Call, Compilation, Details, Format};

use super::{JOURNAL, MOST_EVENTS, places, with_journal, wording};
use crate::jit::code::Optimized;
use crate::jit::compiler::Task;
use crate::jit::environment::class;
use crate::jit::method_at;
use crate::{Class, boot};

/// Graphs are no longer recorded once the details take this many bytes.
const DETAIL_BUDGET: usize = 32 << 20;
const LARGEST_GRAPH: usize = 256 << 10;

pub struct Observer {
    /// Only for a method of the application, and a report that shows them.
    details: Option<RefCell<Details>>,
    wants_graphs: bool,
}

impl Observer {
    /// `None` unless the VM is explaining.
    pub(in crate::jit) fn new(task: Task) -> Option<Self> {
        let journal = JOURNAL.get()?.lock();
        let is_shown = journal.format != Format::Text && places::is_application(task.method.class);
        let wants_graphs = is_shown && journal.detail_bytes < DETAIL_BUDGET;
        Some(Self { details: is_shown.then(RefCell::default), wants_graphs })
    }

    pub fn wants_disassembly(&self) -> bool {
        self.wants_graphs
    }

    pub fn add_disassembly(&self, listing: &str) {
        if let Some(details) = self.details.as_ref().filter(|_| self.wants_graphs) {
            details.borrow_mut().disassembly = listing.to_owned();
        }
    }

    pub(in crate::jit) fn finish(self, code: &Optimized, started: Instant) {
        let (method, time) = (code.task.method, started.elapsed());
        let compilation = Compilation {
            method: places::signature(method) + if code.task.lending.is_some() { ", with unboxed values" } else { "" },
            is_application: places::is_application(method.class),
            loop_line: code.task.osr_bci().and_then(|bci| places::line(method, bci)),
            start: boot::uptime().saturating_sub(time),
            time,
            code_size: code.blob().size,
            retired: None,
            details: self.details.map(RefCell::into_inner),
        };
        let size = |details: &Details| {
            details.graphs.iter().map(|graph| graph.1.len()).sum::<usize>() + details.disassembly.len()
        };
        with_journal(|journal| {
            if journal.compilations.len() >= MOST_EVENTS {
                return;
            }
            let earlier = journal.latest.insert((compilation.method.clone(), code.task.osr_bci()), code.number);
            let outdated = earlier.and_then(|number| journal.compilations.get_mut(&number)?.details.take());
            journal.detail_bytes += compilation.details.as_ref().map_or(0, size);
            journal.detail_bytes -= outdated.as_ref().map_or(0, size);
            journal.compilations.insert(code.number, compilation);
        });
        show_if_about_values(method.class);
    }
}

fn show_if_about_values(class: &'static Class) {
    let has_flat_field = || class.instance_fields().any(|field| matches!(field.slot.storage, Storage::Flat(_)));
    if (class.is_concrete_value_class() || has_flat_field()) && places::is_application(class) {
        with_journal(|journal| journal.add_layout(class));
    }
}

impl remarks::Observer for Observer {
    fn call(&self, place: &Place, callee: MethodId, frequency: f32, outcome: Inlining) {
        let Some(details) = &self.details else { return };
        let (outcome, cause) = match outcome {
            Inlining::Inlined => ("inlined", ""),
            Inlining::Intrinsic => ("intrinsic", ""),
            Inlining::Refused(why) => ("called", why.cause),
        };
        let (callee, line) = (method_at(callee), places::line(method_at(place[0].0), place[0].1));
        show_if_about_values(callee.class);
        let call = Call { depth: place.len() - 1, line, callee: places::name(callee), frequency, outcome, cause };
        details.borrow_mut().calls.push(call);
    }

    fn wants_graphs(&self) -> bool {
        self.wants_graphs
    }

    /// Of a phase that runs several times, the last graph stays.
    fn graph(&self, phase: &str, mut text: String) {
        let Some(details) = &self.details else { return };
        if text.len() > LARGEST_GRAPH {
            text.replace_range(text.floor_char_boundary(LARGEST_GRAPH).., "\n(The rest is left out.)\n");
        }
        let graphs = &mut details.borrow_mut().graphs;
        graphs.retain(|(earlier, _)| earlier != phase);
        graphs.push((phase.to_owned(), text));
    }

    fn counter(&self, place: &Place, remark: Remark) -> Option<u64> {
        let statement = wording::remark(place, remark)?;
        let (mut bytes_each, mut shown) = (0, Vec::new());
        if let Remark::Boxed(boxed, cause) = remark {
            bytes_each = class(boxed).layout.size();
            shown.push(class(boxed));
            if let remarks::Use::Field(Some(holder), _) = cause {
                shown.push(class(holder));
            }
        }
        with_journal(|journal| {
            shown.into_iter().filter(|class| !class.is_array()).for_each(|class| journal.add_layout(class));
            journal.counter(statement, bytes_each).as_ptr().expose_provenance() as u64
        })
    }
}
