//! Verifying and inlining subroutines. A small interpreter runs the code before and after.

use crate::assembler::*;
use crate::library::verdict;
use classfile::bytecode::{BinaryOp, Condition, Insn, decode};
use classfile::{ClassFile, Code, Kind, inline_subroutines};

/// try { try { r = 100 / a; } finally { a += 7; } return r + a; } catch (any) { return -a; }
pub const FINALLY: Method = Method {
    access: STATIC,
    name: "m",
    descriptor: "(I)I",
    max_stack: 4,
    max_locals: 4,
    code: "1064 1a 6c 3c a8000d 1b 1a 60 ac  4d a80005 2c bf  4e 840007 a903  57 03 1a 64 ac",
    handlers: &[[0, 5, 12], [0, 24, 24]],
    attributes: &[("LineNumberTable", "0002 0000 0001 0012 0002")],
};

/// Two calls of a subroutine that calls another, which switches between returning and leaving both at once.
pub const NESTED: Method = Method {
    code: "a80008 a80005 1a ac  4c a80008 840010 a901  4d 840001 1a aa00 00000016 00000001 00000002 00000018 00000016 a902 a901",
    handlers: &[],
    attributes: &[],
    ..FINALLY
};

/// The result of a method on ints, or `Err` for an exception. `None` if it needs more than this interpreter has.
fn run(code: &Code, argument: i32) -> Option<Result<i32, ()>> {
    let (mut locals, mut stack, mut bci) = (vec![argument; code.max_locals.into()], Vec::new(), 0);
    for _ in 0..100_000 {
        let (insn, mut next) = decode(&code.bytecode, bci);
        let mut throws = false;
        match insn {
            Insn::Nop => {}
            Insn::NullConst => stack.push(0),
            Insn::IntConst(value) => stack.push(value),
            Insn::Load(Kind::Int | Kind::Reference, local) => stack.push(locals[usize::from(local)]),
            Insn::Store(_, local) => locals[usize::from(local)] = stack.pop()?,
            Insn::Increment(local, step) => locals[usize::from(local)] = locals[usize::from(local)].wrapping_add(step),
            Insn::Stack(op) => op.apply(&mut stack),
            Insn::Binary(op, _) => match (op, stack.pop()?, stack.pop()?) {
                (BinaryOp::Div, 0, _) => throws = true,
                (BinaryOp::Div, right, left) => stack.push(left.wrapping_div(right)),
                (BinaryOp::Add, right, left) => stack.push(left.wrapping_add(right)),
                (BinaryOp::Sub, right, left) => stack.push(left.wrapping_sub(right)),
                _ => return None,
            },
            Insn::If(condition @ (Condition::Eq | Condition::Ne), target) => {
                next = if (stack.pop()? == 0) == (condition == Condition::Eq) { target } else { next }
            }
            Insn::Switch(switch) => {
                let key = stack.pop()?;
                next = switch.cases().find(|case| case.0 == key).map_or(switch.default, |case| case.1);
            }
            Insn::Goto(target) => next = target,
            Insn::Jsr(target) => stack.push(std::mem::replace(&mut next, target) as i32),
            Insn::Ret(local) => next = locals[usize::from(local)] as u32,
            Insn::Return(_) => return stack.pop().map(Ok),
            Insn::Throw => throws = true,
            _ => return None,
        }
        if throws {
            let Some(handler) = code.handlers.iter().find(|handler| handler.covers(bci)) else { return Some(Err(())) };
            (stack, next) = (vec![0], handler.target);
        }
        bci = next;
    }
    None
}

/// A method's attributes with `code` as the only one.
fn as_attributes(class: &ClassFile, code: &Code) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let mut body = [words(&[code.max_stack, code.max_locals]), sized(&code.bytecode)].concat();
    body.extend(words(&[code.handlers.len() as u16]));
    for each in &code.handlers {
        body.extend(words(&[each.start as u16, each.end as u16, each.target as u16, each.catch_type.unwrap_or(0)]));
    }
    body.extend(words(&[0]));
    let name = (1..).find(|&index| class.pool.try_utf8(index).is_some_and(|text| text == "Code")).unwrap();
    [words(&[1, name]), sized(&body)].concat()
}

