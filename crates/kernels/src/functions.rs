//! Clocks and elementary functions, from the C library. Its results are within the one ulp that `Math` allows.

use std::time::Duration;

fn read_clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer leads to a `timespec`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub extern "C" fn nano_time() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC).as_nanos() as i64
}

pub extern "C" fn current_time_millis() -> i64 {
    read_clock(libc::CLOCK_REALTIME).as_millis() as i64
}

macro_rules! functions {
    ($($name:ident: $method:ident),*) => {$(
        pub extern "C" fn $name(x: f64) -> f64 {
            x.$method()
        }
    )*};
}
functions!(sine: sin, cosine: cos, tangent: tan, exponential: exp, logarithm: ln, decimal_logarithm: log10);

pub extern "C" fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        // The optimizer does the same with a constant exponent.
        base * base
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        // Here C says 1.
        f64::NAN
    } else if exponent == 0.0 {
        1.0
    } else {
        base.powf(exponent)
    }
}
