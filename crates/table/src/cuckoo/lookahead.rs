//! Fetching what an insertion will need before it is known to need it.

use cacheline_base::terms::{Filter, InsertRule};

use super::full_bucket::random_slot;
use super::state::Cuckoo;
use crate::bucketing::Bucketing;
use crate::hash::Hashed;
use crate::observe::{Observer, Unobserved};
use crate::prefetch::prefetch_all;
use crate::shape::{Bucket, Place, Shape};
use crate::store::Extent;
use crate::structure::Lookahead;

impl<L: Bucketing> Cuckoo<L> {
    /// What the policy will read if `bucket` is full, so that it comes with the bucket's head.
    #[inline(always)]
    pub(super) fn prefetch_for_policy(
        &self,
        shape: Shape,
        bucket: Bucket,
        observer: &mut impl Observer,
    ) {
        self.marks.prefetch(shape, bucket, observer);
        if self.policy.always_looks && !L::MATCHES_KEYS {
            let view = self.view(shape);
            for slot in 0..shape.bucket {
                let cell = L::cell(shape, Place { bucket, slot });
                view.prefetch(Extent { len: size_of::<u32>(), ..cell }, true, observer);
            }
        }
    }

    /// One stage for `key`, which reaches as far as the second of two random kicks. False if later
    /// stages have nothing to add.
    #[inline(always)]
    pub(super) fn prefetch_for_insert(&self, shape: Shape, key: Hashed, stage: Lookahead) -> bool {
        let view = self.view(shape);
        let first = shape.first(key);
        let prefetch_cell = |place| {
            view.prefetch(L::cell(shape, place), L::entries_aligned(shape), &mut Unobserved)
        };
        let victim = || Place { bucket: first, slot: random_slot(shape, key, 0) };
        let tries_second = self.rule != InsertRule::KickFirst;
        match stage {
            Lookahead::Far => {
                L::prefetch_head(view, first, &mut Unobserved);
                if L::GATED {
                    prefetch_all(view.gate(key), true, &mut Unobserved);
                } else if shape.filter == Filter::None {
                    // With no filter, the search for the key reads both buckets.
                    L::prefetch_head(view, shape.second(key), &mut Unobserved);
                }
            }
            Lookahead::Middle => {
                if let Some(place) = self.vacancy(shape, first, &mut Unobserved) {
                    prefetch_cell(place);
                    return false;
                }
                L::prefetch_head(view, shape.second(key), &mut Unobserved);
                self.away.prefetch(shape, first);
                prefetch_cell(victim());
            }
            Lookahead::Near => {
                if tries_second
                    && let Some(place) = self.vacancy(shape, shape.second(key), &mut Unobserved)
                {
                    prefetch_cell(place);
                    return false;
                }
                // SAFETY: `random_slot` picks a slot of the bucket.
                let entry = unsafe { view.entry_unchecked(victim(), &mut Unobserved) };
                let moved = self.key_in(entry, &mut Unobserved);
                let bucket = shape.other(moved, first);
                L::prefetch_head(view, bucket, &mut Unobserved);
                prefetch_cell(Place { bucket, slot: random_slot(shape, moved, 1) });
            }
        }
        true
    }
}