/// Inlines the first method's subroutines, if it has any, and checks that the result verifies and runs the same.
pub fn check_inlining(class: &'static ClassFile<'static>) -> Option<&'static ClassFile<'static>> {
    let code = inline_subroutines(class, class.methods.first()?).unwrap()?;
    assert!(!code.instructions().any(|(_, insn)| matches!(insn, Insn::Jsr(_) | Insn::Ret(_))));
    for argument in -1..3 {
        if let Some(expected) = run(&class.code(&class.methods[0])?, argument) {
            assert_eq!(run(&code, argument), Some(expected), "{:?}", class.code(&class.methods[0]));
        }
    }
    let inlined = Box::leak(Box::new(class.clone()));
    inlined.methods[0].attributes = as_attributes(class, &code).leak();
    assert_eq!(verdict(inlined), "ok");
    Some(inlined)
}

fn inlined(method: Method) -> &'static Code<'static> {
    let class = class_with(49, method);
    assert_eq!(verdict(class), "ok");
    check_inlining(class).unwrap();
    Box::leak(Box::new(inline_subroutines(class, &class.methods[0]).unwrap().unwrap()))
}

#[test]
fn finally_runs_on_both_paths_and_keeps_its_lines() {
    let code = inlined(FINALLY);
    assert_eq!([run(code, 4), run(code, 0)], [Some(Ok(36)), Some(Ok(-7))]);
    let increments = code.instructions().filter(|(_, insn)| matches!(insn, Insn::Increment(..)));
    assert_eq!(increments.map(|(bci, _)| code.line_at(bci)).collect::<Vec<_>>(), [Some(2); 2]);
    let outer_handlers = code.instructions().filter(|(_, insn)| matches!(insn, Insn::Binary(BinaryOp::Sub, _)));
    assert_eq!(outer_handlers.count(), 1, "a handler outside the subroutine is not copied");
}

#[test]
fn ret_may_leave_several_subroutines() {
    let code = inlined(NESTED);
    assert_eq!([run(code, 0), run(code, 1)], [Some(Ok(18)), Some(Ok(35))]);
}

#[test]
fn long_results_use_far_jumps_and_too_long_ones_are_refused() {
    let calls = |size: u16| {
        format!("a8000b a80008 a80005 1a ac  4c 1a 99{:04x} 840001 {} a901", size + 6, "00".repeat(size.into()))
    };
    let code = inlined(method("(I)I", &calls(20_000)));
    assert_eq!([run(code, 0), run(code, 1)], [Some(Ok(0)), Some(Ok(4))]);
    let class = class_with(49, method("(I)I", &calls(30_000)));
    assert!(inline_subroutines(class, &class.methods[0]).unwrap_err().message.contains("too large"));
}

#[test]
fn refuses_misuse() {
    let check = |major, code: &str| verdict(class_with(major, method("(I)V", code)));
    assert_eq!(check(50, "a80004 b1 4c a901"), "ok");
    assert_eq!(check(51, "a80004 b1 4c a901"), "Bad instruction");
    assert_eq!(check(49, "a80004 b1 4c a900"), "Register 0 does not contain return address");
    assert_eq!(check(49, "a80004 b1 4c 2b 57 a901"), "Bad local variable type");
    assert_eq!(check(49, "a80004 b1 4c a8ffff a901"), "Recursive call to jsr entry");
}

#[test]
fn refuses_exponentially_many_copies() {
    let levels: String = (0..40).map(|local| format!("3a{local:02x} a80008 a80005 a9{local:02x} ")).collect();
    let code = format!("a80004 b1 {levels} 3a28 a928");
    assert_eq!(
        verdict(class_with(49, Method { max_locals: 41, ..method("()V", &code) })),
        "Method is too complex to verify"
    );
}
