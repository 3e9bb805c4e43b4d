//! Creates array classes.

use model::{Class, build};

use crate::allocation::mirrors::{MirrorContents, create_mirror};
use crate::thread::exceptions::OrThrow;
use crate::{JResult, Thread};

const MAX_DIMENSIONS: usize = 255;

impl Thread<'_> {
    /// The class of arrays of `element`, which must not be `void`.
    #[inline]
    pub fn array_class<'a>(&mut self, element: &'a Class) -> JResult<&'a Class> {
        element.known_array_class().map_or_else(|| self.create_array_class(element), Ok)
    }

    #[cold]
    fn create_array_class<'a>(&mut self, element: &'a Class) -> JResult<&'a Class> {
        if element.dimensions() == MAX_DIMENSIONS {
            return Err(self.throw_illegal_argument("an array class has at most 255 dimensions"));
        }
        for supertype in build::array_prerequisites(element) {
            self.array_class(supertype)?;
        }
        let class = build::array_class(element).or_throw(self)?;
        create_mirror(self, class, MirrorContents::default())?;
        build::publish_array_class(class).or_throw(self)
    }
}
