//! Breakpoints and watched fields, and the marks by which debuggable code finds them.

use classfile::{Constant, ConstantPool};
use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use layout::{ClassId, LowId};
use model::resolve::FieldAccess;
use model::{Class, Exhausted, Field, Method, MethodBody};
use parking_lot::RwLock;

use crate::events::{Agent, Location};
use crate::frames::JavaFrame;
use crate::thread::{self, Stopped};
use crate::tier::optimizing_tier;
use crate::{Thread, code};

/// It names metadata by numbers alone, and so is harmless once that has gone.
#[derive(Clone, PartialEq, Eq)]
pub struct Point {
    agent: Agent,
    class: ClassId,
    place: Place,
}

#[derive(Clone, PartialEq, Eq)]
enum Place {
    /// It holds for each body that is equivalent to the one in which it was set.
    Instruction { method: LowId, code_number: u32, bci: u32 },
    /// An instruction need not be resolved to be marked, so it is matched by the field's name and descriptor.
    Field { index: u16, is_store: bool, name: Box<[u8]>, descriptor: Box<[u8]> },
}

/// More are added only at a safepoint.
static POINTS: RwLock<Vec<Point>> = RwLock::new(Vec::new());

impl Point {
    pub fn breakpoint(agent: Agent, method: &Method, bci: u32) -> Self {
        let place = Place::Instruction { method: method.id(), code_number: method.body().code_number, bci };
        Self { agent, class: method.class().id(), place }
    }

    pub fn watch(agent: Agent, field: &Field, is_store: bool) -> Self {
        let place = Place::Field {
            index: field.index,
            is_store,
            name: field.name().0.into(),
            descriptor: field.descriptor().0.into(),
        };
        Self { agent, class: field.class().id(), place }
    }

    /// The index in the class file, if it is a breakpoint in `body`.
    fn bci_in(&self, body: &MethodBody) -> Option<u32> {
        let Place::Instruction { method, code_number, bci } = self.place else { return None };
        (method == body.method().id() && code_number == body.code_number).then_some(bci)
    }

    fn is_named_in(&self, pool: &ConstantPool) -> bool {
        let Place::Field { name, .. } = &self.place else { return false };
        let is_field = |&index: &u16| matches!(pool.get(index), Constant::FieldRef { .. });
        (1..pool.len() as u16).filter(is_field).any(|index| *pool.member_ref(index).name.0 == **name)
    }

    fn may_watch(&self, body: &MethodBody, constant: u16, access: FieldAccess) -> bool {
        let Place::Field { is_store, name, descriptor, .. } = &self.place else { return false };
        let member = body.version().pool().member_ref(constant);
        *is_store == access.is_store && *member.name.0 == **name && *member.descriptor.0 == **descriptor
    }
}

/// Returns false if it was there already.
pub fn add(t: &mut Thread, point: Point) -> bool {
    thread::at_safepoint(t, |stopped| {
        if POINTS.read().contains(&point) {
            return false;
        }
        POINTS.write().push(point.clone());
        let concerns = may_concern(std::slice::from_ref(&point));
        mark_all(stopped, &concerns);
        optimizing_tier().discard_code(
            stopped,
            &|code| code.bodies().any(|body| concerns(body) && has_points(body)),
            format_args!("a debugger stops in it"),
        );
        true
    })
}

/// Returns false if it was not there.
pub fn remove(t: &mut Thread, point: &Point) -> bool {
    remove_all(t, |other| other == point)
}

pub fn remove_those_of(t: &mut Thread, agent: Agent) {
    remove_all(t, |point| point.agent == agent);
}

fn remove_all(t: &mut Thread, is_gone: impl Fn(&Point) -> bool) -> bool {
    let removed: Vec<_> = POINTS.write().extract_if(.., |point| is_gone(point)).collect();
    if !removed.is_empty() {
        thread::at_safepoint(t, |stopped| mark_all(stopped, &may_concern(&removed)));
    }
    !removed.is_empty()
}

/// A quick test of whether a body may meet one of `points`, which spares decoding all the code that there is.
fn may_concern(points: &[Point]) -> impl Fn(&MethodBody) -> bool {
    let verdicts = RefCell::new(HashMap::new());
    move |body| {
        let names_field = || points.iter().any(|point| point.is_named_in(body.version().pool()));
        points.iter().any(|point| point.bci_in(body).is_some())
            || *verdicts.borrow_mut().entry(std::ptr::from_ref(body.version())).or_insert_with(names_field)
    }
}

