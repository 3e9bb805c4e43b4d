//! Type checking and type inference.

use crate::assembler::*;
use crate::library::{verdict, verdict_and_loads};

const BAD_OPERAND: &str = "Bad type on operand stack";
const SUPER: &str = "2a b7 @java/lang/Object#<init>:()V";

#[test]
fn both_verifiers_agree_on_straight_line_code() {
    let cases = [
        ("(I)I", "1a 04 60 ac", "ok"),
        ("()V", "57 b1", "Operand stack underflow"),
        ("()V", "09 09 03 b1", "Operand stack overflow"),
        ("()V", "09 42 b1", "Illegal local variable number 3"),
        ("(F)I", "22 04 60 ac", BAD_OPERAND),
        ("(J)V", "1e 57 b1", BAD_OPERAND),
        ("(J)V", "1e 03 5a b1", BAD_OPERAND),
        ("(J)J", "1e 03 5b 57 ad", "ok"),
        ("(J)J", "03 3c 1e ad", "Bad local variable type"),
        ("()I", "b1", "Method expects a return value"),
        ("()V", "e0 b1", "Bad instruction"),
        ("()V", "a70001 b1", "Illegal target of jump or branch"),
        ("([I)[Ljava/lang/Object;", "2a b0", "Bad return type"),
        ("([[I)[Ljava/lang/Cloneable;", "2a b0", "ok"),
        ("([I)LFace;", "2a b0", "Bad return type"),
        ("([Z)I", "2a 03 33 ac", "ok"),
        ("([B)I", "2a 03 2e ac", BAD_OPERAND),
        ("([I)V", "2a 03 32 b1", BAD_OPERAND),
        ("(LBase;)V", "2a bf", BAD_OPERAND),
        ("()LBase;", "bb @Base b0", BAD_OPERAND),
        ("()LBase;", "bb @Left 59 b7 @Left#<init>:()V b0", "ok"),
        ("()V", "bb @Left b7 @Base#<init>:()V b1", "Call to wrong <init> method"),
        ("(LBase;)V", "2a b6 @java/lang/Object#finalize:()V b1", "Bad access to protected data"),
        ("(LT;)V", "2a b6 @java/lang/Object#finalize:()V b1", "ok"),
    ];
    for (descriptor, code, expected) in cases {
        for major in [49, 52] {
            assert_eq!(verdict(class_with(major, method(descriptor, code))), expected, "{code} in version {major}");
        }
    }
}

#[test]
fn loads_only_the_classes_that_decide_an_assignment() {
    let loads = |descriptor| verdict_and_loads(class_with(52, method(descriptor, "2a b0"))).1.join(" ");
    assert_eq!(loads("(LAbsent;)LAbsent;"), "");
    assert_eq!(loads("(LAbsent;)Ljava/lang/Object;"), "");
    assert_eq!(loads("(LAbsent;)LFace;"), "Face");
    assert_eq!(loads("([LLeft;)[LBase;"), "Base Left");
    assert_eq!(verdict(class_with(52, method("(LAbsent;)LBase;", "2a b0"))), "missing Absent");
}

#[test]
fn jumps_must_fit_their_frames_except_in_version_50() {
    let check = |major, frames| {
        verdict(class_with(
            major,
            Method { attributes: &[("StackMapTable", frames)], ..method("(I)V", "1a 990003 b1") },
        ))
    };
    assert_eq!(check(52, "0001 04"), "ok");
    assert_eq!(check(52, "0000"), "Expecting a stackmap frame at branch target 4");
    assert_eq!(check(52, "0001 fc0004 01"), "Inconsistent stackmap frames at branch target 4");
    assert_eq!(check(52, "0001 03"), "StackMapTable error: bad offset");
    assert_eq!(check(50, "0001 fc0004 01"), "ok");
}

#[test]
fn handlers_see_each_store_in_their_range() {
    let attributes = &[("StackMapTable", "0001 44 07 @java/lang/Throwable")];
    for major in [49, 52] {
        let check = |end| {
            let code = "0b 43 00 b1  1a 57 bf";
            verdict(class_with(major, Method { handlers: &[[0, end, 4]], attributes, ..method("(I)V", code) })) == "ok"
        };
        assert!(check(2) && !check(3));
    }
}

#[test]
fn inference_merges_to_the_common_superclass() {
    let check = |descriptor| verdict(class_with(49, method(descriptor, "2a 1c 990005 57 2b b0")));
    assert_eq!(check("(LLeft;LRight;I)LBase;"), "ok");
    assert_eq!(check("([LLeft;[LRight;I)[LBase;"), "ok");
    assert_eq!(check("(LLeft;LRight;I)LLeft;"), "Bad return type");
    assert_eq!(check("([[I[[JI)[Ljava/lang/Object;"), "ok");
    assert_eq!(check("([I[JI)[Ljava/lang/Object;"), "Bad return type");
}

#[test]
fn a_common_superclass_is_not_taken_for_another_loaders_class_of_that_name() {
    let methods = &[method("(LLeft;LRight;I)LBase;", "2a 1c 990005 57 2b b0")];
    let namesake = Class { major: 49, name: "Base", methods, ..CLASS };
    assert_eq!(verdict(load(namesake.assemble()).unwrap()), "Bad return type");
}

#[test]
fn a_constructor_cannot_catch_the_failure_of_super() {
    for major in [49, 52] {
        let attributes = &[("StackMapTable", "0001 ff0005 0000 0001 07 @java/lang/Throwable")];
        let code = &format!("{SUPER} b1 b1");
        let catching = Method { handlers: &[[1, 4, 5]], attributes, ..constructor("()V", code) };
        assert_ne!(verdict(class_with(major, catching)), "ok");
        assert_eq!(verdict(class_with(major, constructor("()V", &format!("{SUPER} b1")))), "ok");
    }
}

#[test]
fn strict_fields_are_set_before_super_on_every_path() {
    let check = |code: String, frames| {
        let methods = &[Method { attributes: &[("StackMapTable", frames)], ..constructor("(I)V", &code) }];
        verdict(load(Class { fields: &[(FINAL | STRICT, "x", "I")], methods, ..VALUE_CLASS }.assemble()).unwrap())
    };
    let (set, unset) = ("2a 03 b5 @T#x:I", "All strict fields must be initialized before super()");
    assert_eq!(check(format!("{set} {SUPER} b1"), "0000"), "ok");
    assert_eq!(check(format!("{SUPER} b1"), "0000"), unset);
    assert_eq!(check(format!("{set} {SUPER} {set} b1"), "0000"), "Illegal use of putfield on a strict final field");
    assert_eq!(check("2a b7 @T#<init>:()V b1".into(), "0000"), "ok");
    let on_one_path = format!("1b 990008 {set} {SUPER} b1");
    assert_eq!(check(on_one_path.clone(), "0001 f6 0001 #x:I 09"), unset);
    assert_eq!(check(on_one_path, "0001 f6 0000 09"), "Inconsistent stackmap frames at branch target 9");
    assert_eq!(check(format!("{set} 1b 990003 {SUPER} b1"), "0001 f6 0000 09"), "ok");
}

#[test]
fn refuses_code_that_needs_work_out_of_proportion_to_its_size() {
    let code = format!("03 c436 03e7 {} b1 bf", "04 3b 0b 43".repeat(8000));
    let handlers = &vec![[5, 32005, 32006]; 8000];
    let crafted = Method { max_locals: 1000, handlers, ..method("()V", &code) };
    assert_eq!(verdict(class_with(49, crafted)), "Method is too complex to verify");
}
