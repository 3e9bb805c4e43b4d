//! Compares arrays on any CPU, through the C library.

use crate::{Answer, Array, answer};

pub extern "C" fn equal<T: Copy + Eq>(a: Array<T>, b: Array<T>) -> Answer {
    answer((a.all()? == b.all()?).into())
}
