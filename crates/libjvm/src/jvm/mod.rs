//! The `JVM_*` functions that the JDK's native libraries import, and the natives that the VM runs itself.

mod archives;
pub mod c_support;
mod continuations;
mod counters;
mod foreign;
mod memory;
mod missing;
mod modules;
mod monitors;
mod references;
mod reflection;
pub mod system;
mod threads;
mod values;
mod vectors;

use runtime::native::Natives;

pub fn natives() -> Natives {
    let mut natives = Natives::default();
    continuations::register(&mut natives);
    foreign::register(&mut natives);
    counters::register(&mut natives);
    reflection::register(&mut natives);
    system::register(&mut natives);
    monitors::register(&mut natives);
    references::register(&mut natives);
    threads::register(&mut natives);
    values::register(&mut natives);
    vectors::register(&mut natives);
    crate::management::register(&mut natives);
    natives
}
