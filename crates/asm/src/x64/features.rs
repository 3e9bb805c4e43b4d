//! What the CPU can do beyond SSE2, and the user's limits on that.

/// The instruction set extensions that generated code may use. The default is plain SSE2.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct CpuFeatures {
    pub ssse3: bool,
    pub sse4_1: bool,
    pub sse4_2: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi1: bool,
    pub bmi2: bool,
    pub adx: bool,
    pub movbe: bool,
    pub cmpxchg16b: bool,
    pub erms: bool,
    pub aes: bool,
    pub pclmul: bool,
    pub sha: bool,
    pub gfni: bool,
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    pub f16c: bool,
    pub vaes: bool,
    pub vpclmul: bool,
    pub avx512_vbmi: bool,
    pub avx512_vbmi2: bool,
    pub avx512_vpopcntdq: bool,
    pub avx512_bitalg: bool,
    pub avx512_vnni: bool,
    pub avx512_ifma: bool,
    /// AVX-512 F, VL, BW, DQ and CD together.
    pub avx512: bool,
    vector_limit: Option<u32>,
}

impl CpuFeatures {
    /// The features of the CPU that this process runs on.
    #[cfg(target_arch = "x86_64")]
    pub fn detect() -> CpuFeatures {
        use std::arch::is_x86_feature_detected as has;
        CpuFeatures {
            ssse3: has!("ssse3"),
            sse4_1: has!("sse4.1"),
            sse4_2: has!("sse4.2"),
            popcnt: has!("popcnt"),
            lzcnt: has!("lzcnt"),
            bmi1: has!("bmi1"),
            bmi2: has!("bmi2"),
            adx: has!("adx"),
            movbe: has!("movbe"),
            cmpxchg16b: has!("cmpxchg16b"),
            erms: has!("ermsb"),
            aes: has!("aes"),
            pclmul: has!("pclmulqdq"),
            sha: has!("sha"),
            gfni: has!("gfni"),
            avx: has!("avx"),
            avx2: has!("avx2"),
            fma: has!("fma"),
            f16c: has!("f16c"),
            vaes: has!("vaes"),
            vpclmul: has!("vpclmulqdq"),
            avx512_vbmi: has!("avx512vbmi"),
            avx512_vbmi2: has!("avx512vbmi2"),
            avx512_vpopcntdq: has!("avx512vpopcntdq"),
            avx512_bitalg: has!("avx512bitalg"),
            avx512_vnni: has!("avx512vnni"),
            avx512_ifma: has!("avx512ifma"),
            avx512: has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq") && has!("avx512cd"),
            vector_limit: None,
        }
    }

    /// What generated code needs and the CPU lacks.
    pub fn missing(&self) -> Option<&'static str> {
        None
    }

    /// Whether other CPUs may see stores out of order.
    pub fn reorders_stores(&self) -> bool {
        false
    }

    pub fn has_fma(&self) -> bool {
        self.fma
    }

    pub fn has_rounding(&self) -> bool {
        self.sse4_1
    }

    pub fn has_bit_counts(&self) -> bool {
        self.popcnt && self.lzcnt && self.bmi1
    }

    /// Applies `-XX:UseAVX`: 0 is SSE only, 1 is AVX, 2 is AVX2 and 3 is AVX-512.
    #[must_use]
    pub fn limit_avx(mut self, level: u32) -> CpuFeatures {
        if level < 3 {
            self.avx512 = false;
            self.avx512_vbmi = false;
            self.avx512_vbmi2 = false;
            self.avx512_vpopcntdq = false;
            self.avx512_bitalg = false;
            self.avx512_vnni = false;
            self.avx512_ifma = false;
        }
        if level < 2 {
            self.avx2 = false;
            self.vaes = false;
            self.vpclmul = false;
        }
        if level < 1 {
            self.avx = false;
            self.fma = false;
            self.f16c = false;
            self.bmi1 = false;
            self.bmi2 = false;
        }
        self
    }

    /// Applies `-XX:MaxVectorSize`.
    #[must_use]
    pub fn limit_vector_bytes(self, bytes: u32) -> CpuFeatures {
        CpuFeatures { vector_limit: Some(bytes), ..self }
    }

    /// The value of `-XX:UseAVX` that is in effect.
    pub fn avx_level(&self) -> u32 {
        u32::from(self.avx) + u32::from(self.avx2) + u32::from(self.avx512)
    }

    /// The extensions by which the Vector API chooses its math functions, under its names for them.
    pub fn vector_extensions(&self) -> Vec<&'static str> {
        let known = [("avx", self.avx), ("avx2", self.avx2), ("avx512f", self.avx512), ("avx512dq", self.avx512)];
        known.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
    }

    /// The widest vector that the compiler may use.
    pub fn max_vector_bytes(&self) -> u32 {
        let widest = 16u32 << self.avx_level().saturating_sub(1);
        self.vector_limit.map_or(widest, |limit| 1 << limit.clamp(1, widest).ilog2())
    }

    /// How wide the vectors are that optimized code computes with; zero if it does not.
    pub fn vector_register_bytes(&self) -> u32 {
        let is_complete = self.avx2 && self.fma && self.f16c && self.popcnt && self.lzcnt && self.bmi2;
        if is_complete && self.max_vector_bytes() >= 16 { self.max_vector_bytes() } else { 0 }
    }

    /// Whether vector code uses AVX-512. If not, it is the code for AVX2.
    pub fn has_mask_registers(&self) -> bool {
        self.vector_register_bytes() == 64
    }

    /// How many registers hold vectors and floating-point numbers.
    pub fn vector_registers(&self) -> u32 {
        if self.has_mask_registers() { 32 } else { 16 }
    }

    /// Whether one instruction multiplies 16-bit lanes and adds neighbours.
    pub fn has_pair_products(&self) -> bool {
        true
    }

    /// The size of the smallest lanes that are compressed and expanded in a few instructions.
    pub fn least_compressed_lane(&self) -> u32 {
        if self.has_mask_registers() && self.avx512_vbmi2 { 1 } else { 4 }
    }
}
