//! Options that are accepted and have no effect, and options that are refused because their feature is missing.

const IGNORED_FLAGS: &str = "\
    UseG1GC UseParallelGC UseSerialGC UseZGC UseShenandoahGC ZGenerational MaxGCPauseMillis GCTimeRatio ConcGCThreads \
    NewRatio SurvivorRatio TargetSurvivorRatio MaxTenuringThreshold InitiatingHeapOccupancyPercent MinHeapSize \
    SoftMaxHeapSize MinHeapFreeRatio MaxHeapFreeRatio InitialRAMPercentage MinRAMPercentage AdaptiveSizePolicyWeight \
    UseAdaptiveSizePolicy UseGCOverheadLimit ParallelRefProcEnabled ExplicitGCInvokesConcurrent UseStringDeduplication \
    SoftRefLRUPolicyMSPerMB AlwaysPreTouch UseNUMA UseLargePages UseTransparentHugePages UseTLAB ResizeTLAB \
    UseCondCardMark UseCompressedClassPointers UseCompactObjectHeaders MetaspaceSize MaxMetaspaceSize \
    CompressedClassSpaceSize StringTableSize ReservedCodeCacheSize InitialCodeCacheSize UseCodeCacheFlushing \
    SegmentedCodeCache TieredCompilation MaxInlineLevel MaxInlineSize FreqInlineSize InlineSmallCode \
    OptimizeStringConcat AutoBoxCacheMax OmitStackTraceInFastThrow PreserveFramePointer DebugNonSafepoints \
    UseCountedLoopSafepoints RestrictContended UnlockDiagnosticVMOptions UnlockExperimentalVMOptions \
    SharedArchiveFile AutoCreateSharedArchive VerifySharedSpaces AOTCache AOTMode AOTClassLinking UsePerfData \
    PerfDisableSharedMem DisableAttachMechanism EnableDynamicAgentLoading DisplayVMOutput DisplayVMOutputToStderr \
    DisplayVMOutputToStdout HeapDumpOnOutOfMemoryError HeapDumpPath ErrorFile CreateCoredumpOnCrash \
    NativeMemoryTracking PrintWarnings PrintGCDetails";

/// Tuning flags of collectors that Sleipnir does not have.
const IGNORED_FLAG_PREFIXES: [&str; 2] = ["G1", "Shenandoah"];

const IGNORED_OPTION_PREFIXES: [&str; 6] =
    ["-Xshare:", "-Xcheck:jni", "-Xloggc:", "-Xnoclassgc", "-verbose:jni", "-verbose:module"];

const UNSUPPORTED: [(&str, &str); 9] = [
    ("-agentlib:jdwp", "the debugger"),
    ("-Xrunjdwp", "the debugger"),
    ("-agentlib:", "agents"),
    ("-agentpath:", "agents"),
    ("-javaagent:", "agents"),
    ("-Xrun", "agents"),
    ("-XX:StartFlightRecording", "Flight Recorder"),
    ("-XX:FlightRecorderOptions", "Flight Recorder"),
    ("-XX:+FlightRecorder", "Flight Recorder"),
];

pub(super) fn is_ignored_flag(name: &str) -> bool {
    IGNORED_FLAGS.split(' ').any(|flag| flag == name) || IGNORED_FLAG_PREFIXES.iter().any(|&p| name.starts_with(p))
}

pub(super) fn is_ignored_option(option: &str) -> bool {
    IGNORED_OPTION_PREFIXES.iter().any(|&prefix| option.starts_with(prefix))
}

/// The missing feature that an option asks for.
pub(super) fn unsupported_feature(option: &str) -> Option<&'static str> {
    UNSUPPORTED.iter().find(|entry| option.starts_with(entry.0)).map(|entry| entry.1)
}
