//! The `-XX` flags that have an effect. To add one, add a line to the table and a row to docs/options.md.

/// The text after a flag's name.
#[derive(Clone, Copy)]
pub(super) enum Setting<'a> {
    Switch(bool),
    Value(&'a str),
    Bare,
}

pub(super) enum FlagError {
    Unknown,
    UnexpectedSwitch,
    MissingSwitch,
    BadValue,
}

trait FlagType: Sized {
    const NAME: &str;

    fn from_text(text: &str) -> Option<Self>;
    fn to_text(&self) -> String;

    fn from_setting(setting: Setting) -> Result<Self, FlagError> {
        match setting {
            Setting::Value(text) => Self::from_text(text).ok_or(FlagError::BadValue),
            Setting::Switch(_) => Err(FlagError::UnexpectedSwitch),
            Setting::Bare => Err(FlagError::BadValue),
        }
    }
}

impl FlagType for bool {
    const NAME: &str = "bool";

    fn from_text(_: &str) -> Option<Self> {
        None
    }

    fn to_text(&self) -> String {
        self.to_string()
    }

    fn from_setting(setting: Setting) -> Result<Self, FlagError> {
        if let Setting::Switch(on) = setting { Ok(on) } else { Err(FlagError::MissingSwitch) }
    }
}

/// A decimal or hexadecimal number with an optional suffix `k`, `m`, `g` or `t` in either case.
pub(super) fn parse_size(text: &str) -> Option<usize> {
    let suffix = text.bytes().last()?.to_ascii_lowercase();
    let (digits, shift) = match b"kmgt".iter().position(|&letter| letter == suffix) {
        Some(index) => (&text[..text.len() - 1], 10 * (index + 1)),
        None => (text, 0),
    };
    let number = match digits.strip_prefix("0x") {
        Some(hex) => usize::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    number.ok()?.checked_mul(1 << shift)
}

macro_rules! flag_types {
    ($($type:ty, $name:literal => $parse:expr;)*) => {$(
        impl FlagType for $type {
            const NAME: &str = $name;

            fn from_text(text: &str) -> Option<Self> {
                $parse(text)
            }

            fn to_text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

flag_types! {
    usize, "size_t" => parse_size;
    u32, "uint" => |text| parse_size(text)?.try_into().ok();
    f64, "double" => |text: &str| text.parse().ok();
    String, "ccstr" => |text: &str| Some(text.to_owned());
}

/// `None` leaves the choice to the VM.
impl<T: FlagType> FlagType for Option<T> {
    const NAME: &str = T::NAME;

    fn from_text(text: &str) -> Option<Self> {
        T::from_text(text).map(Some)
    }

    fn to_text(&self) -> String {
        self.as_ref().map_or_else(|| "0".to_owned(), T::to_text)
    }
}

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
            pub const NAMES: &[&str] = &[$($name),*];

            pub(super) fn set(&mut self, name: &str, setting: Setting) -> Result<(), FlagError> {
                match name {
                    $($name => self.$field = FlagType::from_setting(setting)?,)*
                    _ => return Err(FlagError::Unknown),
                }
                Ok(())
            }

            /// What HotSpot calls the type of each flag.
            pub const TYPES: &[&str] = &[$(<$type>::NAME),*];

            /// A flag's value as text, by HotSpot's name for it.
            pub fn get(&self, name: &str) -> Option<String> {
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
    "ActiveProcessorCount" active_processor_count: Option<u32> = None;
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

    // Compilers.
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
    "PerfMap" perf_map: bool = false;
    "EnableVectorSupport" enable_vector_support: bool = true;
    "UseAVX" use_avx: Option<u32> = None;
    "MaxVectorSize" max_vector_size: Option<u32> = None;
    /// Names with commas between them. Ask `Options::intrinsic_disabled`.
    "DisableIntrinsic" disable_intrinsic: String = String::new();

    // The language runtime.
    "BytecodeVerificationLocal" bytecode_verification_local: bool = false;
    "BytecodeVerificationRemote" bytecode_verification_remote: bool = true;
    "ShowCodeDetailsInExceptionMessages" show_code_details_in_exception_messages: bool = true;
    "MaxJavaStackTraceDepth" max_java_stack_trace_depth: u32 = 1024;
    "RestrictContended" restrict_contended: bool = true;
    "ShowHiddenFrames" show_hidden_frames: bool = false;
    /// `-Xcheck:jni`.
    "CheckJNICalls" check_jni: bool = false;
    /// `-Xrs`.
    "ReduceSignalUsage" reduce_signal_usage: bool = false;
    "IgnoreUnrecognizedVMOptions" ignore_unrecognized_vm_options: bool = false;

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
    "StressStoreFences" stress_store_fences: bool = false;
    /// Every optimization ends in a panic.
    "StressCompilerPanic" stress_compiler_panic: bool = false;
    "StressGC" stress_gc: bool = false;
    "LendValues" lend_values: bool = true;
    "DeoptimizeALot" deoptimize_a_lot: bool = false;
    /// Optimized code deoptimizes by each of its frame states in turn.
    "DeoptimizeEach" deoptimize_each: bool = false;
    "AbortVMOnCompilationFailure" abort_on_compilation_failure: bool = false;
    "VerifyIR" verify_ir: bool = false;
}
