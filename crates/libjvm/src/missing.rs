//! The `JVM_*` functions that are not implemented. The JDK's libraries load only if all are exported; calling one
//! throws.

use jni::entry::with_current_thread;

macro_rules! missing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            let message = concat!("Sleipnir does not implement ", stringify!($name));
            with_current_thread::<usize>(|t| Err(t.throw("java/lang/UnsupportedOperationException", message)))
        }
    )*};
}

missing! {
    JVM_FindClassFromClass
    JVM_GetCPClassNameUTF
    JVM_GetCPFieldClassNameUTF
    JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF
    JVM_GetCPMethodClassNameUTF
    JVM_GetCPMethodModifiers
    JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF
    JVM_GetClassCPEntriesCount
    JVM_GetClassCPTypes
    JVM_GetClassFieldsCount
    JVM_GetClassMethodsCount
    JVM_GetClassNameUTF
    JVM_GetFieldIxModifiers
    JVM_GetMethodIxArgsSize
    JVM_GetMethodIxByteCode
    JVM_GetMethodIxByteCodeLength
    JVM_GetMethodIxExceptionIndexes
    JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength
    JVM_GetMethodIxExceptionsCount
    JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack
    JVM_GetMethodIxModifiers
    JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF
    JVM_IsConstructorIx
    JVM_IsSameClassPackage
    JVM_IsVMGeneratedMethodIx

    JVM_ReleaseUTF
}
