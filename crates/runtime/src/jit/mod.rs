//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ClassState {}
#[derive(Default)]
pub struct MethodState {}
pub fn class_loaded(t: &mut Thread, class: &'static Class) {}
pub fn call_site_changed(t: &mut Thread, site: Handle) {}
