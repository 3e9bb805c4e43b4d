//! The x86-64 encoder. Operands come in Intel order: destination first.
//!
//! ```text
//! let mut a = Assembler::new(CpuFeatures::detect());
//! let done = a.new_label();
//! a.mov(S32, RAX, Mem::base(RDI, 8));      // register <- register or memory
//! a.alu_imm(Alu::Cmp, S32, RAX, 0);
//! a.jcc(Cond::Equal, done);
//! a.store(S32, Mem::indexed(RSI, RAX, 4, 16), RCX);
//! a.bind(done);
//! a.call_abs(stub);
//! let code = a.finish();
//! code.copy_to(memory, address);           // resolves absolute targets
//! ```

mod buffer;
mod encode;
mod features;
mod float;
mod integer;
mod operands;
pub mod ops;
mod vector;

pub use crate::{Code, Label};
pub use buffer::Assembler;
pub use features::CpuFeatures;
pub use float::{FloatOp, Precision};
pub use integer::{Alu, BitOp, Shift, Unary};
pub use operands::Size::{S8, S16, S32, S64};
pub use operands::*;
pub use vector::{Evex, VecLen, VecOp};
