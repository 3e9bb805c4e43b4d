//! The text of a `NullPointerException` that an instruction raised (JEP 358), worded as HotSpot words it.

use crate::bytecode::{Element, Insn, InvokeKind, decode, try_decode};
use crate::flow::{Blocks, StackEffect};
use crate::{ClassFile, Code, ConstantPool, FieldType, Kind, MethodDescriptor, MethodInfo, Name, inline_subroutines};
use hashbrown::HashMap;
use std::collections::BTreeSet;

/// How many links of `a.b[i].c` are shown.
const MAX_LINKS: u32 = 5;
/// How many subexpressions are shown in all, since indices may nest without end.
const MAX_PARTS: u32 = 200;

/// `None` unless the instruction at `bci` of the method's own code can raise the exception.
/// One made with `new` has no such text.
pub fn null_pointer_message(class: &ClassFile, method: &MethodInfo, bci: u32) -> Option<String> {
    let (code, pool) = (&class.code(method)?, &class.pool);
    let insn = try_decode(&code.bytecode, bci)?.0;
    let action = failed_action(insn, pool)?;
    // Operands are traced through subroutines in their inlined form; any copy of the instruction will do.
    let inlined = inline_subroutines(class, method).ok()?;
    let code = inlined.as_ref().unwrap_or(code);
    let bci = code.instructions().map(|(copy, _)| copy).find(|&copy| code.original_bci(copy) == bci)?;
    let mut explainer = Explainer { pool, method, code, uses: trace_operands(code, pool), parts_left: MAX_PARTS };
    let Some(cause) = explainer.operand(bci, 0, MAX_LINKS) else { return Some(action) };
    let is_call = explainer.source(bci, 0).is_some_and(|(_, source)| matches!(source, Insn::Invoke(..)));
    Some(format!("{action} because {}\"{cause}\" is null", if is_call { "the return value of " } else { "" }))
}

fn failed_action(insn: Insn, pool: &ConstantPool) -> Option<String> {
    Some(match insn {
        Insn::ArrayLoad(element) => format!("Cannot load from {} array", element_name(element)),
        Insn::ArrayStore(element) => format!("Cannot store to {} array", element_name(element)),
        Insn::ArrayLength => "Cannot read the array length".into(),
        Insn::Throw => "Cannot throw exception".into(),
        Insn::MonitorEnter => "Cannot enter synchronized block".into(),
        Insn::MonitorExit => "Cannot exit synchronized block".into(),
        Insn::GetField(index) => format!("Cannot read field \"{}\"", pool.member_ref(index).name),
        Insn::PutField(index) => format!("Cannot assign field \"{}\"", pool.member_ref(index).name),
        Insn::Invoke(kind, index) if kind != InvokeKind::Static && pool.member_ref(index).name != Name::INIT => {
            format!("Cannot invoke \"{}\"", method_name(pool, index))
        }
        _ => return None,
    })
}

fn element_name(element: Element) -> &'static str {
    match element {
        Element::Boolean | Element::Byte => "byte/boolean",
        Element::Char => "char",
        Element::Short => "short",
        Element::Int => "int",
        Element::Long => "long",
        Element::Float => "float",
        Element::Double => "double",
        Element::Reference => "object",
    }
}

fn member_name(pool: &ConstantPool, index: u16) -> String {
    let member = pool.member_ref(index);
    let class = pool.class_name(member.class_index).dotted();
    let short = class.strip_prefix("java.lang.").filter(|&name| name == "Object" || name == "String");
    format!("{}.{}", short.unwrap_or(&class), member.name)
}

fn method_name(pool: &ConstantPool, index: u16) -> String {
    let parameter_name = |parameter: FieldType| {
        let name = parameter.to_string();
        // By prefix, so HotSpot shortens `StringBuilder` here too.
        let short =
            name.strip_prefix("java.lang.").filter(|name| name.starts_with("Object") || name.starts_with("String"));
        short.unwrap_or(&name).to_owned()
    };
    let parameters: Vec<_> =
        MethodDescriptor::new(pool.member_ref(index).descriptor).parameters().map(parameter_name).collect();
    format!("{}({})", member_name(pool, index), parameters.join(", "))
}

/// The instruction that pushed an operand; `None` if paths disagree.
type Source = Option<u32>;

#[derive(Clone, Default)]
struct State {
    stack: Vec<Source>,
    /// Which of the first 64 locals have been stored to.
    written: u64,
}

