//! A row of a long multiplication, with two chains of carries that do not wait for each other.

use std::arch::asm;

use crate::big_integer::Rows;

/// For a CPU with BMI2 and ADX.
pub(crate) struct TwoCarries;

impl Rows for TwoCarries {
    #[inline(always)]
    fn add_row(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
        let (sum, mut carry) = (&mut sum[..limbs.len()], 0u64);
        macro_rules! step {
            ($offset:literal, $carry_in:literal, $carry_out:literal) => {
                concat!(
                    "mulx {",
                    $carry_out,
                    "}, {low}, [{limbs} + ",
                    $offset,
                    "]\n",
                    "adcx {low}, {",
                    $carry_in,
                    "}\n",
                    "adox {low}, [{sum} + ",
                    $offset,
                    "]\n",
                    "mov [{sum} + ",
                    $offset,
                    "], {low}"
                )
            };
        }
        // SAFETY: the loops pass once over both slices, and only a CPU with the instructions gets kernels of this type.
        // `lea` and `jrcxz` leave both carries alone.
        unsafe {
            asm!(
                "xor {low:e}, {low:e}",
                "jrcxz 3f",
                "2:",
                step!(0, "carry", "high"),
                "mov {carry}, {high}",
                "lea {limbs}, [{limbs} + 8]",
                "lea {sum}, [{sum} + 8]",
                "lea rcx, [rcx - 1]",
                "jrcxz 3f",
                "jmp 2b",
                "3:",
                "mov rcx, {fours}",
                "jmp 5f",
                "4:",
                step!(0, "carry", "high"),
                step!(8, "high", "carry"),
                step!(16, "carry", "high"),
                step!(24, "high", "carry"),
                "lea {limbs}, [{limbs} + 32]",
                "lea {sum}, [{sum} + 32]",
                "lea rcx, [rcx - 1]",
                "5:",
                "jrcxz 6f",
                "jmp 4b",
                "6:",
                "adcx {carry}, rcx",
                "adox {carry}, rcx",
                sum = inout(reg) sum.as_mut_ptr() => _,
                limbs = inout(reg) limbs.as_ptr() => _,
                fours = in(reg) limbs.len() / 4,
                carry = inout(reg) carry,
                low = out(reg) _,
                high = out(reg) _,
                inout("rcx") limbs.len() % 4 => _,
                in("rdx") factor,
                options(nostack),
            );
        }
        carry
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::big_integer::Portable;
    use crate::test_array::Random;

    #[test]
    fn rows_of_every_length_equal_the_portable_ones() {
        let (cpu, mut random) = (crate::CpuFeatures::detect(), Random(3));
        let limb = |bits: u32| [u64::MAX, u64::from(bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)][bits as usize % 2];
        for length in (0..40).filter(|_| cpu.adx && cpu.bmi2) {
            let (mut ours, limbs, factor) =
                (random.list(length + 1, limb), random.list(length, limb), random.list(1, limb)[0]);
            let mut expected = ours.clone();
            assert_eq!(
                TwoCarries::add_row(&mut ours, &limbs, factor),
                Portable::add_row(&mut expected, &limbs, factor)
            );
            assert_eq!(ours, expected);
        }
    }
}