/// For a class that has been unloaded, or redefined. Marks that are left over do no harm.
pub fn forget(class: &Class, keeps_watches: bool) {
    POINTS
        .write()
        .retain(|point| point.class != class.id() || keeps_watches && matches!(point.place, Place::Field { .. }));
}

/// With no agent, of any.
pub fn has_breakpoint(at: Location, agent: Option<Agent>) -> bool {
    let is_here = |point: &Point| at.bci.is_some() && point.bci_in(at.body) == at.bci;
    POINTS.read().iter().any(|point| agent.is_none_or(|agent| agent == point.agent) && is_here(point))
}

/// With no agent, by any.
pub fn is_watched(field: &Field, is_write: bool, agent: Option<Agent>) -> bool {
    let is_on_field = |point: &Point| {
        point.class == field.class().id()
            && matches!(point.place, Place::Field { index, is_store, .. } if (index, is_store) == (field.index, is_write))
    };
    POINTS.read().iter().any(|point| agent.is_none_or(|agent| agent == point.agent) && is_on_field(point))
}

/// The instructions of `body` at which a point may be met.
fn marked_instructions(body: &MethodBody) -> Vec<u32> {
    let points = POINTS.read();
    let is_candidate = |point: &&Point| matches!(point.place, Place::Field { .. }) || point.bci_in(body).is_some();
    let points: Vec<_> = points.iter().filter(is_candidate).collect();
    // Until its class is linked, a body has not been verified.
    let Some(code) = (!points.is_empty() && body.class().is_linked()).then(|| body.code()).flatten() else {
        return Vec::new();
    };
    let marked = code.instructions().filter(|(bci, insn)| {
        let is_watched = |point: &Point| {
            FieldAccess::of(insn).is_some_and(|(constant, access)| point.may_watch(body, constant, access))
        };
        points.iter().any(|point| point.bci_in(body) == Some(code.original_bci(*bci)) || is_watched(point))
    });
    marked.map(|(bci, _)| bci).collect()
}

/// Such a body may be neither optimized nor inlined.
pub fn has_points(body: &MethodBody) -> bool {
    model::is_debuggable() && !marked_instructions(body).is_empty()
}

/// The first is for the whole method. It is empty until the body has been compiled.
fn marks(body: &MethodBody) -> &[AtomicU8] {
    let Some(address) = body.activity_if_used().and_then(|activity| activity.marks.get()) else { return &[] };
    // SAFETY: `marks_of` has allocated that many bytes in the body's arena.
    unsafe { std::slice::from_raw_parts(address.get() as *const AtomicU8, mark_count(body)) }
}

fn mark_count(body: &MethodBody) -> usize {
    1 + body.code().map_or(0, |code| code.bytecode.len())
}

fn mark(body: &MethodBody) {
    let (marks, marked) = (marks(body), marked_instructions(body));
    let Some((whole, instructions)) = marks.split_first() else { return };
    if whole.swap((!marked.is_empty()).into(), Relaxed) != 0 {
        instructions.iter().for_each(|mark| mark.store(0, Relaxed));
    }
    marked.into_iter().for_each(|bci| instructions[bci as usize].store(1, Relaxed));
}

fn mark_all(stopped: &Stopped, is_concerned: &impl Fn(&MethodBody) -> bool) {
    let compiled = code::all(stopped.caller.no_unloading()).filter(|code| code.as_baseline().is_some());
    compiled.map(|code| code.body()).filter(|body| is_concerned(body)).for_each(mark);
}

/// The id of the marks for the body's debuggable code.
pub(crate) fn marks_of(body: &MethodBody) -> Result<u32, Exhausted> {
    let allocate = || NonZeroUsize::new(body.version().arena().allocate(mark_count(body))?).ok_or(Exhausted);
    let address = body.activity().marks.get_or_try_init(allocate)?.get();
    // A thread that races to compile the body must not clear marks that its code is running by already.
    let marked = marked_instructions(body);
    marked
        .iter()
        .for_each(|&bci| [0, 1 + bci as usize].into_iter().for_each(|index| marks(body)[index].store(1, Relaxed)));
    Ok(LowId::at(address).0)
}

pub(super) fn is_marked(JavaFrame { body, bci }: JavaFrame) -> bool {
    marks(body).get(1 + bci as usize).is_some_and(|mark| mark.load(Relaxed) != 0)
}
