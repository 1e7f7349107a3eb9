//! `--event METRIC=CODE`: the user's own raw event for a counted metric.

use cacheline_meter::MOST_COUNTERS;
use cacheline_record::{GivenEvent, Metric};
use itertools::Itertools;

use super::exit::Usage;
use super::values;

#[derive(clap::Args)]
pub(super) struct EventFlag {
    /// Count METRIC with a raw perf event, such as llc_misses=0x4843, or with a sum of up to 4, such as 0x4844+0x1f72
    #[arg(long, value_name = "METRIC=CODE", value_delimiter = ',', value_parser = event)]
    event: Vec<GivenEvent>,
}

impl EventFlag {
    pub fn events(&self) -> Result<Vec<GivenEvent>, Usage> {
        match self.event.iter().map(|event| event.metric).duplicates().next() {
            Some(metric) => {
                Err(Usage(format!("--event gives {metric} twice; join codes with + to add them")))
            }
            None => Ok(self.event.clone()),
        }
    }
}

fn event(text: &str) -> Result<GivenEvent, String> {
    let (name, codes) = text
        .split_once('=')
        .ok_or("expected METRIC=CODE, such as llc_misses=0x4843; join codes with + to add them")?;
    let metric = match values::metric(name).ok().and_then(|it| Some((it, it.counted_as()?))) {
        Some((metric, owner)) if metric == owner => metric,
        Some((metric, owner)) => return Err(format!("{metric} uses the event of {owner}")),
        None => {
            return Err(format!("the counted metrics are {}", Metric::COUNTED.iter().join(", ")));
        }
    };
    let codes: Vec<u64> = codes.split('+').map(code).try_collect()?;
    if codes.len() > MOST_COUNTERS {
        return Err(format!("a sum can have at most {MOST_COUNTERS} codes"));
    }
    Ok(GivenEvent { metric, codes })
}

/// `0x4843`, or `r4843` as perf writes it. Bare digits could be decimal.
fn code(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let digits = ["r0x", "0x", "r"].iter().find_map(|prefix| text.strip_prefix(prefix));
    digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).ok_or_else(|| {
        "expected a code of up to 16 hexadecimal digits after 0x. On x86, the umask 0x48 of event \
         0x43 is 0x4843; docs/counters.md has the rule for longer ones"
            .to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_read_as_manuals_and_perf_write_them() {
        for text in [
            "llc_misses=0x4844+0x1f72",
            " LLC-misses = r4844 + 0X1F72 ",
            "llc_misses=r0x48_44+r1f72",
        ] {
            let expected = GivenEvent { metric: Metric::LlcMisses, codes: vec![0x4844, 0x1f72] };
            assert_eq!(event(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("0x4843", "METRIC=CODE"),
            ("ns=0x4843", "the counted metrics are l1_misses, "),
            ("llc_misses_cold=0x4843", "uses the event of llc_misses"),
            ("llc_misses=4843", "hexadecimal"),
            ("llc_misses=", "hexadecimal"),
            ("llc_misses=0x4843+", "hexadecimal"),
            ("llc_misses=event=0x43", "umask"),
            ("llc_misses=0x10000000000000000", "16 hex"),
            ("llc_misses=r1+r2+r3+r4+r5", "at most 4"),
        ] {
            assert!(event(text).unwrap_err().contains(cause), "{text}");
        }
        let twice = EventFlag { event: vec![event("cycles=r76").unwrap(); 2] };
        assert!(twice.events().unwrap_err().0.contains("cycles twice"));
    }
}
