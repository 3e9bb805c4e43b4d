//! The memory ordering that generated code owes, whatever the CPU. Each CPU's folder turns an `Order` into
//! instructions.
//!
//! Three things need none. The collector reads card marks only after every thread has stopped. Code is invalidated only
//! while every thread is stopped. The runtime has every thread pass a barrier before a cell leads to new code.

use optimizer::ir::{Fence, Order};

/// Volatile fields, `Unsafe`'s volatile accesses, and all atomic updates. These have one order that all threads agree
/// on.
pub const VOLATILE: Order = Order::Volatile;
/// Taking and releasing a thin lock.
pub const LOCK: Order = Order::Acquire;
pub const UNLOCK: Order = Order::Release;
/// Reading a data cell or a link: the class behind it is initialized, and the rest of the record is written.
pub const LINK: Order = Order::Acquire;
/// Follows an allocation, every call of the runtime, and a constructor. A thread that is handed the object by a data
/// race then sees its header and its final fields, since its loads depend on the address.
pub const PUBLICATION: Fence = Fence::StoreStore;
