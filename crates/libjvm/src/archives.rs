//! The library's questions about class data sharing. Sleipnir uses no archive, and answers as HotSpot does without one.

use jni::entry;
use runtime::JResult;

macro_rules! without_archive {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            0
        }
    )*};
}

without_archive! {
    JVM_GetCDSConfigStatus JVM_InitializeFromArchive JVM_GetRandomSeedForDumping JVM_NeedsClassInitBarrierForCDS
    JVM_LogLambdaFormInvoker JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
    JVM_AOTEndRecording
}

macro_rules! needs_archive {
    ($($name:ident)*) => {entry! {$(
        fn $name(t) -> JResult<()> {
            Err(t.throw("java/lang/UnsupportedOperationException", "Sleipnir does not support class data sharing"))
        }
    )*}};
}

needs_archive!(JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive);
