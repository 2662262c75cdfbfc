//! An output that several threads fill, where their shares interleave too finely for `chunks_mut`.
#![allow(unsafe_code)]

use std::marker::PhantomData;

pub struct SharedSlice<'a> {
    start: *mut f32,
    length: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: the only access is through `part`, whose callers keep their parts disjoint.
unsafe impl Sync for SharedSlice<'_> {}

impl<'a> SharedSlice<'a> {
    pub fn new(values: &'a mut [f32]) -> Self {
        Self { start: values.as_mut_ptr(), length: values.len(), borrow: PhantomData }
    }

    /// # Safety
    /// No other part that is in use may overlap this one.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "handing out disjoint parts is the purpose")]
    pub unsafe fn part(&self, at: usize, length: usize) -> &mut [f32] {
        assert!(at + length <= self.length);
        // SAFETY: in bounds as just checked, and unaliased as the caller promises.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(at), length) }
    }
}
