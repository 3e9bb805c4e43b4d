//! The runtime functions that generated code may call.

pub const MAX_ENTRY_ARGUMENTS: usize = 4;

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            pub const COUNT: usize = Self::ALL.len();
        }
    };
}

numbered! {
    /// A function that may collect, throw and run Java code, so its call needs a site record.
    ///
    /// Arguments are integers, full addresses and class ids ("hub"). The runtime keeps reference arguments alive.
    Entry {
        /// `()`: the stack pointer was at or below `stack_limit`. May throw `StackOverflowError`.
        Poll,
        /// `(hub) -> object`. The class is initialized, or being initialized by this thread.
        NewInstance,
        /// `(hub, length) -> array`. Throws for a negative length.
        NewArray,
        /// `(hub, rank, address of the outermost length, bytes from one length to the next) -> array`.
        NewMultiArray,
        /// `(exception)`, never returns. Null throws a `NullPointerException`.
        Throw,
        /// `()`, never returns.
        ThrowNullPointer,
        /// `(array, index)`, never returns.
        ThrowIndexOutOfBounds,
        /// `()`, never returns.
        ThrowDivisionByZero,
        /// `(object, hub)`, never returns.
        ThrowClassCast,
        /// `()`, never returns: the wait of a virtual thread was interrupted.
        ThrowInterrupted,
        /// `(value)`, never returns.
        ThrowArrayStore,
        /// `(receiver, hub of the interface)`, never returns.
        ThrowIncompatibleReceiver,
        /// `(object)`, not null. Throws for a value object.
        MonitorEnter,
        /// `(object)`, not null.
        MonitorExit,
        /// `(a, b) -> boolean`: `a == b` for two value objects.
        Substitutable,
        /// `(object)`, whose class has a finalizer.
        RegisterFinalizer,
        /// `(object) -> int`, not null.
        IdentityHash,
        /// `(array, index) -> object`, for any layout of a non-null array of references; the index is in bounds.
        LoadElement,
        /// `(array, index, value)`, likewise. Checks the value.
        StoreElement,
        /// `(hub, length) -> array` of that hub's class, which may be adaptive.
        NewAdaptiveArray,
        /// `(holder, address of the runtime's field) -> bits or object`. The holder of a static field is ignored.
        LoadField,
        /// `(holder, address of the runtime's field, bits or object)`.
        StoreField,
        /// `() -> exception`. These six make the exception of a failed check, and do not throw it.
        NewNullPointerException,
        /// `(index, length) -> exception`
        NewIndexException,
        /// `(object, hub) -> exception`
        NewClassCastException,
        /// `(value) -> exception`
        NewArrayStoreException,
        /// `() -> exception`
        NewArithmeticException,
        /// `(length) -> exception`
        NewNegativeSizeException,
        /// `(hub, int[] of lengths) -> array`
        NewMultiArrayOfLengths,
        /// `(hub)`: initializes the class, or waits for the thread that does.
        Initialize,
        /// `()`, never returns: a guard failed, and the site's frame state says how to go on.
        Deoptimize,
        /// `()`, never returns: a callee returned into invalidated code. Only `Stubs::deoptimize_on_return` calls it.
        DeoptimizeOnReturn,
        /// `(both result registers)`, never returns. Only `Stubs::return_to_chunk` calls it.
        ReturnToChunk,
        /// Baseline `()`: the poll failed or the invocation budget ran out.
        MethodEntry,
        /// Baseline `()`: the poll failed or the back-edge budget ran out.
        LoopHeader,
        /// Baseline `()`: the site's instruction is marked, or the thread's hook for it is set.
        Hook,
        /// Baseline `(address of a data cell) -> what the cell should hold`, for the site's instruction.
        Resolve,
        /// Baseline `(address of a data cell) -> bits or object`: carries out the site's instruction on the frame's
        /// operands, and fills the cell if generated code can do that from now on.
        Execute,
        /// Baseline `(address of the runtime's method, address of local 0) -> bits or object`.
        CallNative,
        /// Baseline `(object or null)`: `MonitorEnter`, which also records the monitor in the frame.
        EnterFrameMonitor,
        /// Baseline `(object or null)`: `MonitorExit`, which throws unless the frame holds the monitor.
        ExitFrameMonitor,
        /// Baseline `()`: the method returns while it holds other monitors than its own.
        UnbalancedReturn,
        /// `()`, never returns: called in place of a method for whose code there is no room.
        ThrowNoRoomForCode,
        /// Baseline `(vector or species, address of a type record, address of the runtime's method)`
        ObserveSpecies,
    }
}

numbered! {
    /// A C function that neither collects nor throws. Its call needs no site record.
    Leaf {
        /// `(float, float) -> float`
        FloatRemainder,
        /// `(double, double) -> double`
        DoubleRemainder,
    }
}

impl Entry {
    pub const fn has_result(self) -> bool {
        use Entry::*;
        matches!(self, NewInstance | NewArray | NewMultiArray | Substitutable | IdentityHash | LoadElement | LoadField)
            || matches!(self, NewNullPointerException | NewIndexException | NewClassCastException)
            || matches!(self, NewArrayStoreException | NewArithmeticException | NewNegativeSizeException)
            || matches!(self, NewMultiArrayOfLengths | Resolve | Execute | CallNative)
    }
}
