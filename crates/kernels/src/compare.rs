//! Compares arrays on any CPU, through the C library.

use crate::{Answer, Array, answer, if_brief};

pub extern "C" fn equal<T: Copy + Eq>(a: Array<T>, b: Array<T>) -> Answer {
    if_brief::<T>(a.length()?)?;
    answer((a.all()? == b.all()?).into())
}
