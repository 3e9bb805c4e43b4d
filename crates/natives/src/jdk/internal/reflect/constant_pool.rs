//! The natives of `jdk.internal.reflect.ConstantPool`, through which the library reads annotations.

use classfile::Constant::{FieldRef, InterfaceMethodRef, InvokeDynamic, MethodRef};
use classfile::{Constant, MemberRef, Name};
use model::{Class, ClassVersion, Form, field_offset, loaded_class};
use runtime::classes::resolve;
use runtime::{Handle, JResult, Mirrored, Thread, Thrown, known_class};

use crate::java::lang::reflect::{executable, field};

const POOL: &str = "jdk/internal/reflect/ConstantPool";

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pool: &'a ClassVersion,
    index: u16,
    constant: Constant<'a>,
}

fn holder<'s>(t: &Thread<'s>, pool: Handle) -> &'s Class {
    Handle::mirrored_class(t.get_ref(pool, field_offset!(POOL, "vmholder")).expect("a pool's class"))
}

pub fn entry_at<'s>(t: &mut Thread<'s>, pool: Handle, index: i32) -> JResult<Entry<'s>> {
    let class = holder(t, pool);
    match u16::try_from(index).ok().and_then(|index| Some((index, class.annotation_constant(index)?))) {
        Some((index, constant)) => Ok(Entry { pool: class.first_version(), index, constant }),
        None => Err(t.throw_illegal_argument("Constant pool index out of bounds")),
    }
}

fn wrong_type(t: &mut Thread) -> Thrown {
    t.throw_illegal_argument("Wrong type at constant pool index")
}

fn strings<'s>(t: &mut Thread<'s>, names: &[Name]) -> JResult<Handle<'s>> {
    t.map_to_array(loaded_class!("java/lang/String"), names, |t, &name| t.new_string_from_name(name).map(Some))
}

impl<'a> Entry<'a> {
    fn class_at(self, t: &mut Thread, index: u16, load: bool) -> JResult<Option<&'a Class>> {
        if load {
            resolve::class(t, self.pool, index).map(Some)
        } else {
            Ok(model::resolve::peek_class(self.pool, index))
        }
    }

    fn member(self) -> MemberRef<'a> {
        self.pool.pool().member_ref(self.index)
    }

    /// A `Field`, `Method` or `Constructor`.
    fn reflected_member<'s>(self, t: &mut Thread<'s>, load: bool) -> JResult<Option<Handle<'s>>> {
        let MemberRef { class_index, name, descriptor, .. } = self.member();
        let Some(class) = self.class_at(t, class_index, load)? else { return Ok(None) };
        let (object, kind) = match self.constant {
            Constant::FieldRef { .. } => {
                (class.find_field(name, descriptor).map(|field| field::object_for(t, field)), "field")
            }
            _ => (class.find_method(name, descriptor).map(|method| executable::object_for(t, method)), "method"),
        };
        let missing =
            |t: &mut Thread| t.throw("java/lang/RuntimeException", format!("Unable to look up {kind} in target class"));
        object.unwrap_or_else(|| Err(missing(t))).map(Some)
    }
}

pub fn tag_at(_: &mut Thread, entry: Entry) -> JResult<u8> {
    Ok(entry.pool.pool().tag(entry.index))
}

pub fn int_at(t: &mut Thread, entry: Entry) -> JResult<i32> {
    let Constant::Integer(value) = entry.constant else { return Err(wrong_type(t)) };
    Ok(value)
}

pub fn long_at(t: &mut Thread, entry: Entry) -> JResult<i64> {
    let Constant::Long(value) = entry.constant else { return Err(wrong_type(t)) };
    Ok(value)
}

pub fn float_at(t: &mut Thread, entry: Entry) -> JResult<f32> {
    let Constant::Float(value) = entry.constant else { return Err(wrong_type(t)) };
    Ok(value)
}

pub fn double_at(t: &mut Thread, entry: Entry) -> JResult<f64> {
    let Constant::Double(value) = entry.constant else { return Err(wrong_type(t)) };
    Ok(value)
}

pub fn utf8_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Handle<'s>> {
    let Constant::Utf8(text) = entry.constant else { return Err(wrong_type(t)) };
    t.new_string_from_name(text)
}

pub fn string_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<Handle<'s>>> {
    let Constant::String { .. } = entry.constant else { return Err(wrong_type(t)) };
    resolve::string(t, entry.pool, entry.index).map(|cell| t.load_root(cell))
}

pub fn class_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<&'s Class>> {
    let Constant::Class { .. } = entry.constant else { return Err(wrong_type(t)) };
    entry.class_at(t, entry.index, true)
}

pub fn class_at_if_loaded<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<&'s Class>> {
    let Constant::Class { .. } = entry.constant else { return Err(wrong_type(t)) };
    entry.class_at(t, entry.index, false)
}

pub fn field_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<Handle<'s>>> {
    let FieldRef { .. } = entry.constant else { return Err(wrong_type(t)) };
    entry.reflected_member(t, true)
}

pub fn field_at_if_loaded<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<Handle<'s>>> {
    let FieldRef { .. } = entry.constant else { return Err(wrong_type(t)) };
    entry.reflected_member(t, false)
}

pub fn method_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<Handle<'s>>> {
    let (MethodRef { .. } | InterfaceMethodRef { .. }) = entry.constant else { return Err(wrong_type(t)) };
    entry.reflected_member(t, true)
}

pub fn method_at_if_loaded<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Option<Handle<'s>>> {
    let (MethodRef { .. } | InterfaceMethodRef { .. }) = entry.constant else { return Err(wrong_type(t)) };
    entry.reflected_member(t, false)
}

pub fn class_ref_index_at(t: &mut Thread, entry: Entry) -> JResult<i32> {
    let (FieldRef { .. } | MethodRef { .. } | InterfaceMethodRef { .. }) = entry.constant else {
        return Err(wrong_type(t));
    };
    Ok(entry.member().class_index.into())
}

pub fn member_ref_info_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Handle<'s>> {
    let (FieldRef { .. } | MethodRef { .. } | InterfaceMethodRef { .. }) = entry.constant else {
        return Err(wrong_type(t));
    };

    let member = entry.member();
    strings(t, &[entry.pool.pool().class_name(member.class_index), member.name, member.descriptor])
}

pub fn name_and_type_ref_index_at(t: &mut Thread, entry: Entry) -> JResult<i32> {
    let (FieldRef { name_and_type, .. }
    | MethodRef { name_and_type, .. }
    | InterfaceMethodRef { name_and_type, .. }
    | InvokeDynamic { name_and_type, .. }) = entry.constant
    else {
        return Err(wrong_type(t));
    };
    Ok(name_and_type.into())
}

pub fn name_and_type_ref_info_at<'s>(t: &mut Thread<'s>, entry: Entry<'s>) -> JResult<Handle<'s>> {
    let Constant::NameAndType { .. } = entry.constant else { return Err(wrong_type(t)) };
    strings(t, &<[Name; 2]>::from(entry.pool.pool().name_and_type(entry.index)))
}

pub fn of<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    let Form::Instance = class.form else { return Ok(None) };
    let pool_class = known_class!(t, POOL)?;
    let pool = t.new_instance(pool_class)?;
    t.set_ref(pool, field_offset!(POOL, "vmholder"), class.mirror());
    Ok(Some(pool))
}

pub fn size(t: &mut Thread, pool: Handle) -> JResult<i32> {
    Ok(holder(t, pool).first_version().pool().len() as i32)
}
