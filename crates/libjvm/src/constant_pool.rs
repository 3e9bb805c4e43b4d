//! The exports for constant pools.

use jni::entry;
use model::Class;
use natives::jdk::internal::reflect::constant_pool;
use runtime::{Handle, JResult, vm};

entry! {
    fn JVM_GetClassConstantPool(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        constant_pool::of(t, class)
    }

    fn JVM_ConstantPoolGetSize(t, pool: Handle) -> JResult<i32> {
        constant_pool::size(t, pool)
    }
}

/// Defines a function for each accessor of one entry.
macro_rules! accessors {
    ($($name:ident: $result:ty = $function:ident;)*) => {
        entry! {$(
            fn $name(t, pool: Handle, second: i32, third: i32) -> JResult<$result> {
                // JDK 25 passes one more argument before the index.
                let entry = constant_pool::entry_at(t, pool, if vm().jdk.version < 28 { third } else { second })?;
                constant_pool::$function(t, entry)
            }
        )*}
    };
}

accessors! {
    JVM_ConstantPoolGetTagAt: u8 = tag_at;
    JVM_ConstantPoolGetIntAt: i32 = int_at;
    JVM_ConstantPoolGetLongAt: i64 = long_at;
    JVM_ConstantPoolGetFloatAt: f32 = float_at;
    JVM_ConstantPoolGetDoubleAt: f64 = double_at;
    JVM_ConstantPoolGetUTF8At: Handle<'s> = utf8_at;
    JVM_ConstantPoolGetStringAt: Option<Handle<'s>> = string_at;
    JVM_ConstantPoolGetClassAt: Option<&'s Class> = class_at;
    JVM_ConstantPoolGetClassAtIfLoaded: Option<&'s Class> = class_at_if_loaded;
    JVM_ConstantPoolGetFieldAt: Option<Handle<'s>> = field_at;
    JVM_ConstantPoolGetFieldAtIfLoaded: Option<Handle<'s>> = field_at_if_loaded;
    JVM_ConstantPoolGetMethodAt: Option<Handle<'s>> = method_at;
    JVM_ConstantPoolGetMethodAtIfLoaded: Option<Handle<'s>> = method_at_if_loaded;
    JVM_ConstantPoolGetClassRefIndexAt: i32 = class_ref_index_at;
    JVM_ConstantPoolGetMemberRefInfoAt: Handle<'s> = member_ref_info_at;
    JVM_ConstantPoolGetNameAndTypeRefIndexAt: i32 = name_and_type_ref_index_at;
    JVM_ConstantPoolGetNameAndTypeRefInfoAt: Handle<'s> = name_and_type_ref_info_at;
}
