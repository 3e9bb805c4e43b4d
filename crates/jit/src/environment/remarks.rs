//! Passes the optimizer's remarks on to the compilation's observer, with methods in place of their ids.

use optimizer::interface::MethodId;
use optimizer::remarks::{self, Inlining, Place, Remark};
use runtime::frames::JavaFrame;

use crate::environment::Compilation;
use crate::observation::Observer;

impl<'s> Compilation<'_, 's> {
    fn activations(&self, place: &Place) -> Vec<JavaFrame<'s>> {
        place.iter().map(|&(method, bci)| JavaFrame { body: self.body(method), bci }).collect()
    }
}

impl remarks::Observer for Compilation<'_, '_> {
    fn call(&self, place: &Place, callee: MethodId, frequency: f32, outcome: Inlining) {
        self.observer.inspect(|it| it.call(&self.activations(place), self.names.method(callee), frequency, outcome));
    }

    fn wants_graphs(&self) -> bool {
        self.observer.is_some_and(Observer::wants_graphs)
    }

    fn graph(&self, phase: &str, text: String) {
        self.observer.inspect(|it| it.graph(phase, text));
    }

    fn counter(&self, place: &Place, remark: Remark) -> Option<u64> {
        let counter = self.observer?.counter(self.names, &self.activations(place), remark)?;
        Some(counter.as_ptr().expose_provenance() as u64)
    }
}
