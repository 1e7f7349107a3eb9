//! The AArch64 vector. Each `equal` gives one bit a lane, by adding up the weights of equal lanes.

use std::arch::aarch64::*;

#[derive(Clone, Copy)]
pub(super) struct Vector(uint8x16_t);

impl Vector {
    #[inline(always)]
    pub fn load(bytes: &[u8; 16]) -> Self {
        // SAFETY: AArch64 Linux always has NEON, and the load needs only these 16 bytes.
        Self(unsafe { vld1q_u8(bytes.as_ptr()) })
    }

    #[inline(always)]
    pub fn from_words(low: u64, high: u64) -> Self {
        // SAFETY: AArch64 Linux always has NEON.
        Self(unsafe { vcombine_u8(vcreate_u8(low), vcreate_u8(high)) })
    }

    /// The low 16 nibbles, one a byte.
    #[inline(always)]
    pub fn spread_nibbles(self) -> Self {
        // SAFETY: AArch64 Linux always has NEON.
        Self(unsafe { vzip1q_u8(vandq_u8(self.0, vdupq_n_u8(15)), vshrq_n_u8::<4>(self.0)) })
    }

    /// The even 32-bit lanes of this vector, then those of `next`.
    #[inline(always)]
    pub fn even_32(self, next: Self) -> Self {
        // SAFETY: AArch64 Linux always has NEON.
        Self(unsafe {
            let (this, next) = (vreinterpretq_u32_u8(self.0), vreinterpretq_u32_u8(next.0));
            vreinterpretq_u8_u32(vuzp1q_u32(this, next))
        })
    }

    #[inline(always)]
    pub fn equal_8(self, value: u8) -> u32 {
        let weights = Self::from_words(0x8040_2010_0804_0201, 0x8040_2010_0804_0201).0;
        // SAFETY: AArch64 Linux always has NEON.
        unsafe {
            let equal = vandq_u8(vceqq_u8(self.0, vdupq_n_u8(value)), weights);
            // Interleaving the halves lets one 16-bit sum add up both.
            vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(equal, vextq_u8::<8>(equal, equal)))).into()
        }
    }

    #[inline(always)]
    pub fn equal_16(self, value: u16) -> u32 {
        let weights = Self::from_words(0x0008_0004_0002_0001, 0x0080_0040_0020_0010).0;
        // SAFETY: AArch64 Linux always has NEON.
        unsafe {
            let equal = vceqq_u16(vreinterpretq_u16_u8(self.0), vdupq_n_u16(value));
            vaddvq_u16(vandq_u16(equal, vreinterpretq_u16_u8(weights))).into()
        }
    }

    #[inline(always)]
    pub fn equal_32(self, value: u32) -> u32 {
        let weights = Self::from_words(0x2_0000_0001, 0x8_0000_0004).0;
        // SAFETY: AArch64 Linux always has NEON.
        unsafe {
            let equal = vceqq_u32(vreinterpretq_u32_u8(self.0), vdupq_n_u32(value));
            vaddvq_u32(vandq_u32(equal, vreinterpretq_u32_u8(weights)))
        }
    }
}
