//! Moves memory with single instructions that start and end on the edges of elements.
//!
//! x86-64 splits an access only at a cache line or a multiple of 16 bytes, and so never inside an aligned element.

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i, __m512i};

/// What one or more instructions move. The addresses need no alignment, and the bytes must be valid.
trait Piece: Copy {
    unsafe fn load(from: usize) -> Self;
    unsafe fn store(self, to: usize);
}

macro_rules! pieces {
    ($($(#[$attribute:meta])* $type:ty: $class:ident, $load:literal, $store:literal;)*) => {$(
        impl Piece for $type {
            #[inline]
            $(#[$attribute])*
            unsafe fn load(from: usize) -> Self {
                let piece;
                // SAFETY: the caller's promise.
                unsafe { asm!($load, out($class) piece, in(reg) from, options(nostack, preserves_flags, readonly)) };
                piece
            }

            #[inline]
            $(#[$attribute])*
            unsafe fn store(self, to: usize) {
                // SAFETY: the caller's promise.
                unsafe { asm!($store, in(reg) to, in($class) self, options(nostack, preserves_flags)) };
            }
        }
    )*};
}

pieces! {
    u16: reg, "movzx {:e}, word ptr [{}]", "mov [{}], {:x}";
    u32: reg, "mov {:e}, [{}]", "mov [{}], {:e}";
    u64: reg, "mov {}, [{}]", "mov [{}], {}";
    __m128i: xmm_reg, "movups {}, [{}]", "movups [{}], {}";
    #[target_feature(enable = "avx")]
    __m256i: ymm_reg, "vmovups {}, [{}]", "vmovups [{}], {}";
    #[target_feature(enable = "avx512f")]
    __m512i: zmm_reg, "vmovups {}, [{}]", "vmovups [{}], {}";
}

impl<P: Piece> Piece for [P; 2] {
    #[inline(always)]
    unsafe fn load(from: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { [P::load(from), P::load(from + size_of::<P>())] }
    }

    #[inline(always)]
    unsafe fn store(self, to: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self[0].store(to);
            self[1].store(to + size_of::<P>());
        }
    }
}

type Four<P> = [[P; 2]; 2];

/// Moves the first and the last `P`, which between them cover the range.
#[inline(always)]
unsafe fn both_ends<P: Piece>(from: usize, to: usize, bytes: usize) {
    let last = bytes - size_of::<P>();
    // SAFETY: the range has room for a `P`.
    unsafe {
        let ends = (P::load(from), P::load(from + last));
        ends.0.store(to);
        ends.1.store(to + last);
    }
}

/// # Safety
/// As for [`crate::moves::move_elements`].
#[inline(always)]
pub(crate) unsafe fn move_whole<T>(source: *const T, target: *mut T, count: usize) {
    let (from, to, bytes) = (source.expose_provenance(), target.expose_provenance(), count * size_of::<T>());
    // SAFETY: each arm stays within `bytes`.
    unsafe {
        match bytes {
            129.. if size_of::<T>() == 1 => std::ptr::copy(source, target, count),
            129.. => move_long(from, to, bytes),
            65.. => both_ends::<Four<__m128i>>(from, to, bytes),
            33.. => both_ends::<[__m128i; 2]>(from, to, bytes),
            16.. => both_ends::<__m128i>(from, to, bytes),
            8.. => both_ends::<u64>(from, to, bytes),
            4.. => both_ends::<u32>(from, to, bytes),
            2.. => both_ends::<u16>(from, to, bytes),
            1 => target.cast::<u8>().write(source.cast::<u8>().read()),
            0 => {}
        }
    }
}

#[inline(never)]
unsafe fn move_long(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise, and the CPU has been asked.
    unsafe {
        // The older CPUs with AVX-512, which lack this extension, slow their clock for it.
        if is_x86_feature_detected!("avx512vbmi2") {
            move_with_avx512(from, to, bytes)
        } else if is_x86_feature_detected!("avx") {
            move_with_avx(from, to, bytes)
        } else {
            move_vectors::<__m128i>(from, to, bytes)
        }
    }
}

#[target_feature(enable = "avx")]
unsafe fn move_with_avx(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { move_vectors::<__m256i>(from, to, bytes) };
    // Generated code may use the older encodings, which are slow while the upper halves hold something.
    std::arch::x86_64::_mm256_zeroupper();
}

#[target_feature(enable = "avx512f")]
unsafe fn move_with_avx512(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { move_vectors::<__m512i>(from, to, bytes) };
    std::arch::x86_64::_mm256_zeroupper();
}

/// Moves more than two vectors. The loops store at aligned addresses, and leave the ends to pieces that were loaded
/// first.
#[inline(always)]
unsafe fn move_vectors<V: Piece>(from: usize, to: usize, bytes: usize) {
    let (vector, step) = (size_of::<V>(), size_of::<Four<V>>());
    // SAFETY: every piece lies within `bytes`.
    unsafe {
        if bytes <= step {
            both_ends::<[V; 2]>(from, to, bytes);
        } else if bytes <= 2 * step {
            both_ends::<Four<V>>(from, to, bytes);
        } else if to.wrapping_sub(from) >= bytes {
            let (first, last) = (V::load(from), Four::<V>::load(from + bytes - step));
            let mut done = vector - to % vector;
            while done < bytes - step {
                Four::<V>::load(from + done).store(to + done);
                done += step;
            }
            first.store(to);
            last.store(to + bytes - step);
        } else {
            let (first, last) = (Four::<V>::load(from), V::load(from + bytes - vector));
            let mut left = bytes - (to + bytes) % vector;
            while left > step {
                left -= step;
                Four::<V>::load(from + left).store(to + left);
            }
            first.store(to);
            last.store(to + bytes - vector);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_loop_for_old_cpus_is_right() {
        // SAFETY: `check` passes ranges of one vector.
        crate::moves::tests::check::<u32>(17, |from, to, count| unsafe {
            super::move_vectors::<super::__m128i>(from.addr(), to.addr(), 4 * count)
        });
    }

    #[test]
    fn the_loop_for_avx_is_right() {
        if is_x86_feature_detected!("avx") {
            // SAFETY: as above, and the CPU has been asked.
            crate::moves::tests::check::<u32>(17, |from, to, count| unsafe {
                super::move_with_avx(from.addr(), to.addr(), 4 * count)
            });
        }
    }
}
