//! Levels, tags, and the sets of tags that messages have.

/// The tags of HotSpot 25 and 28. Start scripts name them, so all are accepted.
const TAGS: &str = include_str!("tags.txt");

/// An output that is set to a level takes that one and the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl Level {
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Off];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

pub(crate) fn all_tags() -> impl Iterator<Item = &'static str> + Clone {
    TAGS.split_ascii_whitespace()
}

macro_rules! tag_sets {
    ($($name:ident $tags:literal $about:literal,)*) => {
        /// Every kind of message. To add one, add a line here and a row to docs/logging.md.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TagSet {
            $(#[doc = $about] $name,)*
        }

        impl TagSet {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// With commas between them.
            pub fn tags(self) -> &'static str {
                [$($tags,)*][self as usize]
            }

            pub(crate) fn about(self) -> &'static str {
                [$($about,)*][self as usize]
            }
        }
    };
}

tag_sets! {
    Aot "aot" "What is read from the cache for warm starts, and written to it",
    Arguments "arguments" "The options that the VM was started with",
    ClassInit "class,init" "Each class that is initialized",
    ClassLoad "class,load" "Each class that is loaded",
    ClassLoadCause "class,load,cause" "The stack that loads a class named by -XX:LogClassLoadingCauseFor",
    ClassUnload "class,unload" "Each class that is unloaded",
    Deoptimization "deoptimization" "Optimized code that is given up, and why",
    Exceptions "exceptions" "Each exception that is thrown",
    Gc "gc" "One line for each collection",
    GcCpu "gc,cpu" "The processor time of each collection",
    GcExit "gc,exit" "The heap at exit",
    GcHeap "gc,heap" "The generations before and after each collection",
    GcMarking "gc,marking" "What each pause does for a concurrent cycle",
    GcInit "gc,init" "The machine and the heap's limits",
    GcMetaspace "gc,metaspace" "Class metadata before and after each collection",
    GcStart "gc,start" "The start of each collection",
    GcTask "gc,task" "How the threads of each collection have shared its work",
    Jfr "jfr" "Flight Recorder",
    JfrDcmd "jfr,dcmd" "Flight Recorder's commands",
    JfrEvent "jfr,event" "Flight Recorder's events",
    JfrMetadata "jfr,metadata" "Flight Recorder's event types",
    JfrMethodTrace "jfr,methodtrace" "Flight Recorder's method tracing",
    JfrPeriodic "jfr,periodic" "Flight Recorder's periodic events",
    JfrSetting "jfr,setting" "Flight Recorder's settings",
    JfrStartup "jfr,startup" "The recordings of -XX:StartFlightRecording",
    JfrSystem "jfr,system" "Flight Recorder's own workings",
    JfrSystemBytecode "jfr,system,bytecode" "The same, for generated code",
    JfrSystemEvent "jfr,system,event" "The same, for events",
    JfrSystemMetadata "jfr,system,metadata" "The same, for event types",
    JfrSystemParser "jfr,system,parser" "The same, for reading recordings",
    JfrSystemPeriodic "jfr,system,periodic" "The same, for periodic events",
    JfrSystemSampling "jfr,system,sampling" "The same, for sampling",
    JfrSystemSetting "jfr,system,setting" "The same, for settings",
    JfrSystemStreaming "jfr,system,streaming" "The same, for streams",
    JfrSystemThrottle "jfr,system,throttle" "The same, for throttling",
    JitCompilation "jit,compilation" "Each method that is optimized",
    JniResolve "jni,resolve" "Each native method that is linked",
    Logging "logging" "The logs themselves",
    ModuleLoad "module,load" "Each module that is defined",
    OsContainer "os,container" "The processors and memory that the VM may use",
    OsThread "os,thread" "Each thread that starts or ends",
    RedefineClassLoad "redefine,class,load" "Each class that an agent redefines",
    Safepoint "safepoint" "Each stop of all threads",
    StartupTime "startuptime" "The steps of start-up",
    ValueBasedClasses "valuebasedclasses" "Each lock that -XX:DiagnoseSyncOnValueBasedClasses=2 finds",
}

impl TagSet {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// `tags` as [`Self::tags`] gives them.
    pub fn named(tags: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|set| set.tags() == tags)
    }
}
