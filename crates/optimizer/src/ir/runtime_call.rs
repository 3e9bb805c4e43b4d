//! The calls from optimized code into the runtime.

/// Entries to the runtime, with their arguments. A hub is a `Long`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuntimeCall {
    /// () -> exception. These six make the exception of a failed check at the state's place, and do not throw it.
    NewNullPointerException,
    /// (index, length) -> exception
    NewIndexException,
    /// (object, hub) -> exception
    NewClassCastException,
    /// (object) -> exception
    NewArrayStoreException,
    /// () -> exception
    NewArithmeticException,
    /// (length) -> exception
    NewNegativeSizeException,
    /// (hub, `int[]` of lengths) -> array
    NewMultiArray,
    /// (hub) Waits for the class's initialization, unless this thread is running it.
    Initialize,
    /// (object)
    RegisterFinalizer,
    /// (array, index) -> object. These four work on any layout.
    LoadElement,
    /// (array, index, object)
    StoreElement,
    /// (object, field) -> object
    LoadField,
    /// (object, field, object)
    StoreField,
    /// (hub, length) -> array of that hub's class, which may be adaptive
    NewAdaptiveArray,
    /// (exception) Throws it.
    Throw,
}

impl RuntimeCall {
    pub const fn makes_exception(self) -> bool {
        use RuntimeCall::*;
        matches!(self, NewNullPointerException | NewIndexException | NewClassCastException)
            || matches!(self, NewArrayStoreException | NewArithmeticException | NewNegativeSizeException)
    }
}
