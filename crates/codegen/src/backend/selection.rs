//! What instruction selection leaves for the later phases.

use bumpalo::Bump;
use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use optimizer::interface::Speculation;
use optimizer::ir::{self, Scheduled};

use super::Context;
use super::mir::{Block, Function, Site, VReg};
use crate::Cpu;

/// Names one operand of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opd(pub u32);

/// What an exception does at a site.
#[derive(Clone, Copy)]
pub enum Handler {
    Pass,
    Deoptimize,
    Block(Block),
}

#[derive(Clone, Copy)]
pub struct SiteInfo {
    pub state: ir::State,
    pub handler: Handler,
    pub trap: Option<Speculation>,
}

pub struct Selection<'a, C: Cpu> {
    pub scheduled: &'a Scheduled,
    pub context: &'a Context<'a, C>,
    pub arena: &'a Bump,
    pub function: Function,
    pub sites: PrimaryMap<Site, SiteInfo>,
    /// For each instruction.
    pub positions: Vec<ir::Position>,
    /// For each node.
    pub vregs: Vec<PackedOption<VReg>>,
    /// `Int32` values whose upper bits some use relies on to be zero. Most instructions leave them so anyway.
    pub zero_extended: cranelift_entity::EntitySet<VReg>,
    pub displacements: Displacements,
    /// The stack slots that calls and slow paths pass arguments in.
    pub outgoing_slots: u32,
    /// Something addresses the frame or makes a call that returns.
    pub needs_frame: bool,
    /// The widest vector in use, or zero.
    pub vector_bytes: u32,
}

/// The large displacements of accesses, which saving the code must tell from addresses.
#[derive(Clone, Default)]
pub struct Displacements {
    /// Each with the constant base that is part of it, if there is one.
    pub listed: Vec<(i32, Option<i64>)>,
    pub has_unlisted: bool,
}
