//! The `-XX` flags that the VM reads. To add one, add a line here and a row to docs/options.md, and take it out of
//! `other_flags.txt` if it is HotSpot's.

use crate::values::{FlagError, FlagType, Setting};

macro_rules! flags {
    ($($(#[$doc:meta])* $name:literal $field:ident: $type:ty = $default:expr;)*) => {
        #[derive(Debug)]
        pub struct Flags {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Flags {
            /// Each flag's name, and what HotSpot calls its type.
            pub(crate) const DECLARED: &[(&str, &str)] = &[$(($name, <$type>::NAME)),*];

            pub(crate) fn set(&mut self, name: &str, setting: Setting) -> Result<(), FlagError> {
                match name {
                    $($name => self.$field = FlagType::from_setting(setting)?,)*
                    _ => {}
                }
                Ok(())
            }

            /// A flag's value as text, by HotSpot's name for it.
            pub(crate) fn get(&self, name: &str) -> Option<String> {
                match name {
                    $($name => Some(self.$field.to_text()),)*
                    _ => None,
                }
            }
        }
    };
}

flags! {
    // Memory and threads.
    /// Bytes. Ask `Options::heap_limit`, which knows the default.
    "MaxHeapSize" max_heap_size: Option<usize> = None;
    "InitialHeapSize" initial_heap_size: Option<usize> = None;
    /// Ask `Options::initial_heap`, as for the one before and the one after.
    "InitialRAMPercentage" initial_ram_percentage: f64 = 0.0;
    "MinHeapSize" min_heap_size: usize = 0;
    /// A bound for the default limit, unless it is zero.
    "ErgoHeapSizeLimit" default_heap_bound: usize = 0;
    "AlwaysPreTouch" always_pre_touch: bool = false;
    /// Off: `-Xnoclassgc`.
    "ClassUnloading" class_unloading: bool = true;
    /// Ask `Options::pause_goal`, as for the next four.
    "MaxGCPauseMillis" max_gc_pause_millis: Option<u32> = None;
    "UseZGC" use_zgc: bool = false;
    "UseShenandoahGC" use_shenandoah_gc: bool = false;
    "UseParallelGC" use_parallel_gc: bool = false;
    "UseSerialGC" use_serial_gc: bool = false;
    /// Zero for a quarter of those that collect in a pause.
    "ConcGCThreads" concurrent_gc_threads: u32 = 0;
    "ExplicitGCInvokesConcurrent" explicit_gc_invokes_concurrent: bool = false;
    "NewSize" new_size: Option<usize> = None;
    "MaxNewSize" max_new_size: Option<usize> = None;
    "MaxRAM" max_ram: Option<usize> = None;
    "MaxRAMPercentage" max_ram_percentage: f64 = 25.0;
    /// Takes the place of `MaxRAMPercentage` on a very small machine.
    "MinRAMPercentage" min_ram_percentage: f64 = 50.0;
    /// Kilobytes. Ask `Options::stack_size`.
    "ThreadStackSize" thread_stack_size: usize = 1024;
    "MaxDirectMemorySize" max_direct_memory_size: Option<usize> = None;
    "MaxMetaspaceSize" max_metaspace_size: Option<usize> = None;
    /// Ask `os::Resources::processors`.
    "ActiveProcessorCount" active_processor_count: i32 = -1;
    "ParallelGCThreads" parallel_gc_threads: Option<u32> = None;
    "UseContainerSupport" use_container_support: bool = true;
    "UseCompressedOops" use_compressed_oops: bool = true;
    "DisableExplicitGC" disable_explicit_gc: bool = false;
    "ExitOnOutOfMemoryError" exit_on_out_of_memory_error: bool = false;
    "CrashOnOutOfMemoryError" crash_on_out_of_memory_error: bool = false;
    /// Shell commands, in which `%p` stands for the process id.
    "OnOutOfMemoryError" on_out_of_memory_error: String = String::new();
    "UseFieldFlattening" use_field_flattening: bool = true;
    "UseArrayFlattening" use_array_flattening: bool = true;
    "UseAdaptiveArrays" use_adaptive_arrays: bool = true;

    // The process.
    "AdjustStackSizeForTLS" adjust_stack_size_for_tls: bool = false;
    "MaxFDLimit" max_fd_limit: bool = true;
    "UseSignalChaining" use_signal_chaining: bool = true;
    "AllowUserSignalHandlers" allow_user_signal_handlers: bool = false;
    /// Ask `Options::restores_float_mode`, as for the next.
    "RestoreMXCSROnJNICalls" restore_mxcsr: bool = false;
    "AlwaysRestoreFPU" always_restore_fpu: bool = false;
    "SelfDestructTimer" self_destruct_minutes: f64 = 0.0;
    "TrimNativeHeapInterval" trim_native_heap_millis: u32 = 0;
    "DisableAttachMechanism" disable_attach_mechanism: bool = false;
    "StartAttachListener" start_attach_listener: bool = false;
    "EnableDynamicAgentLoading" enable_dynamic_agent_loading: bool = true;
    /// Any `com.sun.management` property turns it on.
    "ManagementServer" management_server: bool = false;
    "UsePerfData" use_perf_data: bool = true;
    "PerfDisableSharedMem" perf_disable_shared_mem: bool = false;
    "PerfDataMemorySize" perf_data_memory_size: i32 = 32768;
    "PerfDataSaveToFile" perf_data_save_to_file: bool = false;
    "PerfDataSaveFile" perf_data_save_file: String = String::new();
    "AltTempDir" alt_temp_dir: String = String::new();
    "DisplayVMOutput" display_vm_output: bool = true;
    "DisplayVMOutputToStderr" display_vm_output_to_stderr: bool = false;
    "DisplayVMOutputToStdout" display_vm_output_to_stdout: bool = false;
    "PrintWarnings" print_warnings: bool = true;

    // Warm starts.
    /// Or `off`.
    "CacheFolder" cache_folder: Option<String> = None;
    /// This and the next six name HotSpot's files, and say what to do with them.
    "AOTCache" aot_cache: Option<String> = None;
    "AOTCacheOutput" aot_cache_output: Option<String> = None;
    "AOTConfiguration" aot_configuration: Option<String> = None;
    "AOTMode" aot_mode: String = String::new();
    "SharedArchiveFile" shared_archive_file: Option<String> = None;
    "ArchiveClassesAtExit" archive_classes_at_exit: Option<String> = None;
    "AOTClassLinking" aot_class_linking: bool = false;
    "AutoCreateSharedArchive" auto_create_shared_archive: bool = false;

    // Logs. Ask `Options::logs`.
    "PrintGC" print_gc: bool = false;
    "PrintGCDetails" print_gc_details: bool = false;
    "TraceDeoptimization" trace_deoptimization: bool = false;
    /// A part of a class's name, or `*`.
    "LogClassLoadingCauseFor" log_class_loading_cause_for: Option<String> = None;
    "AsyncLogBufferSize" async_log_buffer_size: usize = 2 << 20;
    "LogVMOutput" log_vm_output: bool = false;
    "LogFile" log_file: Option<String> = None;
    "PrintFieldLayout" print_field_layout: bool = false;

    // Looking for trouble.
    /// A part of the class's name, and one of the message.
    "AbortVMOnException" abort_on_exception: Option<String> = None;
    "AbortVMOnExceptionMessage" abort_on_exception_message: String = String::new();
    "SafepointTimeout" safepoint_timeout: bool = false;
    "SafepointTimeoutDelay" safepoint_timeout_millis: f64 = 10_000.0;
    "AbortVMOnSafepointTimeout" abort_on_safepoint_timeout: bool = false;
    "AbortVMOnVMOperationTimeout" abort_on_long_safepoint: bool = false;
    "AbortVMOnVMOperationTimeoutDelay" long_safepoint_millis: u32 = 1000;
    "HandshakeTimeout" handshake_timeout_millis: u32 = 0;
    "ExtensiveErrorReports" extensive_error_reports: bool = false;
    "ShowCarrierFrames" show_carrier_frames: bool = false;
    "PrintCodeCacheOnCompilation" print_code_cache_on_compilation: bool = false;
    "PrintStringTableStatistics" print_string_table_statistics: bool = false;
    "PrintFlagsRanges" print_flags_ranges: bool = false;
    "PrintStubCode" print_stub_code: bool = false;
    "PrintMethodData" print_profiles: bool = false;
    /// Locking such an object is fatal at 1, and logged at 2.
    "DiagnoseSyncOnValueBasedClasses" diagnose_value_based_locks: u32 = 0;
    /// `all`, or names of functions and events with commas between them.
    "TraceJVMTI" trace_jvmti: String = String::new();
    "VerifyStringTableAtExit" verify_string_table_at_exit: bool = false;
    "PauseAtStartup" pause_at_startup: bool = false;
    "PauseAtExit" pause_at_exit: bool = false;
    /// Ask `Options::malloc_limit`.
    "MallocLimit" malloc_limit_text: String = String::new();
    /// Ask `Options::verifies_heap`, as for the next two.
    "VerifyDuringGC" verify_during_gc: bool = false;
    "VerifyDuringStartup" verify_during_startup: bool = false;
    "VerifyBeforeExit" verify_before_exit: bool = false;

    // Crashes.
    "ErrorFile" error_file: String = String::new();
    "ErrorFileToStderr" error_file_to_stderr: bool = false;
    "ErrorFileToStdout" error_file_to_stdout: bool = false;
    "ShowMessageBoxOnError" show_message_box_on_error: bool = false;
    "ErrorLogTimeout" error_log_timeout_seconds: u32 = 120;
    "SuppressFatalErrorMessage" suppress_fatal_error_message: bool = false;
    /// As `OnOutOfMemoryError`.
    "OnError" on_error: String = String::new();
    "CreateCoredumpOnCrash" create_coredump_on_crash: bool = true;

    // Compilers.
    "UseCompiler" use_compiler: bool = true;
    "TieredStopAtLevel" tiered_stop_at_level: u32 = 4;
    /// Off (`-Xbatch`): a thread waits for the compilation that it asks for.
    "BackgroundCompilation" background_compilation: bool = true;
    "CICompilerCount" compiler_count: Option<u32> = None;
    "PrintCompilation" print_compilation: bool = false;
    "PrintInlining" print_inlining: bool = false;
    /// Print the machine code of every optimized method on standard error.
    "PrintAssembly" print_assembly: bool = false;
    /// At exit, print how much was compiled and how fast.
    "CITime" compiler_statistics: bool = false;
    /// Calls before a method is optimized. Turns of its loops count too.
    "CompileThreshold" compile_threshold: u32 = 2500;
    /// The file for the report, or `stderr`.
    "Explain" explain: Option<String> = None;
    /// Folders, with colons between them.
    "ExplainSourcePath" explain_source_path: String = String::new();
    /// The file for the samples.
    "Profile" profile: Option<String> = None;
    "ProfileInterval" profile_interval_millis: f64 = 5.0;
    "PerfMap" perf_map: bool = false;
    /// The folder for the jitdump.
    "PerfJitDump" perf_jit_dump: Option<String> = None;
    "PerfJitDumpInlining" perf_jit_dump_inlining: bool = false;
    "EnableVectorSupport" enable_vector_support: bool = true;
    "UseAVX" use_avx: Option<u32> = None;
    "MaxVectorSize" max_vector_size: Option<u32> = None;
    /// Names with commas between them. Ask `Options::intrinsic_disabled`.
    "DisableIntrinsic" disable_intrinsic: String = String::new();

    // The language runtime.
    "BytecodeVerificationLocal" bytecode_verification_local: bool = false;
    "BytecodeVerificationRemote" bytecode_verification_remote: bool = true;
    /// Ask `Options::shows_code_details`, since a bean can change it.
    "ShowCodeDetailsInExceptionMessages" show_code_details_in_exception_messages: bool = true;
    "MaxJavaStackTraceDepth" max_java_stack_trace_depth: u32 = 1024;
    "StackTraceInThrowable" stack_trace_in_throwable: bool = true;
    "JavaMonitorsInStackTrace" java_monitors_in_stack_trace: bool = true;
    "AllowParallelDefineClass" allow_parallel_define_class: bool = false;
    "RestrictReservedStack" restrict_reserved_stack: bool = true;
    "RestrictContended" restrict_contended: bool = true;
    "ShowHiddenFrames" show_hidden_frames: bool = false;
    /// `-Xcheck:jni`.
    "CheckJNICalls" check_jni: bool = false;
    /// `-Xrs`.
    "ReduceSignalUsage" reduce_signal_usage: bool = false;
    "IgnoreUnrecognizedVMOptions" ignore_unrecognized_vm_options: bool = false;

    "PrintVMOptions" print_vm_options: bool = false;
    "PrintFlagsInitial" print_flags_initial: bool = false;
    "PrintFlagsFinal" print_flags_final: bool = false;
    "PrintCommandLineFlags" print_command_line_flags: bool = false;
    /// Classes, with commas between them, whose layout is printed in place of running a program.
    "PrintLayout" print_layout: String = String::new();

    // Checks of the VM itself.
    /// Takes away what keeps flat values from tearing, to show that a test would notice.
    "TearFlatValues" tear_flat_values: bool = false;
    /// Optimized code treats about half of all class and object constants as having no 32-bit form.
    "StressNarrowConstants" stress_narrow_constants: bool = false;
    /// The optimizer adds the fences that a CPU needs if it reorders stores.
    "StressAdaptiveArrays" stress_adaptive_arrays: bool = false;
    "StressStoreFences" stress_store_fences: bool = false;
    /// Every optimization ends in a panic.
    "StressCompilerPanic" stress_compiler_panic: bool = false;
    "VerifyBeforeGC" verify_before_gc: bool = false;
    "VerifyAfterGC" verify_after_gc: bool = false;
    "StressMarking" stress_marking: bool = false;
    "StressGC" stress_gc: bool = false;
    "LendValues" lend_values: bool = true;
    "DeoptimizeALot" deoptimize_a_lot: bool = false;
    /// Optimized code deoptimizes by each of its frame states in turn.
    "DeoptimizeEach" deoptimize_each: bool = false;
    "AbortVMOnCompilationFailure" abort_on_compilation_failure: bool = false;
    "VerifyIR" verify_ir: bool = false;
}
