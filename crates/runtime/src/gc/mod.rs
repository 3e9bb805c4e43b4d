//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ThreadState {}
#[derive(Clone, Copy, Debug)]
pub struct Root(usize);
pub type WeakRoot = Root;
impl Root {
    pub fn new(t: &Thread, h: Option<Handle>) -> Self {
        todo!()
    }
    pub fn get(self, t: &Thread) -> Option<Handle> {
        todo!()
    }
    pub fn release(self) {}
}
pub fn create_heap(o: &options::Options) -> Result<heap::Heap, String> {
    todo!()
}
pub fn allocate(t: &mut Thread, hub: &'static layout::Hub, bytes: usize, length: u32) -> JResult<usize> {
    todo!()
}
pub fn allocate_pinned(t: &mut Thread, hub: &'static layout::Hub, bytes: usize) -> JResult<usize> {
    todo!()
}
pub unsafe fn load_ref(slot: usize) -> usize {
    todo!()
}
pub unsafe fn store_ref(slot: usize, value: usize) {
    todo!()
}
