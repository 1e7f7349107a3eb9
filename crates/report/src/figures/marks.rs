//! How layouts and cache levels are marked, alike in every figure.

use cacheline_record::Case;
use itertools::Itertools;

use crate::plot::{Key, Pen};
use crate::results::{Results, layout};

pub(super) fn layout_key(results: &Results, case: &Case) -> Key {
    let pen = Pen::layout(layout(case), &results.record.build.baselines());
    Key { name: layout(case).to_owned(), pen }
}

/// The marks that show where each cache level ends.
pub(super) fn cache_marks(results: &Results) -> Vec<(f64, String)> {
    let record = results.record;
    let measured = record.calibration.iter().flat_map(|calibration| &calibration.levels);
    let mut levels = measured.map(|level| (level.level, level.effective_bytes)).collect_vec();
    if levels.is_empty() {
        let reported = record.machine.caches.iter();
        levels.extend(reported.filter_map(|cache| Some((cache.level, cache.bytes?))));
    }
    levels.into_iter().map(|(level, bytes)| (bytes.0 as f64, format!("L{level}"))).collect()
}
