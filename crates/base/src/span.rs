//! Where a table's arrays are.

use crate::terms::{Array, Bytes};

/// The addresses of one array of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Which array.
    pub array: Array,
    /// Its first address, with exposed provenance.
    pub start: usize,
    /// Its length in bytes.
    pub len: usize,
}

impl Span {
    /// Where `bytes` are.
    pub fn of(array: Array, bytes: &[u8]) -> Self {
        Self { array, start: bytes.as_ptr().expose_provenance(), len: bytes.len() }
    }

    /// Whether any byte is in two of `spans`, none of which is empty.
    pub fn any_overlap(spans: &[Self]) -> bool {
        let mut in_order = spans.to_vec();
        in_order.sort_by_key(|span| span.start);
        in_order.windows(2).any(|pair| pair[0].contains(pair[1].start))
    }

    /// The bytes in all of `spans`.
    pub fn total(spans: &[Self]) -> Bytes {
        spans.iter().map(|span| Bytes(span.len as u64)).sum()
    }

    /// Which of `spans` holds `address`.
    pub fn array_at(spans: &[Self], address: usize) -> Option<Array> {
        spans.iter().find(|span| span.contains(address)).map(|span| span.array)
    }

    /// How many of `lines`, which are line numbers, lie in `array`.
    pub fn lines_in(spans: &[Self], array: Array, lines: &[usize], line_bytes: usize) -> usize {
        lines.iter().filter(|&line| Self::array_at(spans, line * line_bytes) == Some(array)).count()
    }

    /// The array itself.
    ///
    /// # Safety
    /// It must stay alive and unchanged for `'a`.
    pub unsafe fn bytes<'a>(&self) -> &'a [u8] {
        // SAFETY: the span was made from a slice, and the caller vouches for that since.
        unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.start), self.len)
        }
    }

    /// Whether `address` lies in the array.
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.len
    }
}
