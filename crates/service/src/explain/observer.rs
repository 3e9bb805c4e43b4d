//! Listens to one compilation.

use std::cell::RefCell;

use jit::observation;
use jit::observation::{Inlining, Names, Remark, Use};
use layout::Storage;
use model::{Class, Method};
use report::{Call, Details};
use runtime::events::CompileTask;
use runtime::frames::JavaFrame;

use crate::explain::{AtomicU64, places, with_journal, wording};

/// Graphs are no longer recorded once the details take this many bytes.
const DETAIL_BUDGET: usize = 32 << 20;
const LARGEST_GRAPH: usize = 256 << 10;

pub struct Observer {
    /// Only for a method of the application, and a report that shows them.
    details: Option<RefCell<Details>>,
    wants_graphs: bool,
}

impl Observer {
    pub fn new(task: CompileTask) -> Self {
        let (wants_details, detail_bytes) =
            with_journal(|journal| (journal.wants_details, journal.detail_bytes)).unwrap_or_default();
        let is_shown = wants_details && places::is_application(task.body.class());
        Self { details: is_shown.then(RefCell::default), wants_graphs: is_shown && detail_bytes < DETAIL_BUDGET }
    }
}

fn show_if_about_values(class: &Class) {
    let has_flat_field = || class.instance_fields().any(|field| matches!(field.slot.storage, Storage::Flat(_)));
    if (class.is_concrete_value_class() || has_flat_field()) && places::is_application(class) {
        with_journal(|journal| journal.add_layout(class));
    }
}

impl observation::Observer for Observer {
    fn finish(self: Box<Self>, task: CompileTask, number: u32, disassembly: Option<&str>) {
        if let Some(mut details) = self.details.map(RefCell::into_inner) {
            details.disassembly = disassembly.filter(|_| self.wants_graphs).unwrap_or_default().to_owned();
            with_journal(|journal| journal.add_details(number, details));
        }
        show_if_about_values(task.body.class());
    }

    fn call(&self, place: &[JavaFrame], callee: &Method, frequency: f32, outcome: Inlining) {
        let Some(details) = &self.details else { return };
        let (outcome, cause) = match outcome {
            Inlining::Inlined => ("inlined", ""),
            Inlining::Intrinsic => ("intrinsic", ""),
            Inlining::Refused(why) => ("called", why.cause),
        };
        let line = places::line(place[0]);
        show_if_about_values(callee.class());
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

    fn counter(&self, names: Names, place: &[JavaFrame], remark: Remark) -> Option<&'static AtomicU64> {
        let statement = wording::remark(names, place, remark)?;
        let (mut bytes_each, mut shown) = (0, Vec::new());
        if let Remark::Boxed(boxed, cause) = remark {
            bytes_each = names.class(boxed).layout.size();
            shown.push(names.class(boxed));
            if let Use::Field(Some(holder), _) = cause {
                shown.push(names.class(holder));
            }
        }
        with_journal(|journal| {
            shown.into_iter().filter(|class| !class.is_array()).for_each(|class| journal.add_layout(class));
            journal.counter(statement, bytes_each)
        })
    }
}
