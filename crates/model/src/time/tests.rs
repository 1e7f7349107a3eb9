use super::*;

const LATENCY: f64 = 100.0;

/// A core so fast that only its limits on misses take any time.
fn core(window: f64, waiting: f64) -> Pipeline {
    Pipeline { window, waiting, instruction_ns: 1e-6, ..Pipeline::default() }
}

/// A step of one line and eight instructions.
fn step(from_key: bool) -> Step {
    Step {
        array: Array::Entries,
        from_key,
        reads: 1,
        bytes: 8,
        reach: 8,
        scattered_lines: 1,
        following_lines: 0,
    }
}

#[track_caller]
fn assert_takes(expected: f64, paths: &[Path], mode: Mode, line_ns: f64, core: Pipeline) {
    let memory = Supply {
        share: 1.0,
        latency_ns: LATENCY,
        doubling_ns: 0.0,
        scattered_ns: line_ns,
        following_ns: 0.0,
    };
    let paths = paths.iter().cycle().take(4000).cloned().collect_vec();
    let ns = lookup_ns(&paths, mode, &[(Array::Entries, vec![memory])].into(), &core);
    assert!((ns / expected - 1.0).abs() < 0.01, "{ns} is not {expected}");
}

fn path(steps: &[bool]) -> Path {
    Path { steps: steps.iter().map(|&from_key| step(from_key)).collect(), found: true }
}

#[test]
fn dependent_lookups_wait_once_for_each_line_that_needs_another() {
    let roomy = core(1e4, 1e3);
    assert_takes(2.0 * LATENCY, &[path(&[true, false])], Mode::Dependent, 0.0, roomy);
    assert_takes(LATENCY, &[path(&[true, true])], Mode::Dependent, 0.0, roomy);
}

#[test]
fn independent_lookups_overlap_as_far_as_the_tighter_limit_allows() {
    let one_miss = [path(&[true])];
    // Four and a half lookups of 48 instructions, or three and a half steps of 8.
    assert_takes(LATENCY / 5.0, &one_miss, Mode::Independent, 0.0, core(216.0, 1e3));
    assert_takes(LATENCY / 4.0, &one_miss, Mode::Independent, 0.0, core(1e4, 28.0));
}

#[test]
fn a_rare_path_waits_for_its_first_line_before_it_asks_for_its_second() {
    let paths = [path(&[true]), path(&[true]), path(&[true]), path(&[true, true])];
    assert_takes(5.0 * LATENCY / 4.0, &paths, Mode::Dependent, 0.0, core(1e4, 1e3));
}

#[test]
fn batched_lookups_cost_only_their_lines() {
    assert_takes(14.0, &[path(&[true, false])], Mode::Batched, 7.0, core(100.0, 30.0));
}
