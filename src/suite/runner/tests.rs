//! Whole runs on tiny tables. They check what is recorded, never how long it took.

use super::*;
use crate::record::Metric;
use crate::suite::grid::{Grid, with_controls};
use crate::suite::{CustomTable, Setup};
use crate::terms::{Array, Mode, Operation};

fn host() -> Host {
    Host::detect(None, Some(Bytes::mib(1)), None).unwrap()
}

fn tiny() -> Grid {
    Grid::base().sizes(&[Bytes::kib(128)])
}

fn blank(grid: Grid) -> Record {
    let run = Run { quick: true, time_only: true, ..Run::default() };
    blank_record(&host(), run, with_controls(grid.cases()))
}

fn finish(mut record: Record, options: Options) -> Record {
    Runner::new(&host(), &record, options).unwrap().run(&mut record, |_| Ok(())).unwrap();
    record
}

#[test]
fn a_case_that_fails_is_a_row_and_the_rest_go_on() {
    let grid = Grid::base().sizes(&[Bytes::mib(1)]).buckets(&[8, 2]).loads(&[0.95]);
    let record = finish(blank(grid), Options::default());
    assert!(!record.run.partial && record.run.pending.is_empty());
    for case in &record.cases {
        let fails = case.params.bucket == Some(2);
        assert_eq!(case.value(Metric::Ns).is_none(), fails, "{}", case.id);
        let reason = case.failure.as_deref().unwrap_or_default();
        assert_eq!(reason.starts_with("the build stopped at load 0.8"), fails, "{reason}");
    }
    assert_eq!(record.cases.len(), 4);
}

#[test]
fn every_kind_of_case_gets_right_answers_and_a_value_or_reason_for_each_metric() {
    use Operation::*;
    let layouts = tiny().layouts(&["inline", "hashbrown", "auto"]);
    let grid = (layouts.clone().absent(&[0.5]).modes(&[Mode::Dependent, Mode::Batched]))
        .and(layouts.operations(&[Build]))
        .and(tiny().caps(&[2]).operations(&[Lookup, Insert, Remove, Mix]));
    for case in finish(blank(grid), Options::default()).cases {
        assert_eq!(case.failure, None, "{}", case.id);
        assert!(case.samples.is_some_and(|samples| !samples.ns.is_empty()));
        for metric in [Metric::Ns, Metric::LinesTouched, Metric::LlcMisses, Metric::LinesFetched] {
            let reading = &case.metrics[&metric];
            assert_ne!(reading.value.is_some(), reading.reason.is_some(), "{} {metric}", case.id);
        }
    }
}

#[test]
fn an_interrupted_run_is_partial_and_resumes_where_it_stopped() {
    let mut record = blank(tiny().absent(&[0.0, 0.5, 1.0]));
    let asked = record.run.pending.iter().map(Params::id).sorted().collect_vec();
    let mut on_disk = None;
    let fill_disk = |record: &Record| {
        if record.cases.len() > 2 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        on_disk = Some(record.clone());
        Ok(())
    };
    let host = host();
    let stopped =
        Runner::new(&host, &record, Options::default()).unwrap().run(&mut record, fill_disk);
    assert!(matches!(stopped, Err(RunError::Save(_))));
    let partial = on_disk.unwrap();
    assert_eq!((partial.run.partial, partial.cases.len()), (true, 2));

    let whole = finish(partial.clone(), Options::default());
    assert!(!whole.run.partial);
    assert_eq!(whole.cases.iter().map(|case| case.id.clone()).sorted().collect_vec(), asked);
    assert_eq!(whole.cases[..2], partial.cases);
    let sets = whole.cases.iter().map(|case| case.samples.as_ref().unwrap().set);
    assert_eq!(sets.dedup().collect_vec(), [0, 1], "samples of two sittings must not pair up");
}

/// Finds every key, with a value of zeros.
struct Careless([u8; 24]);

impl CustomTable for Careless {
    const NAME: &'static str = "careless";
    const WIDTH: usize = 32;

    fn new(_: &Setup) -> io::Result<Self> {
        Ok(Self([0; _]))
    }

    fn insert(&mut self, _: u64, _: &[u8]) {}

    fn get(&self, _: u64) -> Option<&[u8]> {
        Some(&self.0)
    }

    fn arrays(&self) -> Vec<(Array, &[u8])> {
        vec![(Array::Entries, &self.0)]
    }
}

#[test]
fn a_table_that_gives_wrong_answers_gets_no_time() {
    let options = Options { custom: Some(Entrant::of::<Careless>()), ..Options::default() };
    let record = finish(blank(tiny().layouts(&["careless"])), options);
    assert_eq!(record.cases[0].failure.as_deref(), Some("the table gave wrong answers"));
    assert!(record.cases[0].metrics.is_empty());
}
