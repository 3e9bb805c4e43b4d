//! Names methods by their class, by their name, or by both.

use model::Method;
use runtime::{Handle, Thread};

/// What is `None` fits any.
pub struct MethodPattern {
    class: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
}

impl MethodPattern {
    /// The library gives a list of patterns as two arrays of strings.
    pub fn at(t: &Thread, classes: Handle, names: Handle, index: u32) -> Self {
        let [class, name] = [classes, names].map(|array| t.get_element(array, index).map(|text| t.read_name(text)));
        Self { class, name }
    }

    pub fn fits(&self, method: &Method) -> bool {
        let fits = |wanted: &Option<Vec<u8>>, name: &[u8]| wanted.as_ref().is_none_or(|wanted| wanted == name);
        fits(&self.class, method.class().name().0) && fits(&self.name, method.name().0)
    }
}
