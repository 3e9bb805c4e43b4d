//! Finds the references in Java frames.

use crate::Ref;
use codegen::backend::metadata;

use std::sync::OnceLock;

use classfile::flow::SlotMaps;
use classfile::{FieldType, Kind};
use codegen::abi::BaselineFrame;
use codegen::baseline::Site;
use layout::Bits;
use model::MethodBody;

use crate::Thread;
use crate::frames::{Frame, on_stack};
use crate::object::handle::Mirrored;

/// Visits each slot of the stopped thread's frames that holds a non-null reference.
pub(crate) fn visit_roots(t: &Thread, visit: &mut dyn FnMut(*mut usize)) {
    for frame in on_stack(t) {
        frame.code.needs().for_each(|class| visit(class.mirror().root().as_ptr()));
        frame.for_each_reference(|offset| {
            if frame.read(offset) != Bits(0) {
                visit(frame.slot(offset));
            }
        });
    }
}

impl Frame<'_> {
    /// Its objects, each with an activation, counted from the innermost, and with the local that holds it if one does.
    pub fn objects<'t>(&self, t: &'t Thread) -> Vec<(usize, Option<u16>, Ref<'t>)> {
        let mut locals: Vec<(i32, usize, u16)> = Vec::new();
        if let Some(site) = self.optimized_site() {
            for (inner, activation) in site.state().frames.iter().rev().enumerate() {
                let slot = |(local, value): (u16, &metadata::Value)| {
                    if let metadata::Value::Slot(offset, _) = *value { Some((offset, inner, local)) } else { None }
                };
                locals.extend((0..).zip(&activation.locals).filter_map(slot));
            }
        } else {
            locals.extend((0..self.baseline().frame.locals).map(|local| (BaselineFrame::local(local), 0, local)));
        }
        let mut objects = Vec::new();
        self.for_each_reference(|offset| {
            // SAFETY: the map lists the slot.
            let Some(object) = (unsafe { self.object_at(t, offset) }) else { return };
            let known = objects.len();
            objects.extend(
                locals.iter().filter(|local| local.0 == offset).map(|&(_, inner, local)| (inner, Some(local), object)),
            );
            objects.extend((objects.len() == known).then_some((0, None, object)));
        });
        objects
    }

    /// Visits the offset of each slot that holds a reference or null.
    pub(crate) fn for_each_reference(&self, mut visit: impl FnMut(i32)) {
        if let Some(site) = self.optimized_site() {
            return site.references().for_each(visit);
        }
        let (code, index) = (self.baseline(), self.site_index());
        let maps = code.reference_maps.get_or_init(|| code.sites.iter().map(|_| OnceLock::new()).collect());
        let site = code.sites[index];
        maps[index]
            .get_or_init(|| reference_map(self.code.body(), code.frame, site))
            .iter()
            .copied()
            .for_each(&mut visit);
        (0..self.monitors_held(site)).map(|index| code.frame.monitor(index)).for_each(visit);
    }
}

fn reference_map(body: &MethodBody, layout: BaselineFrame, site: Site) -> Box<[i32]> {
    let method = body.method();
    let Some(code) = body.code().filter(|_| site.depth != Site::PROLOGUE) else {
        let arguments = method.parameter_locals().filter(|&(kind, _)| kind == Kind::Reference);
        // A synchronized native keeps its result as an operand while it unlocks.
        let holds_result = site.depth == 1 && method.descriptor().result().is_some_and(FieldType::is_reference);
        let result = holds_result.then(|| layout.operand(0));
        return arguments.map(|(_, local)| BaselineFrame::local(local)).chain(result).collect();
    };
    let map = SlotMaps::for_code(body.version().pool(), body.info(), code).at(site.bci.into());
    let locals = map.locals.iter().zip(0..).map(|(slot, local)| (BaselineFrame::local(local), slot));
    let operands = (0..site.depth).zip(&map.stack).map(|(depth, slot)| (layout.operand(depth), slot));
    locals.chain(operands).filter(|(_, slot)| slot.is_reference()).map(|(offset, _)| offset).collect()
}
