//! What came of the probe's test of itself.

use std::ops::RangeInclusive;

use super::estimate::LoadLatencies;

/// A part of the probe that passes or fails by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum ProbePart {
    /// Telling lines in L1 from the rest.
    L1Misses,
    /// Telling cached lines from the rest.
    LlcMisses,
    /// Counting the lines fetched by a table with a trace.
    Fetched,
    /// Counting the lines fetched by a table with none.
    Survey,
}

/// The probe's result on one kernel.
#[derive(Clone, Debug)]
pub struct ProbeCheck {
    /// What was checked.
    pub part: ProbePart,
    /// The kernel, in words.
    pub kernel: String,
    /// Misses or lines per operation. `None` if there were too few samples.
    pub measured: Option<f64>,
    /// The known answer, with its tolerance.
    pub allowed: RangeInclusive<f64>,
    /// Whether this is a second, longer try, after a short one failed.
    pub retried: bool,
}

impl ProbeCheck {
    pub(super) fn passed(&self) -> bool {
        self.measured.is_some_and(|value| self.allowed.contains(&value))
    }
}

/// Whether the probe works here.
#[derive(Clone, Debug)]
pub struct ProbeProof {
    /// What it saw of lines whose place was known, or why it cannot run at all.
    pub latencies: Result<LoadLatencies, String>,
    /// Its results on kernels whose answers are known.
    pub checks: Vec<ProbeCheck>,
}

impl Default for ProbeProof {
    fn default() -> Self {
        Self { latencies: Err("the probe has not been checked".into()), checks: Vec::new() }
    }
}

impl ProbeProof {
    /// Why `part` of the probe cannot be trusted, if it cannot.
    pub fn fault(&self, part: ProbePart) -> Option<String> {
        if let Err(reason) = &self.latencies {
            return Some(reason.clone());
        }
        let ProbeCheck { kernel, measured, allowed, .. } =
            self.checks.iter().find(|check| check.part == part && !check.passed())?;
        let measured = measured.map_or("nothing".into(), |value| format!("{value:.3}"));
        Some(format!(
            "the probe failed its self-check: {kernel} gave {measured}, not {:.2} to {:.2}",
            allowed.start(),
            allowed.end()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_check_faults_its_own_part_and_an_unusable_probe_faults_all() {
        let check = |part, measured| ProbeCheck {
            part,
            kernel: "reads".into(),
            measured,
            allowed: 0.95..=1.0,
            retried: false,
        };
        let proof = ProbeProof {
            latencies: Ok(LoadLatencies { l1_ns: 20.0, l2_ns: 25.0, memory_ns: 120.0 }),
            checks: vec![
                check(ProbePart::L1Misses, Some(1.0)),
                check(ProbePart::LlcMisses, Some(0.5)),
                check(ProbePart::Survey, None),
            ],
        };
        assert_eq!(proof.fault(ProbePart::L1Misses), None);
        assert_eq!(
            proof.fault(ProbePart::LlcMisses).unwrap(),
            "the probe failed its self-check: reads gave 0.500, not 0.95 to 1.00"
        );
        assert!(proof.fault(ProbePart::Survey).unwrap().contains("gave nothing"));

        let unusable = ProbeProof { latencies: Err("too coarse".into()), ..proof };
        assert_eq!(unusable.fault(ProbePart::L1Misses).unwrap(), "too coarse");
    }
}
