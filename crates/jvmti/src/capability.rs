//! `jvmtiCapabilities`.

/// In the order of their bits.
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "the VM always does what some of them ask for")]
pub(crate) enum Capability {
    TagObjects,
    FieldModificationEvents,
    FieldAccessEvents,
    GetBytecodes,
    GetSyntheticAttribute,
    GetOwnedMonitorInfo,
    GetCurrentContendedMonitor,
    GetMonitorInfo,
    PopFrame,
    RedefineClasses,
    SignalThread,
    GetSourceFileName,
    GetLineNumbers,
    GetSourceDebugExtension,
    AccessLocalVariables,
    MaintainOriginalMethodOrder,
    SingleStepEvents,
    ExceptionEvents,
    FramePopEvents,
    BreakpointEvents,
    Suspend,
    RedefineAnyClass,
    GetCurrentThreadCpuTime,
    GetThreadCpuTime,
    MethodEntryEvents,
    MethodExitEvents,
    AllClassHookEvents,
    CompiledMethodLoadEvents,
    MonitorEvents,
    VmObjectAllocEvents,
    NativeMethodBindEvents,
    GarbageCollectionEvents,
    ObjectFreeEvents,
    ForceEarlyReturn,
    GetOwnedMonitorStackDepthInfo,
    GetConstantPool,
    SetNativeMethodPrefix,
    RetransformClasses,
    RetransformAnyClass,
    ResourceExhaustionHeapEvents,
    ResourceExhaustionThreadsEvents,
    EarlyVmStart,
    EarlyClassHookEvents,
    SampledObjectAllocEvents,
    SupportVirtualThreads,
    SupportValueObjects,
}

use Capability::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Capabilities(u64);

/// As C has them.
pub(crate) type Bitfields = [u32; 4];

impl Capabilities {
    /// They need code that can stop at any instruction, which is decided before the first class is loaded.
    pub const DEBUGGING: Self = Self::of(&[
        FieldModificationEvents,
        FieldAccessEvents,
        PopFrame,
        AccessLocalVariables,
        SingleStepEvents,
        ExceptionEvents,
        FramePopEvents,
        BreakpointEvents,
        MethodEntryEvents,
        MethodExitEvents,
        ForceEarlyReturn,
    ]);
    /// With these, threads must look out for orders.
    pub const OVER_THREADS: Self = Self::DEBUGGING.with(Self::of(&[Suspend, SignalThread, SupportVirtualThreads]));
    /// Only one environment at a time may have each.
    pub const EXCLUSIVE: Self = Self::of(&[Suspend, SampledObjectAllocEvents]);

    pub const fn of(mut list: &[Capability]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = list {
            (bits, list) = (bits | 1 << *first as u32, rest);
        }
        Self(bits)
    }

    pub fn all_of_jdk(version: u16) -> Self {
        let last = if version >= 28 { SupportValueObjects } else { SupportVirtualThreads };
        Self((2 << last as u32) - 1)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, capability: Capability) -> bool {
        self.0 >> capability as u32 & 1 != 0
    }

    pub fn from_c(&[low, high, ..]: &Bitfields) -> Self {
        Self(u64::from(high) << 32 | u64::from(low))
    }

    pub fn to_c(self) -> Bitfields {
        [self.0 as u32, (self.0 >> 32) as u32, 0, 0]
    }
}
