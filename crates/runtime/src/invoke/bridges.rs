//! Generates methods of one call instruction, for the members that a handle cannot call as they are.
//!
//! A linker has no code of its own, and an interface method that a class inherits has no vtable slot.

use classfile::{Access, FieldType, Kind, MethodDescriptor, Name};
use model::{Loader, Method};

use crate::classes::{Definition, Hidden};
use crate::{JResult, Thread};

/// A hidden static method that calls `target` with `descriptor`. Any receiver is its first parameter.
pub fn bridge<'a>(t: &mut Thread, target: &'a Method, descriptor: MethodDescriptor) -> JResult<&'a Method> {
    let bridges = &target.class().bridges;
    let key = (target.index, descriptor.0.0.to_vec());
    if let Some(known) = bridges.get(&key) {
        return Ok(known);
    }
    let call = BridgedCall {
        holder: target.class().name(),
        name: target.name(),
        descriptor,
        is_static: target.is_static(),
        is_interface: target.class().is_interface(),
    };
    let method = define(t, target.class().loader(), &call.class_file(), false)?;
    // SAFETY: the bridge's class does not stand alone, so it lives as long as the target's loader.
    Ok(unsafe { bridges.settle(key, method) })
}

/// A static native method in a hidden boot class of its own, which can be unloaded. The caller gives it its code.
pub fn hidden_native_method<'s>(t: &mut Thread<'s>, class_name: &str, descriptor: &str) -> JResult<&'s Method> {
    let mut pool = Pool::default();
    let access = (Access::STATIC | Access::NATIVE).bits();
    let method = big_endian(&[access, pool.utf8(b"call"), pool.utf8(descriptor.as_bytes()), 0]);
    define(t, Loader::boot(), &pool.into_class_file(class_name.as_bytes(), &method), true)
}

/// Returns the only method of the class.
fn define<'s>(t: &mut Thread<'s>, loader: &Loader, class_file: &[u8], stands_alone: bool) -> JResult<&'s Method> {
    let hidden = Some(Hidden { privileged: true, stands_alone, ..Hidden::default() });
    let class = t.define_class(loader, class_file, Definition { hidden, ..Definition::default() })?;
    t.initialize(class)?;
    Ok(&class.methods()[0])
}

struct BridgedCall<'a> {
    holder: Name<'a>,
    name: Name<'a>,
    descriptor: MethodDescriptor<'a>,
    is_static: bool,
    is_interface: bool,
}

/// A constant pool being written.
#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    count: u16,
}

impl Pool {
    fn add(&mut self, tag: u8, words: &[u16]) -> u16 {
        self.bytes.push(tag);
        self.bytes.extend(big_endian(words));
        self.count += 1;
        self.count
    }

    fn utf8(&mut self, text: &[u8]) -> u16 {
        let index = self.add(1, &[text.len() as u16]);
        self.bytes.extend(text);
        index
    }

    fn class(&mut self, name: &[u8]) -> u16 {
        let name = self.utf8(name);
        self.add(7, &[name])
    }

    fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&self.utf8(name.as_bytes()).to_be_bytes()[..], &(body.len() as u32).to_be_bytes(), body].concat()
    }

    /// A class that has nothing but `method`.
    fn into_class_file(mut self, name: &[u8], method: &[u8]) -> Vec<u8> {
        const JAVA_8: u16 = 52;
        const FINAL_SUPER_SYNTHETIC: u16 = 0x1030;
        let declaration = big_endian(&[FINAL_SUPER_SYNTHETIC, self.class(name), self.class(Name::OBJECT.0), 0, 0, 1]);
        let header = big_endian(&[0xcafe, 0xbabe, 0, JAVA_8, self.count + 1]);
        [&header, &self.bytes, &declaration, method, &big_endian(&[0])].concat()
    }
}

