//! The `JVM_*` functions that the JDK's native libraries import, and the natives that the VM runs itself.

mod archives;
mod c_support;
mod counters;
mod missing;
mod modules;
mod reflection;
mod system;

use runtime::native::Natives;

pub fn natives() -> Natives {
    let mut natives = Natives::default();
    counters::register(&mut natives);
    reflection::register(&mut natives);
    system::register(&mut natives);
    natives
}
