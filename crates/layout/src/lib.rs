//! Object, class and thread layouts that the runtime and the compilers share.