fn big_endian(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// How far an instruction for `kind` is from the one for `int`.
fn opcode_offset(kind: Kind) -> u8 {
    kind as u8
}

impl BridgedCall<'_> {
    fn own_descriptor(&self) -> Vec<u8> {
        let called = self.descriptor.0.0;
        if self.is_static { called.to_vec() } else { [b"(L", self.holder.0, b";", &called[1..]].concat() }
    }

    fn bytecode(&self, own_descriptor: MethodDescriptor, member: u16) -> Vec<u8> {
        const ILOAD: u8 = 0x15;
        const IRETURN: u8 = 0xac;
        const RETURN: u8 = 0xb1;
        const INVOKEVIRTUAL: u8 = 0xb6;
        const INVOKESTATIC: u8 = 0xb8;
        const INVOKEINTERFACE: u8 = 0xb9;
        let mut code = Vec::new();
        let mut slots = 0;
        for kind in own_descriptor.parameters().map(FieldType::kind) {
            code.extend([ILOAD + opcode_offset(kind), slots as u8]);
            slots += kind.slots();
        }
        let [high, low] = member.to_be_bytes();
        match (self.is_static, self.is_interface) {
            (true, _) => code.extend([INVOKESTATIC, high, low]),
            (false, true) => code.extend([INVOKEINTERFACE, high, low, slots as u8, 0]),
            (false, false) => code.extend([INVOKEVIRTUAL, high, low]),
        }
        code.push(own_descriptor.result().map_or(RETURN, |result| IRETURN + opcode_offset(result.kind())));
        code
    }

    fn class_file(&self) -> Vec<u8> {
        let own_descriptor = self.own_descriptor();
        let own_descriptor = MethodDescriptor(Name(&own_descriptor));
        let mut pool = Pool::default();
        let holder = pool.class(self.holder.0);
        let (name, descriptor) = (pool.utf8(self.name.0), pool.utf8(self.descriptor.0.0));
        let name_and_type = pool.add(12, &[name, descriptor]);
        let member = pool.add(if self.is_interface { 11 } else { 10 }, &[holder, name_and_type]);

        let bytecode = self.bytecode(own_descriptor, member);
        let slots = own_descriptor.parameter_slots() as u16;
        let code =
            [big_endian(&[slots.max(2), slots, 0, bytecode.len() as u16]), bytecode, big_endian(&[0, 0])].concat();
        let force_inline = pool.utf8(b"Ljdk/internal/vm/annotation/ForceInline;");
        let compiled_form = pool.utf8(b"Ljava/lang/invoke/LambdaForm$Compiled;");
        let method = [
            big_endian(&[Access::STATIC.bits(), name, pool.utf8(own_descriptor.0.0), 2]),
            pool.attribute("Code", &code),
            pool.attribute("RuntimeVisibleAnnotations", &big_endian(&[2, force_inline, 0, compiled_form, 0])),
        ];
        pool.into_class_file(&[self.holder.0, b"$$Bridge"].concat(), &method.concat())
    }
}

#[cfg(test)]
mod tests {
    use classfile::{ParseOptions, VmAnnotations};

    use super::*;

    #[test]
    fn a_bridge_passes_on_its_receiver_and_arguments() {
        let descriptor = MethodDescriptor(Name::new("(JF)D"));
        let call =
            BridgedCall { holder: "p/I".into(), name: "m".into(), descriptor, is_static: false, is_interface: true };
        let bytes = call.class_file();
        let file =
            classfile::parse(&bytes, &ParseOptions { max_major: 69, enable_preview: false, trusted: false }).unwrap();
        let method = &file.methods[0];
        assert_eq!(method.descriptor, "(Lp/I;JF)D");
        assert!(method.vm_annotations.contains(VmAnnotations::FORCE_INLINE));
        assert_eq!(*file.code(method).unwrap().bytecode, [0x19, 0, 0x16, 1, 0x17, 3, 0xb9, 0, 6, 4, 0, 0xaf]);
        assert_eq!(file.pool.member_ref(6).name, "m");
    }
}
