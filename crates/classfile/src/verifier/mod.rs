//! The bytecode verifier (JVMS 4.10): type checking against stack maps, and type inference for older files.
//!
//! Both methods share the static checks in `structure` and the rules for each instruction in `rules` and `members`.

mod checking;
mod frame;
mod inference;
mod members;
mod rules;
mod stack_map;
mod structure;
mod types;

use crate::error::ensure;
use crate::{ClassFile, ClassFileError, Code, ErrorKind, MethodInfo, Name};
use frame::Frame;
use members::Members;
use types::{Type, Types};

/// The loaded classes, as the class under verification sees them. A class is loaded only when HotSpot would load it.
pub trait Hierarchy<'a> {
    type Class: Copy + Eq;
    type Error;

    /// The class under verification. Its supertypes are loaded.
    fn current(&self) -> Self::Class;
    /// Whether that class is hidden. Then only its `this_class` constant means it, and its name means another class.
    fn is_current_hidden(&self) -> bool {
        false
    }
    /// Loads a class or interface, never an array, through the current class's loader. It need not be linked.
    fn load(&mut self, name: Name<'a>) -> Result<Self::Class, Self::Error>;
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;
    fn file(&self, class: Self::Class) -> &'a ClassFile<'a>;
    /// Whether the class has the current class's loader and package.
    fn is_in_current_package(&self, class: Self::Class) -> bool;
}

#[derive(Debug, PartialEq, Eq)]
pub enum VerifyFailure<E> {
    /// A `VerifyError`, or a `ClassFormatError` for a malformed table.
    Rejected(ClassFileError),
    /// A class that was needed failed to load.
    Load(E),
}

impl<E> From<ClassFileError> for VerifyFailure<E> {
    fn from(error: ClassFileError) -> Self {
        VerifyFailure::Rejected(error)
    }
}

type Outcome<T, E> = Result<T, VerifyFailure<E>>;

/// How many slots of frames the verifier may visit in one class: this many, and `STEPS_PER_BYTE` for each of its
/// bytecode's.
const BASE_STEPS: usize = 1 << 26;
const STEPS_PER_BYTE: usize = 256;

/// Verifies a class that was parsed as not trusted.
pub fn verify<'a, H: Hierarchy<'a>>(class: &'a ClassFile<'a>, hierarchy: &mut H) -> Outcome<(), H::Error> {
    let mut context =
        Context { class, types: Types::new(class, hierarchy), members: Members::new(class), steps_left: BASE_STEPS };
    if class.version.major >= 50 {
        match context.each_method(|verifier| verifier.check_types()) {
            // Tools that rewrite version 50 often leave its stack maps stale.
            Err(VerifyFailure::Rejected(_)) if class.version.major == 50 => {}
            outcome => return outcome,
        }
    }
    context.each_method(|verifier| verifier.infer_types())
}

/// What a class's methods share.
struct Context<'h, 'a, H: Hierarchy<'a>> {
    class: &'a ClassFile<'a>,
    types: Types<'h, 'a, H>,
    members: Members<'a>,
    steps_left: usize,
}

/// The verification of one method.
struct Verifier<'v, 'h, 'a, H: Hierarchy<'a>> {
    class: &'a ClassFile<'a>,
    types: &'v mut Types<'h, 'a, H>,
    members: &'v mut Members<'a>,
    steps_left: &'v mut usize,
    method: &'a MethodInfo<'a>,
    code: &'v Code<'a>,
    /// `None` for `void`.
    result: Option<Type>,
    /// The instruction being checked.
    bci: u32,
    frame: Frame,
    /// Whether the locals have changed since they were last compared with the handlers'.
    have_locals_changed: bool,
}

impl<'h, 'a, H: Hierarchy<'a>> Context<'h, 'a, H> {
    fn each_method(
        &mut self,
        run: impl Fn(&mut Verifier<'_, 'h, 'a, H>) -> Outcome<(), H::Error>,
    ) -> Outcome<(), H::Error> {
        let Context { class, types, members, steps_left } = self;
        let mut frame = Frame::default();
        for method in &class.methods {
            let Some(code) = &class.code(method) else { continue };
            *steps_left += STEPS_PER_BYTE * code.bytecode.len();
            let result = method.method_descriptor().result().map(|result| types.of(result));
            let mut verifier = Verifier {
                class,
                types,
                members,
                steps_left,
                method,
                code,
                result,
                bci: 0,
                frame,
                have_locals_changed: true,
            };
            verifier.enter();
            run(&mut verifier).map_err(|failure| verifier.locate(failure))?;
            frame = verifier.frame;
        }
        Ok(())
    }
}

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    /// Sets up the frame that the method starts with.
    fn enter(&mut self) {
        let frame = &mut self.frame;
        frame.locals.clear();
        frame.stack.clear();
        frame.is_this_uninitialized = self.method.name == Name::INIT && self.class.super_name.is_some();
        frame.unset_fields =
            if frame.is_this_uninitialized { self.members.all_strict_fields() } else { Default::default() };
        if !self.method.is_static() {
            frame.locals.push(if frame.is_this_uninitialized { Type::UninitializedThis } else { self.types.current });
        }
        for parameter in self.method.method_descriptor().parameters() {
            self.types.of(parameter).append_to(&mut frame.locals, Type::Top);
        }
    }

    /// Accounts for work that is not in proportion to the method's size.
    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), ClassFileError> {
        ensure!(*self.steps_left > steps, "Method is too complex to verify");
        *self.steps_left -= steps + 1;
        Ok(())
    }

    /// Adds the place to a message. Its first line says what is wrong, and an optional second one why.
    #[cold]
    fn locate(&self, failure: VerifyFailure<H::Error>) -> VerifyFailure<H::Error> {
        let VerifyFailure::Rejected(ClassFileError { kind, message }) = failure else { return failure };
        let place = format!("{}.{}{}", self.class.name, self.method.name, self.method.descriptor);
        let details = format!("Exception Details:\n  Location:\n    {place} @{}\n", self.bci);
        let message = match (kind, message.split_once('\n')) {
            (ErrorKind::Verify, Some((what, why))) => format!("{what}\n{details}  Reason:\n    {why}\n"),
            (ErrorKind::Verify, None) => format!("{message}\n{details}"),
            _ => format!("{message} in method {place}"),
        };
        ClassFileError { kind, message }.into()
    }
}