/// What an instruction sees.
struct Use {
    /// Of its first two operand slots.
    sources: [Source; 2],
    written: u64,
}

/// Visits each block once, earliest first. As in HotSpot, a loop's later rounds and a handler's past are not looked at.
fn trace_operands(code: &Code, pool: &ConstantPool) -> HashMap<u32, Use> {
    let blocks = Blocks::new(code);
    let mut entries = vec![None; blocks.len()];
    for (number, _) in blocks.iter().enumerate().filter(|(_, block)| block.is_handler) {
        entries[number] = Some(State { stack: vec![None], written: 0 });
    }
    entries[0].get_or_insert_default();
    let mut pending: BTreeSet<usize> = (0..blocks.len()).filter(|&number| entries[number].is_some()).collect();
    let mut uses = HashMap::new();
    while let Some(number) = pending.pop_first() {
        let mut state = entries[number].clone().unwrap_or_default();
        for (bci, insn) in blocks[number].instructions(code) {
            match (insn, StackEffect::of(&insn, pool)) {
                (Insn::CheckCast(_), _) => {}
                (_, StackEffect::Shuffle(op)) => op.apply(&mut state.stack),
                (_, StackEffect::Replace(popped, pushed)) => {
                    let base = state.stack.len() - popped;
                    if popped > 0 {
                        let sources = [state.stack[base], state.stack.get(base + 1).copied().flatten()];
                        uses.insert(bci, Use { sources, written: state.written });
                    }
                    state.stack.truncate(base);
                    state.stack.resize(base + pushed.map_or(0, Kind::slots), Some(bci));
                }
            }
            if let Insn::Store(kind, local @ ..64) = insn {
                state.written |= if kind.is_wide() { 0b11 } else { 1 } << local;
            }
        }
        for &next in &blocks[number].successors {
            let entry = entries[next].get_or_insert_with(|| {
                pending.insert(next);
                state.clone()
            });
            entry.written |= state.written;
            entry.stack.iter_mut().zip(&state.stack).filter(|(old, new)| old != new).for_each(|(old, _)| *old = None);
        }
    }
    uses
}

struct Explainer<'c> {
    pool: &'c ConstantPool<'c>,
    method: &'c MethodInfo<'c>,
    code: &'c Code<'c>,
    uses: HashMap<u32, Use>,
    parts_left: u32,
}

impl<'c> Explainer<'c> {
    fn source(&self, bci: u32, operand: usize) -> Option<(u32, Insn<'c>)> {
        let source = self.uses.get(&bci)?.sources[operand]?;
        Some((source, decode(&self.code.bytecode, source).0))
    }

    /// An operand of the instruction at `bci`, as an expression.
    fn operand(&mut self, bci: u32, operand: usize, links_left: u32) -> Option<String> {
        let inner_links = links_left.checked_sub(1)?;
        self.parts_left = self.parts_left.checked_sub(1)?;
        let (source, insn) = self.source(bci, operand)?;
        Some(match insn {
            Insn::NullConst => "null".into(),
            Insn::IntConst(value) => value.to_string(),
            Insn::Load(_, local) => self.local_name(local, source, self.uses[&bci].written),
            Insn::ArrayLoad(Element::Int | Element::Reference) => {
                let (array, index) = (self.operand(source, 0, inner_links), self.operand(source, 1, links_left));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Insn::GetStatic(index) => member_name(self.pool, index),
            Insn::GetField(index) => {
                let object = self.operand(source, 0, inner_links).map(|object| object + ".");
                format!("{}{}", object.unwrap_or_default(), self.pool.member_ref(index).name)
            }
            Insn::Invoke(_, index) => method_name(self.pool, index),
            _ => return None,
        })
    }

    fn local_name(&self, local: u16, bci: u32, written: u64) -> String {
        let bci = self.code.original_bci(bci);
        let mut variables = self.code.local_variables(self.pool);
        if let Some(variable) =
            variables.find(|variable| variable.slot == local && (variable.start..=variable.end).contains(&bci))
        {
            return variable.name.to_string();
        }
        if local < 64 && written >> local & 1 == 0 {
            let mut end = usize::from(!self.method.is_static());
            if usize::from(local) < end {
                return "this".into();
            }
            for (number, parameter) in (1..).zip(self.method.method_descriptor().parameters()) {
                end += parameter.slots();
                if usize::from(local) < end {
                    return format!("<parameter{number}>");
                }
            }
        }
        format!("<local{local}>")
    }
}
