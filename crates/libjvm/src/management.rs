//! The JDK's libmanagement would pass each native of the beans on through this table. The VM runs them itself instead,
//! so the table only has to tell its version, and refuse what is left.

use jni::function_table::Functions;
use jni::{entry, functions};
use runtime::{JResult, frames};

static TABLE: Functions<64> = functions![2; [version], [refuse; 61]];

extern "C" fn version() -> i32 {
    0x2004_0000
}

entry! {
    unexported


    fn refuse(t) -> JResult<usize> {
        let operation = frames::java_frames(t).next().map(|it| format!("{}.{}", it.class(), it.method().name()));
        let message = format!("Sleipnir does not support {}", operation.unwrap_or_default());
        Err(t.throw("java/lang/UnsupportedOperationException", message))
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> &'static Functions<64> {
    &TABLE
}
