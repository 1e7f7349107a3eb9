//! The kernel's settings for transparent huge pages.

use super::system::System;

const SETTINGS: &str = "/sys/kernel/mm/transparent_hugepage";

/// Which mappings get huge pages, spelt as the kernel spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum HugePageMode {
    /// Every large mapping.
    Always,
    /// Those that ask, as the tables do.
    Madvise,
    /// None.
    Never,
}

pub fn huge_page_bytes(system: &System) -> Option<usize> {
    system.value(format!("{SETTINGS}/hpage_pmd_size")).filter(|&bytes| bytes > 0)
}

/// When this process gets huge pages. `None` if the kernel shows no setting for them.
pub fn mode(system: &System) -> Option<HugePageMode> {
    let (_, mode) = setting(system)?;
    Some(if is_off_for_process(system) { HugePageMode::Never } else { mode })
}

/// How to get huge pages, if they are off.
pub fn remedy(system: &System) -> String {
    match setting(system) {
        None => "use a kernel built with CONFIG_TRANSPARENT_HUGEPAGE, and mount /sys".into(),
        Some(_) if is_off_for_process(system) => {
            "start from another shell or service, as a parent process turned them off with prctl"
                .into()
        }
        Some((file, _)) => format!("run `echo madvise | sudo tee {file}`"),
    }
}

/// The file that decides, and its choice. Since Linux 6.8 each size has a file of its own, which
/// overrides the general one unless it says `inherit`.
fn setting(system: &System) -> Option<(String, HugePageMode)> {
    let for_size = huge_page_bytes(system)
        .map(|bytes| format!("{SETTINGS}/hugepages-{}kB/enabled", bytes >> 10));
    for_size.into_iter().chain([format!("{SETTINGS}/enabled")]).find_map(|file| {
        let chosen = system.text(&file)?.split(['[', ']']).nth(1)?.parse().ok()?;
        Some((file, chosen))
    })
}

fn is_off_for_process(system: &System) -> bool {
    system.keyed("/proc/self/status", "THP_enabled") == Some(0)
}
