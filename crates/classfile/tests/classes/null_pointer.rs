//! Helpful `NullPointerException` messages.

use crate::assembler::*;
use classfile::null_pointer_message;

fn message(method: Method, bci: u32) -> Option<String> {
    let class = class_with(49, method);
    null_pointer_message(class, &class.methods[0], bci)
}

#[test]
fn describes_the_expression_that_was_null() {
    let chain = method("(JLT;)V", "2c b4 @T#all:[LT; 01 b8 @T#index:(Ljava/lang/String;)I 32 09 b5 @T#wide:J b1");
    let expected = "Cannot assign field \"wide\" because \"<parameter2>.all[T.index(String)]\" is null";
    assert_eq!(message(chain, 10).unwrap(), expected);
}

#[test]
fn prefers_names_from_the_local_variable_table() {
    let plain = method("()I", "01 4b 2a be ac");
    let named = Method { attributes: &[("LocalVariableTable", "0001 0002 0003 'data '[I 0000")], ..plain };
    assert_eq!(message(plain, 3).unwrap(), "Cannot read the array length because \"<local0>\" is null");
    assert_eq!(message(named, 3).unwrap(), "Cannot read the array length because \"data\" is null");
}

#[test]
fn names_no_cause_where_paths_disagree() {
    assert_eq!(message(method("([I[II)I", "2a 1c 990005 57 2b be ac"), 7).unwrap(), "Cannot read the array length");
}

#[test]
fn a_constructor_call_has_no_message() {
    assert_eq!(message(method("()V", "bb @T b7 @T#<init>:()V b1"), 3), None);
}

#[test]
fn traces_past_a_subroutine() {
    let expected = "Cannot read the array length because \"<parameter1>\" is null";
    assert_eq!(message(method("([I)I", "a80006 2a be ac 4c a901"), 4).unwrap(), expected);
}
