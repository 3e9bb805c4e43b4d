//! What the CPU can do beyond Armv8.0, and the user's limits on that.

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct CpuFeatures {
    /// Armv8.1's atomic instructions, which generated code cannot do without.
    pub lse: bool,
    /// Aligned pairs of registers are loaded and stored in one access.
    pub lse2: bool,
    /// qemu lets an `ldar` pass an earlier `stlr`, which Arm forbids. It does obey a barrier between them.
    pub is_emulated: bool,
    vector_limit: Option<u32>,
}

#[cfg(target_arch = "aarch64")]
fn is_emulated() -> bool {
    use std::io::{BufRead, BufReader};
    // An emulated process runs on another CPU's kernel, which tells its own name from Linux 6.1 on.
    if let Ok(kernel) = std::fs::read_to_string("/proc/sys/kernel/arch") {
        return !kernel.starts_with("aarch64");
    }
    // An emulator shows the host's CPU here, or one with the implementer's code that Arm reserves for software.
    let is_hardware = |line: String| line.starts_with("CPU implementer") && !line.ends_with("0x00");
    let cpus = std::fs::File::open("/proc/cpuinfo");
    cpus.is_ok_and(|cpus| !BufReader::new(cpus).lines().map_while(Result::ok).any(is_hardware))
}

impl CpuFeatures {
    /// The features of the CPU that this process runs on.
    #[cfg(target_arch = "aarch64")]
    pub fn detect() -> CpuFeatures {
        use std::arch::is_aarch64_feature_detected as has;
        CpuFeatures { lse: has!("lse"), lse2: has!("lse2"), is_emulated: is_emulated(), vector_limit: None }
    }

    /// What generated code needs and the CPU lacks.
    pub fn missing(&self) -> Option<&'static str> {
        (!self.lse).then_some("the atomic instructions of Armv8.1 (LSE)")
    }

    /// `-XX:UseAVX` means nothing here.
    #[must_use]
    pub fn limit_avx(self, _level: u32) -> CpuFeatures {
        self
    }

    pub fn avx_level(&self) -> u32 {
        0
    }

    /// Applies `-XX:MaxVectorSize`.
    #[must_use]
    pub fn limit_vector_bytes(self, bytes: u32) -> CpuFeatures {
        CpuFeatures { vector_limit: Some(bytes), ..self }
    }

    /// The extensions by which the Vector API chooses its math functions, under its names for them.
    pub fn vector_extensions(&self) -> Vec<&'static str> {
        vec!["asimd"]
    }

    /// The widest vector that the compiler may use.
    pub fn max_vector_bytes(&self) -> u32 {
        self.vector_limit.map_or(16, |limit| 1 << limit.clamp(1, 16).ilog2())
    }

    /// How wide the vectors are that optimized code computes with; zero if it does not.
    pub fn vector_register_bytes(&self) -> u32 {
        if self.max_vector_bytes() == 16 { 16 } else { 0 }
    }

    pub fn has_mask_registers(&self) -> bool {
        false
    }

    pub fn vector_registers(&self) -> u32 {
        32
    }

    pub fn has_pair_products(&self) -> bool {
        false
    }

    /// No lanes are as large: NEON cannot compress a vector.
    pub fn least_compressed_lane(&self) -> u32 {
        16
    }

    pub fn reorders_stores(&self) -> bool {
        true
    }

    pub fn has_fma(&self) -> bool {
        true
    }

    pub fn has_rounding(&self) -> bool {
        true
    }

    pub fn has_bit_counts(&self) -> bool {
        true
    }
}
