//! The natives of `jdk.internal.reflect.ConstantPool`, through which the library reads annotations.

use classfile::{Constant, MemberRef, Name};
use runtime::reflect::{field_object, map_to_array, method_object};
use runtime::{Class, Form, Handle, JResult, Thread, Thrown, field_offset, known_class, loaded_class, resolve, vm};

const POOL: &str = "jdk/internal/reflect/ConstantPool";

#[derive(Clone, Copy)]
struct Entry {
    class: &'static Class,
    index: u16,
    constant: Constant<'static>,
}

fn holder(t: &Thread, pool: Handle) -> &'static Class {
    Class::of_mirror(t.get_ref(pool, field_offset!(POOL, "vmholder")).expect("a pool's class"))
}

/// JDK 25 passes one more argument before the index.
fn entry_at(t: &mut Thread, pool: Handle, arguments: [usize; 2]) -> JResult<Entry> {
    let class = holder(t, pool);
    let index = arguments[usize::from(vm().jdk < 28)] as i32;
    match u16::try_from(index).ok().filter(|&index| (1..class.file.pool.len()).contains(&index.into())) {
        Some(index) => Ok(Entry { class, index, constant: class.file.pool.get(index) }),
        None => Err(t.throw("java/lang/IllegalArgumentException", "Constant pool index out of bounds")),
    }
}

fn wrong_type(t: &mut Thread) -> Thrown {
    t.throw("java/lang/IllegalArgumentException", "Wrong type at constant pool index")
}

fn strings(t: &mut Thread, names: &[Name]) -> JResult<Handle> {
    map_to_array(t, loaded_class!("java/lang/String"), names, |t, &name| t.new_string_from_name(name))
}

impl Entry {
    fn class_at(self, t: &mut Thread, index: u16, load: bool) -> JResult<Option<&'static Class>> {
        if load { resolve::class(t, self.class, index).map(Some) } else { Ok(resolve::peek_class(self.class, index)) }
    }

    fn member(self) -> MemberRef<'static> {
        self.class.file.pool.member_ref(self.index)
    }

    /// A `Field`, `Method` or `Constructor`.
    fn reflected_member(self, t: &mut Thread, load: bool) -> JResult<Option<Handle>> {
        let MemberRef { class_index, name, descriptor, .. } = self.member();
        let Some(class) = self.class_at(t, class_index, load)? else { return Ok(None) };
        let (object, kind) = match self.constant {
            Constant::FieldRef { .. } => {
                (class.find_field(name, descriptor).map(|field| field_object(t, field)), "field")
            }
            _ => (class.find_method(name, descriptor).map(|method| method_object(t, method)), "method"),
        };
        let missing =
            |t: &mut Thread| t.throw("java/lang/RuntimeException", format!("Unable to look up {kind} in target class"));
        object.unwrap_or_else(|| Err(missing(t))).map(Some)
    }
}

/// Defines a function for each accessor. An entry that does not match its pattern is an `IllegalArgumentException`.
macro_rules! accessors {
    ($($name:ident($t:ident, $entry:ident: $pattern:pat) -> $result:ty = $body:expr;)*) => {
        crate::entry! {$(
            fn $name($t, pool: Handle, second: usize, third: usize) -> JResult<$result> {
                let $entry = entry_at($t, pool, [second, third])?;
                #[allow(unreachable_patterns)]
                match $entry.constant {
                    $pattern => $body,
                    _ => Err(wrong_type($t)),
                }
            }
        )*}
    };
}

use Constant::{FieldRef, InterfaceMethodRef, InvokeDynamic, MethodRef};

accessors! {
    JVM_ConstantPoolGetTagAt(t, entry: _) -> u8 = Ok(entry.class.file.pool.tag(entry.index));
    JVM_ConstantPoolGetIntAt(t, entry: Constant::Integer(value)) -> i32 = Ok(value);
    JVM_ConstantPoolGetLongAt(t, entry: Constant::Long(value)) -> i64 = Ok(value);
    JVM_ConstantPoolGetFloatAt(t, entry: Constant::Float(value)) -> f32 = Ok(value);
    JVM_ConstantPoolGetDoubleAt(t, entry: Constant::Double(value)) -> f64 = Ok(value);
    JVM_ConstantPoolGetUTF8At(t, entry: Constant::Utf8(text)) -> Handle = t.new_string_from_name(text);
    JVM_ConstantPoolGetStringAt(t, entry: Constant::String { .. }) -> Option<Handle> =
        Ok(resolve::string(t, entry.class, entry.index)?.get(t));
    JVM_ConstantPoolGetClassAt(t, entry: Constant::Class { .. }) -> Option<&'static Class> =
        entry.class_at(t, entry.index, true);
    JVM_ConstantPoolGetClassAtIfLoaded(t, entry: Constant::Class { .. }) -> Option<&'static Class> =
        entry.class_at(t, entry.index, false);
    JVM_ConstantPoolGetFieldAt(t, entry: FieldRef { .. }) -> Option<Handle> = entry.reflected_member(t, true);
    JVM_ConstantPoolGetFieldAtIfLoaded(t, entry: FieldRef { .. }) -> Option<Handle> = entry.reflected_member(t, false);
    JVM_ConstantPoolGetMethodAt(t, entry: MethodRef { .. } | InterfaceMethodRef { .. }) -> Option<Handle> =
        entry.reflected_member(t, true);
    JVM_ConstantPoolGetMethodAtIfLoaded(t, entry: MethodRef { .. } | InterfaceMethodRef { .. }) -> Option<Handle> =
        entry.reflected_member(t, false);
    JVM_ConstantPoolGetClassRefIndexAt(t, entry: FieldRef { .. } | MethodRef { .. } | InterfaceMethodRef { .. }) -> i32 =
        Ok(entry.member().class_index.into());
    JVM_ConstantPoolGetMemberRefInfoAt(t, entry: FieldRef { .. } | MethodRef { .. } | InterfaceMethodRef { .. }) -> Handle = {
        let member = entry.member();
        strings(t, &[entry.class.file.pool.class_name(member.class_index), member.name, member.descriptor])
    };
    JVM_ConstantPoolGetNameAndTypeRefIndexAt(
        t,
        entry: FieldRef { name_and_type, .. }
            | MethodRef { name_and_type, .. }
            | InterfaceMethodRef { name_and_type, .. }
            | InvokeDynamic { name_and_type, .. }
    ) -> i32 = Ok(name_and_type.into());
    JVM_ConstantPoolGetNameAndTypeRefInfoAt(t, entry: Constant::NameAndType { .. }) -> Handle =
        strings(t, &<[Name; 2]>::from(entry.class.file.pool.name_and_type(entry.index)));
}

crate::entry! {
    fn JVM_GetClassConstantPool(t, class: &'static Class) -> JResult<Option<Handle>> {
        let Form::Instance = class.form else { return Ok(None) };
        let pool_class = known_class!(t, POOL)?;
        let pool = t.new_instance(pool_class)?;
        t.set_ref(pool, field_offset!(POOL, "vmholder"), class.mirror());
        Ok(Some(pool))
    }

    fn JVM_ConstantPoolGetSize(t, pool: Handle) -> JResult<i32> {
        Ok(holder(t, pool).file.pool.len() as i32)
    }
}
