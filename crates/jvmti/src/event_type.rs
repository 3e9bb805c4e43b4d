//! `jvmtiEvent`: what each needs, when it is sent, and which of the runtime's events it comes from.

use runtime::events::EventKind;

use crate::capability::Capability;
use crate::phase::Phase;

pub(crate) struct Rules {
    pub capability: Option<Capability>,
    /// It can be enabled for single threads.
    pub is_per_thread: bool,
    pub first_phase: Phase,
    /// `None` if the VM listens for that anyway.
    pub source: Option<EventKind>,
}

macro_rules! event_types {
    ($(
        $name:ident = $number:literal from $phase:ident $(by $source:ident)? $(needs $capability:ident)?,
        per_thread: $is_per_thread:literal;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum EventType { $($name = $number,)* }

        impl EventType {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn rules(self) -> Rules {
                match self {
                    $(Self::$name => Rules {
                        capability: None$(.or(Some(Capability::$capability)))?,
                        is_per_thread: $is_per_thread,
                        first_phase: Phase::$phase,
                        source: None$(.or(Some(EventKind::$source)))?,
                    },)*
                }
            }
        }
    };
}

event_types! {
    // These three are HotSpot's extensions.
    VirtualThreadUnmount = 47 from Start by VirtualThreadUnmounting needs SupportVirtualThreads, per_thread: true;
    VirtualThreadMount = 48 from Start by VirtualThreadMounted needs SupportVirtualThreads, per_thread: true;
    ClassUnload = 49 from Start, per_thread: false;
    VmInit = 50 from Live, per_thread: false;
    VmDeath = 51 from Live, per_thread: false;
    ThreadStart = 52 from Start by ThreadStarted, per_thread: false;
    ThreadEnd = 53 from Start, per_thread: true;
    ClassFileLoadHook = 54 from Primordial by ClassFileRead, per_thread: false;
    ClassLoad = 55 from Start by ClassLoaded, per_thread: true;
    ClassPrepare = 56 from Start by ClassLinked, per_thread: true;
    VmStart = 57 from Start, per_thread: false;
    Exception = 58 from Live by ExceptionThrown needs ExceptionEvents, per_thread: true;
    ExceptionCatch = 59 from Live by ExceptionCaught needs ExceptionEvents, per_thread: true;
    SingleStep = 60 from Live by Stepped needs SingleStepEvents, per_thread: true;
    FramePop = 61 from Live by MethodExiting needs FramePopEvents, per_thread: true;
    Breakpoint = 62 from Live by BreakpointReached needs BreakpointEvents, per_thread: true;
    FieldAccess = 63 from Live by FieldAccessed needs FieldAccessEvents, per_thread: true;
    FieldModification = 64 from Live by FieldAccessed needs FieldModificationEvents, per_thread: true;
    MethodEntry = 65 from Live by MethodEntered needs MethodEntryEvents, per_thread: true;
    MethodExit = 66 from Live by MethodExiting needs MethodExitEvents, per_thread: true;
    NativeMethodBind = 67 from Primordial by NativeBound needs NativeMethodBindEvents, per_thread: false;
    CompiledMethodLoad = 68 from Start by CodePlaced needs CompiledMethodLoadEvents, per_thread: false;
    CompiledMethodUnload = 69 from Start by CodePlaced needs CompiledMethodLoadEvents, per_thread: false;
    DynamicCodeGenerated = 70 from Primordial by StubPlaced, per_thread: false;
    DataDumpRequest = 71 from Live by DumpRequested, per_thread: false;
    MonitorWait = 73 from Live by MonitorWaiting needs MonitorEvents, per_thread: true;
    MonitorWaited = 74 from Live by MonitorWaited needs MonitorEvents, per_thread: true;
    MonitorContendedEnter = 75 from Live by MonitorContended needs MonitorEvents, per_thread: true;
    MonitorContendedEntered = 76 from Live by MonitorEntered needs MonitorEvents, per_thread: true;
    ResourceExhausted = 80 from Live, per_thread: false;
    GarbageCollectionStart = 81 from Live by CollectionStarted needs GarbageCollectionEvents, per_thread: false;
    GarbageCollectionFinish = 82 from Live by CollectionDone needs GarbageCollectionEvents, per_thread: false;
    ObjectFree = 83 from Live by CollectionDone needs ObjectFreeEvents, per_thread: false;
    VmObjectAlloc = 84 from Live by ObjectMadeByVm needs VmObjectAllocEvents, per_thread: false;
    SampledObjectAlloc = 86 from Live by ObjectSampled needs SampledObjectAllocEvents, per_thread: true;
    VirtualThreadStart = 87 from Start by VirtualThreadStarted needs SupportVirtualThreads, per_thread: false;
    VirtualThreadEnd = 88 from Start needs SupportVirtualThreads, per_thread: true;
}

/// A bit for each [`EventType::index`].
pub(crate) type EventSet = u64;

impl EventType {
    pub const COUNT: usize = Self::VirtualThreadEnd.index() + 1;

    pub fn numbered(number: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|&event| event as i32 == number)
    }

    pub const fn index(self) -> usize {
        self as usize - Self::VirtualThreadUnmount as usize
    }

    pub fn bit(self) -> EventSet {
        1 << self.index()
    }

    pub fn is_extension(self) -> bool {
        self.index() < Self::VmInit.index()
    }
}
