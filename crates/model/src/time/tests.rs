use cacheline_base::footprint::{Footprint, Touch};
use cacheline_base::terms::Compiled;
use cacheline_record::Chains;
use cacheline_table::{Design, Layout};

use super::branches::Error;
use super::*;

const LATENCY: f64 = 100.0;

/// A core so fast that only its limits on misses take any time.
fn core(window: f64, waiting: f64) -> Pipeline {
    Pipeline { window, waiting, instruction_ns: 1e-6, ..Pipeline::default() }
}

fn roomy() -> Pipeline {
    core(1e4, 1e3)
}

fn code(layout: Layout, width: usize, mode: Mode) -> Code {
    Code { design: Design::new(layout, width, 64), compiled: Compiled::Exact, mode }
}

fn tagged(mode: Mode) -> Code {
    code(Layout::Tagged, 32, mode)
}

/// A step of one line for each of `roles`.
fn path(roles: &[Role], found: bool) -> Path {
    let step = |&role| Step { role, array: Array::Entries, scattered_lines: 1, following_lines: 0 };
    Path { steps: roles.iter().map(step).collect(), found }
}

fn hit() -> Path {
    path(&[Role::Bucket, Role::Entry], true)
}

fn failure() -> Path {
    path(&[Role::Bucket, Role::Bucket], false)
}

fn memory() -> Supply {
    Supply { share: 1.0, latency_ns: LATENCY, scattered_ns: 1e-6, ..Supply::default() }
}

fn ns(paths: &[Path], code: Code, memory: Supply, core: Pipeline) -> f64 {
    let paths = paths.iter().cycle().take(4096).cloned().collect_vec();
    lookup_ns(&paths, &code, &[(Array::Entries, vec![memory])].into(), &core)
}

#[track_caller]
fn assert_near(ns: f64, expected: f64) {
    assert!((ns / expected - 1.0).abs() < 0.01, "{ns} is not {expected}");
}

#[test]
fn dependent_lookups_wait_once_for_each_line_that_needs_another() {
    assert_near(ns(&[hit()], tagged(Mode::Dependent), memory(), roomy()), 2.0 * LATENCY);
    assert_near(ns(&[failure()], tagged(Mode::Dependent), memory(), roomy()), LATENCY);
}

#[test]
fn dependent_lookups_pay_for_their_chains_and_for_the_slower_of_two_lines() {
    let chains = Chains { start_cycles: 10.0, step_cycles: 4.0, fence_cycles: 30.0 };
    let core = Pipeline { cycle_ns: 1.0, chains: Some(chains), ..roomy() };
    let memory = Supply { doubling_ns: 12.0, ..memory() };
    let takes = |path| ns(&[path], tagged(Mode::Dependent), memory, core);
    assert_near(takes(hit()), 10.0 + 2.0 * (LATENCY + 4.0));
    assert_near(takes(failure()), 10.0 + LATENCY + 12.0 + 4.0 + 30.0);
}

#[test]
fn independent_lookups_overlap_as_far_as_the_tightest_limit_allows() {
    let (code, one_miss) =
        (code(Layout::Inline, 8, Mode::Independent), [path(&[Role::Bucket], false)]);
    assert_eq!(code.instructions(&one_miss), 51.0);
    let takes = |core| ns(&one_miss, code, memory(), core);
    // Even across the doubt about a queue's size, two and a half lookups fit, so three overlap.
    assert_near(takes(core(2.5 * 51.0, 1e3)), LATENCY / 3.0);
    // Of a lookup's 14 instructions that wait, 12 are vectors.
    assert_near(takes(core(1e4, 2.5 * 14.0)), LATENCY / 3.0);
    let apart = Pipeline { waiting_vectors: Some(5.5 * 12.0), ..core(1e4, 2.5 * 14.0) };
    assert_near(takes(apart), LATENCY / 6.0);
}

#[test]
fn a_rare_path_waits_for_its_first_line_before_it_asks_for_its_second() {
    let usual = path(&[Role::Bucket], false);
    let paths = [usual.clone(), usual.clone(), usual, failure()];
    assert_near(ns(&paths, tagged(Mode::Dependent), memory(), roomy()), 5.0 * LATENCY / 4.0);
}

#[test]
fn a_scan_is_mispredicted_where_it_ends() {
    let scans = [1, 2, 3, 3, 3].map(|keys| path(&vec![Role::Key; keys], false));
    let (errors, wrong) = (branches::mispredicted(&scans), Some(Error::Match));
    assert_eq!(errors[..3], [vec![wrong], vec![None, wrong], vec![None; 3]]);
}

#[test]
fn a_wrong_path_fetches_the_buckets_of_later_keys() {
    let takes = |paths: &[Path]| ns(paths, tagged(Mode::Independent), memory(), core(400.0, 1e3));
    let mixed = takes(&[failure(), hit(), failure()]);
    // If each misprediction cost a whole miss, a third of them would.
    assert!(mixed < LATENCY / 3.0 && mixed > takes(&[failure()]), "{mixed}");
}

#[test]
fn false_matches_wait_for_their_bucket_and_not_for_each_other() {
    let twice = path(&[Role::Bucket, Role::Entry, Role::Entry], true);
    assert_near(ns(&[twice], tagged(Mode::Dependent), memory(), roomy()), 2.0 * LATENCY);
}

#[test]
fn batched_lookups_cost_their_lines_or_their_instructions() {
    let (code, memory) = (tagged(Mode::Batched), Supply { scattered_ns: 7.0, ..memory() });
    assert_near(ns(&[hit()], code, memory, roomy()), 14.0);
    let slow = Pipeline { instruction_ns: 1.0, ..roomy() };
    assert_near(ns(&[hit()], code, memory, slow), 108.5);
    assert_near(ns(&[hit()], code, Supply { stall_ns: 5.0, ..memory }, slow), 118.5);
}

#[test]
fn a_batch_waits_for_no_second_bucket() {
    let memory = Supply { scattered_ns: 7.0, ..memory() };
    let one_at_a_time = Pipeline { burst_lines: Some(20.0), ..core(1.0, 1.0) };
    assert_near(ns(&[failure()], tagged(Mode::Batched), memory, one_at_a_time), 14.0);
}

#[test]
fn a_wide_inline_value_is_read_only_once_its_key_has_matched() {
    const WIDTH: usize = 128;
    let design = Design::new(Layout::Inline, WIDTH, 64);
    let bucket = |start: usize| {
        let cells = (0..8).map(move |slot| start + slot * WIDTH..start + (slot + 1) * WIDTH);
        cells.chain(std::iter::once(start..start + 8 * WIDTH))
    };
    let keys = (0..8).map(|slot| slot * WIDTH..slot * WIDTH + 8);
    let touched = keys.chain(std::iter::once(8..WIDTH)).map(|bytes| Touch { bytes, step: 0 });
    let footprint = Footprint {
        touched: touched.collect(),
        candidates: bucket(0).chain(bucket(1 << 20)).collect(),
        found: true,
        ..Footprint::default()
    };
    let steps = Path::of(&footprint, &design, |_| Array::Entries, 64).steps;
    let lines = steps.iter().map(|step| (step.role, step.scattered_lines, step.following_lines));
    assert_eq!(lines.collect_vec(), [(Role::Bucket, 1, 7), (Role::Entry, 0, 1)]);
}
