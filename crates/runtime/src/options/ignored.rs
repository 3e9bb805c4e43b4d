//! Options that are accepted and have no effect, and options that are refused because their feature is missing.

const IGNORED_FLAGS: &str = "\
    UseG1GC UseParallelGC UseSerialGC UseZGC UseShenandoahGC ZGenerational MaxGCPauseMillis GCTimeRatio ConcGCThreads \
    NewRatio SurvivorRatio TargetSurvivorRatio MaxTenuringThreshold InitiatingHeapOccupancyPercent MinHeapSize \
    SoftMaxHeapSize MinHeapFreeRatio MaxHeapFreeRatio InitialRAMPercentage AdaptiveSizePolicyWeight \
    UseAdaptiveSizePolicy UseGCOverheadLimit ParallelRefProcEnabled ExplicitGCInvokesConcurrent UseStringDeduplication \
    SoftRefLRUPolicyMSPerMB AlwaysPreTouch UseNUMA UseLargePages UseTransparentHugePages UseTLAB ResizeTLAB \
    UseCondCardMark UseCompressedClassPointers UseCompactObjectHeaders MetaspaceSize \
    CompressedClassSpaceSize StringTableSize ReservedCodeCacheSize InitialCodeCacheSize UseCodeCacheFlushing \
    SegmentedCodeCache TieredCompilation MaxInlineLevel MaxInlineSize FreqInlineSize InlineSmallCode \
    OptimizeStringConcat OmitStackTraceInFastThrow PreserveFramePointer DebugNonSafepoints \
    UseCountedLoopSafepoints UnlockDiagnosticVMOptions UnlockExperimentalVMOptions \
    SharedArchiveFile AutoCreateSharedArchive VerifySharedSpaces AOTCache AOTMode AOTClassLinking UsePerfData \
    PerfDisableSharedMem DisableAttachMechanism EnableDynamicAgentLoading DisplayVMOutput DisplayVMOutputToStderr \
    DisplayVMOutputToStdout HeapDumpOnOutOfMemoryError HeapDumpPath ErrorFile CreateCoredumpOnCrash \
    NativeMemoryTracking PrintWarnings PrintGCDetails \
    GCTimeLimit GCHeapFreeLimit GCPauseIntervalMillis GCLockerRetryAllocationCount InitialTenuringThreshold \
    InitialSurvivorRatio OldSize PretenureSizeThreshold ScavengeBeforeFullGC UseDynamicNumberOfGCThreads \
    ShrinkHeapInSteps ClassUnloadingWithConcurrentMark StringDeduplicationAgeThreshold TLABSize MinTLABSize \
    ZCollectionInterval ZAllocationSpikeTolerance ZFragmentationLimit ZProactive ZUncommit ZUncommitDelay \
    ObjectAlignmentInBytes CompactStrings LargePageSizeInBytes UseNUMAInterleaving AlwaysPreTouchStacks \
    AlwaysActAsServerClassMachine NeverActAsServerClassMachine MinMetaspaceFreeRatio MaxMetaspaceFreeRatio \
    TrimNativeHeapInterval ContendedPaddingWidth EnableContended AllocatePrefetchStyle AllocatePrefetchDistance \
    UseThreadPriorities ThreadPriorityPolicy UseCriticalJavaThreadPriority VMThreadStackSize CompilerThreadStackSize \
    StackShadowPages GuaranteedSafepointInterval SafepointTimeout SafepointTimeoutDelay MaxFDLimit \
    AllowParallelDefineClass AllowRedefinitionToAddDeleteMethods LockingMode UseHeavyMonitors hashCode \
    CICompilerCountPerCPU UseDynamicNumberOfCompilerThreads NonNMethodCodeHeapSize ProfiledCodeHeapSize \
    NonProfiledCodeHeapSize DontCompileHugeMethods CompileThresholdScaling PerMethodRecompilationCutoff \
    PerBytecodeRecompilationCutoff MaxNodeLimit NodeLimitFudgeFactor MaxRecursiveInlineLevel MaxTrivialSize \
    TypeProfileLevel TypeProfileWidth LoopStripMiningIter LoopUnrollLimit DoEscapeAnalysis EliminateAllocations \
    EliminateLocks EliminateAutoBox UseSuperWord OptimizeFill TrustFinalNonStaticFields UseFMA UseSSE UseAES \
    UseAESIntrinsics UseAESCTRIntrinsics UseCRC32Intrinsics UseSHA UseOnStackReplacement UseFastJNIAccessors \
    EnableJVMCI UseJVMCICompiler ArchiveClassesAtExit SharedClassListFile OnError \
    ShowMessageBoxOnError SuppressFatalErrorMessage ErrorFileToStderr ErrorFileToStdout HeapDumpBeforeFullGC \
    HeapDumpAfterFullGC HeapDumpGzipLevel PrintClassHistogram PrintConcurrentLocks PrintVMOptions LogVMOutput LogFile \
    StartAttachListener";

/// Tuning flags of collectors and tiers that Sleipnir does not have.
const IGNORED_FLAG_PREFIXES: [&str; 5] = ["G1", "Shenandoah", "Tier0", "Tier3", "Tier4"];

const IGNORED_OPTION_PREFIXES: [&str; 9] = [
    "-Xshare:",
    "-Xloggc:",
    "-Xnoclassgc",
    "-verbose:jni",
    "-verbose:module",
    "-Xdebug",
    "-Xnoagent",
    "-Xfuture",
    "--illegal-access=",
];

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
