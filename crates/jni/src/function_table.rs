//! Tables of C functions.

/// A table of C functions of various types.
#[repr(transparent)]
pub struct Functions<const N: usize>(pub [*const (); N]);

// SAFETY: the entries are the addresses of functions, or null.
unsafe impl<const N: usize> Sync for Functions<N> {}

/// Lists functions in groups, after the given number of reserved entries. `[a, b; 2]` is `a, b, a, b`.
#[macro_export]
macro_rules! functions {
    ($reserved:literal; $([$($function:path),+ $(; $times:literal)?]),* $(,)?) => {
        $crate::function_table::Functions::new($reserved, &[$((&[$($function as *const ()),+], [$($times,)? 1][0])),*])
    };
}

impl<const N: usize> Functions<N> {
    pub const fn new(reserved: usize, mut groups: &[(&[*const ()], usize)]) -> Self {
        let (mut entries, mut start) = ([std::ptr::null(); N], reserved);
        while let [(group, times), rest @ ..] = groups {
            let mut index = 0;
            while index < group.len() * *times {
                entries[start + index] = group[index % group.len()];
                index += 1;
            }
            (start, groups) = (start + index, rest);
        }
        assert!(start == N);
        Self(entries)
    }
}
