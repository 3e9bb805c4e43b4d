//! JVMTI's functions, grouped as in its specification.

mod classes;
mod environments;
mod extensions;
mod frames;
mod heap;
mod locals;
mod members;
mod modules;
mod monitors;
mod redefinition;
mod stacks;
mod system;
mod thread_control;
mod thread_groups;
mod threads;

pub(crate) use {classes::*, environments::*, extensions::*, frames::*, heap::*, locals::*, members::*, modules::*};
pub(crate) use {monitors::*, redefinition::*, stacks::*, system::*, thread_control::*, thread_groups::*, threads::*};
