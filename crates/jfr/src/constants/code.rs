//! The constants that describe code: stack traces, methods, classes, packages, modules and loaders.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use model::{Class, Loader, LoaderKind, Method, field_offset, modules};
use runtime::frames::JavaFrame;
use runtime::sampler::{FrameKind, SampledFrame};
use runtime::{Text, Thread};

use super::{Constants, NULL, id_from};
use crate::class_ids;
use crate::encoding::Encode;
use crate::stack_trace::StackTrace;
use crate::types::named_type;
use crate::value::{Value, fields};

static NEXT_STACK_TRACE: AtomicU64 = AtomicU64::new(1);

#[derive(Default)]
pub(super) struct StackTraces {
    /// By their frames, which are named by the VM's own ids.
    ids: HashMap<Box<[u64]>, u64>,
    unloadings: u64,
    /// Kept for its memory.
    key: Vec<u64>,
}

/// Tools know only HotSpot's names, in which the first tier is the interpreter.
fn name_of(kind: FrameKind) -> &'static str {
    match kind {
        FrameKind::Baseline => "Interpreted",
        FrameKind::Optimized => "JIT compiled",
        FrameKind::Inlined => "Inlined",
        FrameKind::Native => "Native",
    }
}

fn packed(&SampledFrame { frame, kind }: &SampledFrame) -> u64 {
    let version = u32::from(frame.body.version().number()) & 0x3fff;
    u64::from(frame.body.method().id().0) << 32 | u64::from((kind as u32) << 30 | version << 16 | frame.bci & 0xffff)
}

impl StackTraces {
    /// With whether it is new.
    fn id_of(&mut self, trace: &StackTrace) -> (u64, bool) {
        let unloadings = class_ids::unloadings();
        if std::mem::replace(&mut self.unloadings, unloadings) != unloadings {
            self.ids.clear();
        }
        self.key.clear();
        self.key.extend(trace.frames.iter().map(packed).chain([trace.is_truncated.into()]));
        if let Some(&id) = self.ids.get(&*self.key) {
            return (id, false);
        }
        let id = NEXT_STACK_TRACE.fetch_add(1, Relaxed);
        self.ids.insert(self.key.as_slice().into(), id);
        (id, true)
    }
}

impl Constants {
    pub(super) fn stack_trace(&mut self, t: &Thread, trace: &StackTrace) -> u64 {
        if trace.frames.is_empty() {
            return NULL;
        }
        let (id, is_new) = self.stack_traces.id_of(trace);
        if is_new {
            let mut definition = vec![trace.is_truncated.into()];
            definition.number(trace.frames.len() as u64);
            trace.frames.iter().for_each(|frame| self.encode_frame(t, &mut definition, frame));
            self.unwritten.add(named_type!("jdk.types.StackTrace"), id, &definition);
        }
        id
    }

    fn encode_frame(&mut self, t: &Thread, out: &mut Vec<u8>, &SampledFrame { frame, kind }: &SampledFrame) {
        let JavaFrame { body, bci } = frame;
        let line = body.code().and_then(|code| code.line_at(bci)).map_or(-1, i32::from);
        let index = body.code().map_or(0, |code| code.original_bci(bci));
        let kind = Value::Constant(self.text(named_type!("jdk.types.FrameType"), kind as u64 + 1, name_of(kind)));
        let fields = fields! { method: body.method(), lineNumber: line, bytecodeIndex: index, type: kind };
        self.encode(t, out, named_type!("jdk.types.StackFrame"), &[fields]);
    }

    pub(super) fn method(&mut self, t: &Thread, method: &Method) -> u64 {
        let (of, id) = (named_type!("jdk.types.Method"), class_ids::of_method(method));
        if self.claim(of, id) {
            let (name, descriptor) = (method.name().to_str(), method.descriptor().0.to_str());
            let fields = fields! {
                type: method.class(),
                name: &*name,
                descriptor: &*descriptor,
                modifiers: u32::from(method.access.bits()),
                hidden: method.is_hidden(),
            };
            self.define(t, of, id, fields);
        }
        id
    }

    pub(super) fn class(&mut self, t: &Thread, class: &Class) -> u64 {
        let (of, id) = (named_type!("java.lang.Class"), class_ids::of_class(class));
        if self.claim(of, id) {
            let (name, loader) = (class.name().to_str(), self.loader_of(t, class));
            let fields = fields! {
                classLoader: Value::Constant(loader),
                name: &*name,
                package: Value::Constant(self.package(t, class.innermost(), loader)),
                modifiers: u32::from(class.modifiers().bits()),
                hidden: class.is_hidden,
            };
            self.define(t, of, id, fields);
        }
        id
    }

    fn package(&mut self, t: &Thread, member: &Class, loader: u64) -> u64 {
        let name = member.package().to_str();
        if name.is_empty() {
            return NULL;
        }
        let (of, id) = (named_type!("jdk.types.Package"), id_from((loader, &name)));
        if self.claim(of, id) {
            let module = Value::Constant(self.module(t, member, loader));
            self.define(t, of, id, fields! { name: &*name, module: module, exported: modules::is_exported(member) });
        }
        id
    }

    fn module(&mut self, t: &Thread, member: &Class, loader: u64) -> u64 {
        let (name, version) = modules::name_and_version(member).unzip();
        let (of, id) = (named_type!("jdk.types.Module"), id_from((loader, &name)));
        if self.claim(of, id) {
            let (version, location) = (version.flatten(), modules::location(member));
            let fields = fields! {
                name: name.as_deref(),
                version: version.as_deref(),
                location: location.as_deref(),
                classLoader: Value::Constant(loader),
            };
            self.define(t, of, id, fields);
        }
        id
    }

    pub(super) fn loader_of(&mut self, t: &Thread, class: &Class) -> u64 {
        let (of, loader) = (named_type!("jdk.types.ClassLoader"), class.loader());
        let may_be_gone = class.is_unloaded() && loader.kind == LoaderKind::Custom;
        if !may_be_gone || self.has(of, loader_id(loader)) {
            return self.loader(t, loader);
        }
        // All that is left of it is what errors call it.
        let id = id_from(loader_id(loader));
        if self.claim(of, id) {
            self.define(t, of, id, fields! { name: &loader.to_string() });
        }
        id
    }

    pub(super) fn loader(&mut self, t: &Thread, loader: &Loader) -> u64 {
        let (of, id) = (named_type!("jdk.types.ClassLoader"), loader_id(loader));
        if self.claim(of, id) {
            let object = loader.object.and_then(|root| t.peek(root));
            let name = object.map_or(Some("bootstrap".to_owned()), |object| {
                let name = object.field(field_offset!("java/lang/ClassLoader", "name")).load();
                name.map(|name| Text::of(name).to_string())
            });
            self.define(t, of, id, fields! { type: object.map(|object| object.class()), name: name.as_ref() });
        }
        id
    }
}

/// A later loader may get the same address, but its description has another identity hash.
fn loader_id(loader: &Loader) -> u64 {
    id_from((std::ptr::from_ref(loader).addr(), loader.to_string()))
}
