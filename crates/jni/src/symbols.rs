//! The names under which JNI finds a method in a library.

use std::fmt::Write;

/// The short and the long symbol of a native method, in the order in which JNI tries them.
pub fn jni_symbols(class: &str, method: &str, descriptor: &str) -> [String; 2] {
    let parameters = descriptor.trim_start_matches('(').split(')').next().unwrap_or_default();
    let short = format!("Java_{}_{}", mangle(class), mangle(method));
    let long = format!("{short}__{}", mangle(parameters));
    [short, long]
}

fn mangle(name: &str) -> String {
    let mut symbol = String::with_capacity(name.len() + 8);
    for unit in name.encode_utf16() {
        match u8::try_from(unit) {
            Ok(b'/') => symbol.push('_'),
            Ok(b'_') => symbol.push_str("_1"),
            Ok(b';') => symbol.push_str("_2"),
            Ok(b'[') => symbol.push_str("_3"),
            Ok(byte) if byte.is_ascii_alphanumeric() => symbol.push(byte.into()),
            _ => write!(symbol, "_0{unit:04x}").expect("writing to a string"),
        }
    }
    symbol
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_escape_everything_but_letters_and_digits() {
        let [short, long] = jni_symbols("a/b_c/D$é", "run", "([ILjava/lang/String;)V");
        assert_eq!(short, "Java_a_b_1c_D_00024_000e9_run");
        assert_eq!(long, format!("{short}___3ILjava_lang_String_2"));
    }
}
