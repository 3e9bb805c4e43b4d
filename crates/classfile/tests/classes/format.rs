//! Parsing and the format checks.

use crate::assembler::*;
use classfile::{ErrorKind, ParseOptions, VmAnnotations, parse};

#[track_caller]
fn assert_refused(class: Class, kind: ErrorKind, start: &str) {
    let error = load(class.assemble()).unwrap_err();
    assert!(error.kind == kind && error.message.starts_with(start), "{error:?}");
}

#[test]
fn refuses_malformed_classes_and_names_the_cause() {
    let refused = |class: Class, start: &str| assert_refused(class, ErrorKind::ClassFormat, start);
    let plain = method("()V", "b1");
    refused(Class { name: "a;b", ..CLASS }, "Illegal class name \"a;b\"");
    refused(Class { name: "a-b", major: 48, ..CLASS }, "Illegal class name");
    refused(Class { name: "a\0", ..CLASS }, "Illegal UTF8");
    refused(Class { superclass: "", ..CLASS }, "Invalid constant pool index 0 for superclass");
    refused(Class { access: FINAL | ABSTRACT, ..CLASS }, "Illegal class modifiers");
    refused(Class { fields: &[(0, "f", "I"); 2], ..CLASS }, "Duplicate field name \"f\"");
    refused(Class { fields: &[(0, "f", &format!("{}I", "[".repeat(256)))], ..CLASS }, "Illegal field signature");
    refused(Class { methods: &[Method { name: "<m>", ..plain }], ..CLASS }, "Illegal method name");
    refused(Class { methods: &[method("(JJI)V", "b1")], ..CLASS }, "Arguments can't fit into locals");
    refused(Class { methods: &[method(&format!("({})V", "J".repeat(128)), "b1")], ..CLASS }, "Too many arguments");
    refused(Class { methods: &[Method { handlers: &[[0, 2, 0]], ..plain }], ..CLASS }, "Illegal exception table range");
    refused(Class { attributes: &[("SourceFile", "'a"); 2], ..CLASS }, "Multiple 'SourceFile'");
    refused(Class { attributes: &[("SourceFile", "'a 00")], ..CLASS }, "Wrong SourceFile attribute length");
    refused(Class { access: 0, ..VALUE_CLASS }, "Illegal class modifiers");
    refused(Class { fields: &[(FINAL, "f", "I")], ..VALUE_CLASS }, "Field f has illegal modifiers");
    refused(Class { methods: &[Method { access: 0x20, ..plain }], ..VALUE_CLASS }, "Method m has illegal modifiers");
    refused(Class { attributes: &[("LoadableDescriptors", "0001 'Point")], ..VALUE_CLASS }, "Illegal field signature");
}

#[test]
fn refuses_unsupported_versions_and_modules() {
    let unsupported = ErrorKind::UnsupportedVersion;
    assert_refused(Class { major: 73, ..CLASS }, unsupported, "T has been compiled by a more recent version");
    assert_refused(Class { major: 71, ..VALUE_CLASS }, unsupported, "T (class file version 71.65535)");
    assert_refused(Class { major: 53, access: 0x8000, ..CLASS }, ErrorKind::NoClassDefFound, "T is not a class");
    let error = parse(&VALUE_CLASS.assemble(), &ParseOptions { enable_preview: false, ..OPTIONS }).unwrap_err();
    assert!(error.message.starts_with("Preview features are not enabled for T"));
}

#[test]
fn refuses_every_truncation() {
    let bytes = Class { methods: &[method("()V", "b1")], ..CLASS }.assemble();
    for length in 0..bytes.len() {
        assert_eq!(parse(&bytes[..length], &OPTIONS).unwrap_err().message, "Truncated class file");
    }
}

#[test]
fn only_preview_files_hold_value_classes() {
    assert!(load(VALUE_CLASS.assemble()).unwrap().is_value_class());
    assert!(!load(Class { minor: 0, ..VALUE_CLASS }.assemble()).unwrap().is_value_class());
}

#[test]
fn finds_vm_annotations_after_nested_values_but_gives_up_on_endless_nesting() {
    let annotations_after = |depth: usize| {
        let body = format!("0002 'LOther; 0001 'v {} 73 'text 'Ljdk/internal/ValueBased; 0000", "5b0001".repeat(depth));
        load(Class { attributes: &[("RuntimeVisibleAnnotations", &body)], ..CLASS }.assemble()).unwrap().vm_annotations
    };
    assert_eq!(annotations_after(3), VmAnnotations::VALUE_BASED);
    assert_eq!(annotations_after(100_000), VmAnnotations::empty());
}

#[test]
fn joins_line_tables_that_are_split_and_unsorted() {
    let attributes = &[("LineNumberTable", "0001 0003 0009"), ("LineNumberTable", "0001 0001 0007")];
    let class = class_with(52, Method { attributes, ..method("()V", "00 00 00 00 b1") });
    let lines: Vec<_> = (0..5).map(|bci| class.code(&class.methods[0]).unwrap().line_at(bci)).collect();
    assert_eq!(lines, [None, Some(7), Some(7), Some(9), Some(9)]);
}
