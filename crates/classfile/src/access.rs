//! Flags on classes, fields and methods: declared ones, and those that the JDK's internal annotations set.

use crate::Name;
use bitflags::bitflags;

bitflags! {
    /// Access and property flags. Some bits mean different things on classes, fields and methods.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        /// On classes; `ACC_SUPER` before value classes. See [`crate::ClassFile::is_value_class`].
        const IDENTITY = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICTFP = 0x0800;
        /// On fields. The parser clears it in files that have no strict fields.
        const STRICT_INIT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

bitflags! {
    /// The JDK-internal annotations that the VM obeys. The parser reports them for every class.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct VmAnnotations: u32 {
        const FORCE_INLINE = 1 << 0;
        const DONT_INLINE = 1 << 1;
        const HIDDEN = 1 << 2;
        const LAMBDA_FORM_COMPILED = 1 << 3;
        const STABLE = 1 << 4;
        const CALLER_SENSITIVE = 1 << 5;
        const INTRINSIC_CANDIDATE = 1 << 6;
        const CONTENDED = 1 << 7;
        const SCOPED = 1 << 8;
        const CHANGES_CURRENT_THREAD = 1 << 9;
        const RESERVED_STACK_ACCESS = 1 << 10;
        const VALUE_BASED = 1 << 11;
        const TRUST_FINAL_FIELDS = 1 << 12;
        const NULL_RESTRICTED = 1 << 13;
        const LOOSELY_CONSISTENT_VALUE = 1 << 14;
        /// The count is in [`crate::FieldInfo::multi_field_count`].
        const MULTI_FIELD = 1 << 15;
        const INJECTED_PROFILE = 1 << 16;
        const JVMTI_MOUNT_TRANSITION = 1 << 17;
        const JVMTI_HIDE_EVENTS = 1 << 18;
    }
}

impl VmAnnotations {
    /// Those that count in any class. The others count only in classes of the boot and platform loaders.
    pub const UNPRIVILEGED: Self = Self::NULL_RESTRICTED.union(Self::LOOSELY_CONSISTENT_VALUE).union(Self::MULTI_FIELD);

    pub(crate) fn of_type(descriptor: Name) -> Self {
        if let Some(simple_name) = descriptor.0.strip_prefix(b"Ljdk/internal/vm/annotation/") {
            return match simple_name {
                b"ForceInline;" => Self::FORCE_INLINE,
                b"DontInline;" => Self::DONT_INLINE,
                b"Hidden;" => Self::HIDDEN,
                b"Stable;" => Self::STABLE,
                b"IntrinsicCandidate;" => Self::INTRINSIC_CANDIDATE,
                b"Contended;" => Self::CONTENDED,
                b"ChangesCurrentThread;" => Self::CHANGES_CURRENT_THREAD,
                b"ReservedStackAccess;" => Self::RESERVED_STACK_ACCESS,
                b"TrustFinalFields;" => Self::TRUST_FINAL_FIELDS,
                b"NullRestricted;" => Self::NULL_RESTRICTED,
                b"LooselyConsistentValue;" => Self::LOOSELY_CONSISTENT_VALUE,
                b"MultiField;" => Self::MULTI_FIELD,
                b"JvmtiHideEvents;" => Self::JVMTI_HIDE_EVENTS,
                b"JvmtiMountTransition;" => Self::JVMTI_MOUNT_TRANSITION,
                _ => Self::empty(),
            };
        }
        match descriptor.0 {
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => Self::LAMBDA_FORM_COMPILED,
            b"Ljava/lang/invoke/InjectedProfile;" => Self::INJECTED_PROFILE,
            b"Ljdk/internal/reflect/CallerSensitive;" => Self::CALLER_SENSITIVE,
            b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => Self::SCOPED,
            b"Ljdk/internal/ValueBased;" => Self::VALUE_BASED,
            _ => Self::empty(),
        }
    }
}
