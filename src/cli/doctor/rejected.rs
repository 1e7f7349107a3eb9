//! The events that failed their checks, in a form to paste into a bug report.

use cacheline_meter::machine::Host;
use cacheline_meter::{CounterCheck, EventChoice};
use cacheline_report::text::plain;
use itertools::Itertools;

/// A Markdown code block, or nothing if no event was rejected. Its lines are not wrapped.
pub fn bug_report(host: &Host, choices: &[EventChoice]) -> String {
    let rejected =
        choices.iter().filter(|choice| choice.is_rejected()).flat_map(event).collect_vec();
    if rejected.is_empty() {
        return String::new();
    }
    let lines = machine(host).into_iter().chain(rejected).map(|line| plain(&line)).join("\n");
    format!(
        "\nIf these events should work here, paste this into a bug report:\n\n```\n{lines}\n```\n\n"
    )
}

fn machine(host: &Host) -> [String; 3] {
    let machine = host.description();
    let id = machine.cpu_id.map_or_default(|id| format!(" ({id})"));
    let guest = if machine.virtualised == Some(true) { ", in a virtual machine" } else { "" };
    let pmu = host.pmu().map_or("no PMU in sysfs".into(), |pmu| format!("PMU {}", pmu.name));
    let caches = machine.caches.levels.iter();
    let caches = caches.filter_map(|cache| Some(format!(", L{} {}", cache.level, cache.bytes?)));
    [
        format!("cacheline-bench {} on Linux {}{guest}", env!("CARGO_PKG_VERSION"), machine.kernel),
        format!("CPU {} of {}{id}", host.core(), machine.cpu),
        format!("{pmu}{}", caches.format("")),
    ]
}

fn event(choice: &EventChoice) -> Vec<String> {
    let name = choice.event.as_ref().map_or("", |event| &event.name);
    let asked =
        choice.selectors().iter().map(|it| format!("type {} config {:#x}", it.kind, it.config));
    let check = |check @ CounterCheck { step, counted, allowed }: &CounterCheck| {
        let outcome = if check.passes() { "ok" } else { "FAILED" };
        let expected = format!("{} to {}", allowed.start(), allowed.end());
        format!("  {outcome:<6} counted {counted:>7.3}, expected {expected:<12} for each {step}")
    };
    let head = [String::new(), format!("{}: {name} ({})", choice.quantity, asked.format(" + "))];
    head.into_iter().chain(choice.checks.iter().map(check)).collect()
}
