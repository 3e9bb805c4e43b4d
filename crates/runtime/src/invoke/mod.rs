//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ClassState {}
