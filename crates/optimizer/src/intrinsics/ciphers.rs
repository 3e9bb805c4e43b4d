//! Whole modes of a block cipher, where that cipher is AES, and runs of blocks of a digest, where that is SHA-256.

use layout::kernel::Kernel;

use super::fallback::{address, with_fallback};
use super::kernel_table::{AES_CLASSES, DECRYPTION_KEYS, ENCRYPTION_KEYS};
use super::{Intrinsic, Signature};
use crate::builder::{Builder, Invocation, Step, Stop, field_mem};
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"implCrypt" => {
            |b, call| mode(b, call, Kernel::AesCounter, ENCRYPTION_KEYS, &["counter", "encryptedCounter", "used"])
        }
        b"implEncrypt" => |b, call| mode(b, call, Kernel::AesEncryptChained, ENCRYPTION_KEYS, &["r"]),
        b"implDecrypt" => |b, call| mode(b, call, Kernel::AesDecryptChained, DECRYPTION_KEYS, &["r"]),
        b"implECBEncrypt" => |b, call| mode(b, call, Kernel::AesEncryptEach, ENCRYPTION_KEYS, &[]),
        b"implECBDecrypt" => |b, call| mode(b, call, Kernel::AesDecryptEach, DECRYPTION_KEYS, &[]),
        b"implCompressMultiBlock0" => digest_blocks,
        _ => return None,
    })
}

/// The state stays in registers from block to block, which only counts where the CPU has instructions for the rounds.
fn digest_blocks(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let (kernel, sha2) = (address(b, Kernel::Sha256Blocks)?, b.env.boot_class("sun/security/provider/SHA2"));
    let (sha2, state) = sha2.and_then(|sha2| Some((sha2, b.env.field_named(sha2, "state")?))).ok_or(Stop::Decline)?;
    with_fallback(b, call, |b, fallback| {
        let (is_sha2, mut arguments) = (b.instance_test(call.arguments[0], sha2), call.arguments.clone());
        fallback.unless(b, is_sha2, 0.5)?;
        let digest = b.cast_to(arguments[0], Stamp::Object(ObjectStamp { non_null: true, ..b.cx.instance_of(sha2) }));
        arguments[0] = b.load_field(digest, &state);
        fallback.call_kernel(b, kernel, Alias::element(Access::I32), &arguments)
    })
}

/// The kernel takes the round keys in the receiver's place, and the receiver's `state` fields last.
fn mode(b: &mut Builder, call: &Invocation, kernel: Kernel, keys: &[&str], state: &[&str]) -> Step<Node> {
    let (env, address) = (b.env, address(b, kernel)?);
    let field = |name: &&str| env.field_named(env.method(call.method).holder, name).ok_or(Stop::Decline);
    let (cipher, state) = (field(&"embeddedCipher")?, state.iter().map(field).collect::<Step<Vec<_>>>()?);
    let aes = AES_CLASSES.iter().find_map(|name| env.boot_class(name)).ok_or(Stop::Decline)?;
    let keys = keys.iter().find_map(|name| env.field_named(aes, name)).ok_or(Stop::Decline)?;
    with_fallback(b, call, |b, fallback| {
        let (receiver, length, mut arguments) = (call.arguments[0], call.arguments[3], call.arguments.clone());
        let cipher = b.load_field(receiver, &cipher);
        let cipher = fallback.require_non_null(b, cipher)?;
        let is_aes = b.class_test(cipher, aes);
        fallback.require(b, is_aes)?;
        let cipher = b.cast_to(cipher, Stamp::exactly(aes));
        arguments[0] = b.load_field(cipher, &keys);
        arguments.extend(state.iter().map(|field| b.load_field(receiver, field)));
        let answer = fallback.call_kernel(b, address, Alias::element(Access::I8), &arguments)?;
        if let [_, _, used] = &state[..] {
            // Not `store`, which might leave a state from which the kernel would run again.
            let store = b.effect(Op::Store(field_mem(used)), &[receiver, Node::NO_INDEX, answer]);
            b.note_effects(store);
        }
        Ok(length)
    })
}
