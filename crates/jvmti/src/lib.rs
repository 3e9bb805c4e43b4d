//! The JVM Tool Interface: what agents, profilers and debuggers call, and the events that they get.
//!
//! This crate checks arguments and converts them. What it takes to stop a thread, read a frame or redefine a class is
//! in `runtime`. Each module uses only those that are listed before it.

#[macro_use(eprintln)]
extern crate os;

mod capability;
mod environment;
mod error;
mod event_type;
mod memory;
mod method_id;
mod phase;
mod raw_monitor;
mod tags;
mod trace;

mod entry;
mod events;
mod functions;
mod heap;
mod loading;
mod table;

pub use loading::{load_at_start, load_while_running, warns_of_dynamic_agents};
