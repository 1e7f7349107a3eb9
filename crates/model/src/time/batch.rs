//! How the core plays a batch, which prefetches its lines and so waits for few of them.

use super::core::Core;
use super::lookup::{Lookup, Stage, Supply};
use super::path::Role;

/// The keys that a batch starts in each of its rounds.
pub(super) const ROUND: usize = 32;

impl Core<'_> {
    /// One round of a batch. It takes its keys through each of its loops in turn, so a loop that
    /// asks for few lines leaves memory idle, and one that asks for many leaves the core idle.
    pub(super) fn play_round(&mut self, round: &[Lookup]) {
        let (mut entries, mut revisits) = (Vec::new(), Vec::new());
        for lookup in round {
            self.dispatch(lookup.start);
            let mut visits = lookup.stages.chunk_by(|_, next| next.step.role != Role::Bucket);
            visits.next().into_iter().for_each(|visit| self.visit(visit, &mut entries));
            revisits.extend(visits);
            // The other branches of a batch are arithmetic.
            let is_scan = |stage: &&Stage| matches!(stage.step.role, Role::Tag | Role::Key);
            let scan_errors =
                lookup.stages.iter().filter(is_scan).filter(|stage| stage.error.is_some());
            let matches = lookup.stages.iter().filter(|stage| stage.step.role == Role::Entry);
            let false_matches = matches.count().saturating_sub(lookup.found.into());
            self.dispatched +=
                (scan_errors.count() + false_matches) as f64 * self.pipeline.mispredict_ns;
        }
        entries.drain(..).for_each(|instructions| self.dispatch(instructions));
        revisits.iter().for_each(|visit| self.visit(visit, &mut entries));
        entries.drain(..).for_each(|instructions| self.dispatch(instructions));
    }

    /// Plays the stages of one bucket. Entries are only prefetched, and the instructions that read them
    /// are put off until `later`.
    fn visit(&mut self, stages: &[Stage], later: &mut Vec<f64>) {
        for stage in stages {
            self.prefetch(stage);
            match stage.step.role {
                Role::Entry => later.push(stage.work.total()),
                _ => self.dispatch(stage.work.total()),
            }
        }
    }

    /// Asks for the lines of `stage`. The core goes on, unless it has all the lines in hand that it can.
    fn prefetch(&mut self, stage: &Stage) {
        let Supply { latency_ns, scattered_ns, .. } = stage.supply;
        self.dispatched += stage.stall_ns();
        if stage.missed_lines() > 0.0 {
            let backlog =
                self.pipeline.burst_lines.map_or(latency_ns, |lines| lines * scattered_ns);
            let served = self.queue(stage);
            self.dispatched = self.dispatched.max(served - backlog);
        }
    }
}
