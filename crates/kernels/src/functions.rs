//! Clocks and elementary functions. `Math` allows an error of one ulp. The C library is the fastest where it keeps
//! to that, and the `libm` crate does the rest.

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

/// Above this, glibc keeps too few bits of an angle that lies close to a multiple of π/2.
const LARGEST_QUICK_ANGLE: f64 = (1 << 20) as f64;

macro_rules! circular_functions {
    ($($name:ident: $function:ident),*) => {$(
        pub extern "C" fn $name(angle: f64) -> f64 {
            if angle.abs() > LARGEST_QUICK_ANGLE { libm::$function(angle) } else { angle.$function() }
        }
    )*};
}
circular_functions!(sine: sin, cosine: cos, tangent: tan);

pub extern "C" fn exponential(x: f64) -> f64 {
    x.exp()
}

pub extern "C" fn logarithm(x: f64) -> f64 {
    x.ln()
}

/// glibc's is off by up to 1.6 ulps near 1.
pub extern "C" fn decimal_logarithm(x: f64) -> f64 {
    libm::log10(x)
}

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
