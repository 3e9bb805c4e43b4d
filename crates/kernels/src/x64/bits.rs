//! Gathering and scattering bits under a mask.

use std::arch::x86_64::*;

macro_rules! functions {
    ($($name:ident: $instruction:ident($type:ty)),*) => {$(
        #[target_feature(enable = "bmi2")]
        pub extern "C" fn $name(bits: $type, mask: $type) -> $type {
            $instruction(bits, mask)
        }
    )*};
}
functions!(compress_int: _pext_u32(u32), compress_long: _pext_u64(u64));
functions!(expand_int: _pdep_u32(u32), expand_long: _pdep_u64(u64));
