//! The x86-64 vector. Each `equal` gives one bit a lane.

use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Vector(__m128i);

impl Vector {
    #[inline(always)]
    pub fn load(bytes: &[u8; 16]) -> Self {
        // SAFETY: every x86-64 CPU has SSE2, and the load needs only these 16 bytes, unaligned.
        Self(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    pub fn from_words(low: u64, high: u64) -> Self {
        // SAFETY: every x86-64 CPU has SSE2.
        Self(unsafe { _mm_set_epi64x(high as i64, low as i64) })
    }

    /// The low 16 nibbles, one a byte.
    #[inline(always)]
    pub fn spread_nibbles(self) -> Self {
        // SAFETY: every x86-64 CPU has SSE2.
        Self(unsafe {
            _mm_and_si128(_mm_unpacklo_epi8(self.0, _mm_srli_epi16::<4>(self.0)), _mm_set1_epi8(15))
        })
    }

    /// The even 32-bit lanes of this vector, then those of `next`.
    #[inline(always)]
    pub fn even_32(self, next: Self) -> Self {
        // SAFETY: every x86-64 CPU has SSE2.
        Self(unsafe {
            let (this, next) = (_mm_castsi128_ps(self.0), _mm_castsi128_ps(next.0));
            _mm_castps_si128(_mm_shuffle_ps::<0b10_00_10_00>(this, next))
        })
    }

    #[inline(always)]
    pub fn equal_8(self, value: u8) -> u32 {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(self.0, _mm_set1_epi8(value as i8))) as u32 }
    }

    #[inline(always)]
    pub fn equal_16(self, value: u16) -> u32 {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe {
            let equal = _mm_cmpeq_epi16(self.0, _mm_set1_epi16(value as i16));
            _mm_movemask_epi8(_mm_packs_epi16(equal, _mm_setzero_si128())) as u32
        }
    }

    #[inline(always)]
    pub fn equal_32(self, value: u32) -> u32 {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe {
            let equal = _mm_cmpeq_epi32(self.0, _mm_set1_epi32(value as i32));
            _mm_movemask_ps(_mm_castsi128_ps(equal)) as u32
        }
    }
}
