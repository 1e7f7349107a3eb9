//! Which CPU a core is.

use crate::machine::cpu::{CoreType, CpuId, Identity};
use crate::machine::cpuid;
use crate::machine::fixture::Fixture;

/// A core with these leaves, which like Intel's answers for a leaf past its last with junk.
fn x86(vendor: &[u8; 12], leaves: &[(u32, [u32; 4])]) -> Identity {
    let word = |at: usize| u32::from_le_bytes(vendor[at..at + 4].try_into().unwrap());
    let last =
        |below| leaves.iter().map(|&(leaf, _)| leaf).filter(|&leaf| leaf < below).max().unwrap();
    cpuid::decode(|asked| match asked {
        0 => [last(1 << 31), word(0), word(8), word(4)],
        0x8000_0000 => [last(u32::MAX), 0, 0, 0],
        _ => leaves.iter().find(|(leaf, _)| *leaf == asked).map_or([0x4020_4020; 4], |leaf| leaf.1),
    })
}

fn alder_lake(core_type: u32, flags: u32) -> Identity {
    let leaves = [
        (1, [0x9_0672, 0, flags, 0]),
        (7, [0, 0, 0, 1 << 15]),
        (0x1a, [core_type << 24 | 1, 0, 0, 0]),
    ];
    x86(b"GenuineIntel", &leaves)
}

#[test]
fn cpuid_gives_the_family_and_model_as_the_kernel_counts_them() {
    let of = |vendor, signature| x86(vendor, &[(1, [signature, 0, 0, 0])]);
    let ice_lake = Some(CpuId::Intel { family: 6, model: 0x6a });
    let bare = Identity { id: ice_lake, virtualised: Some(false), ..Identity::default() };
    assert_eq!(of(b"GenuineIntel", 0x6_06a6), bare);
    assert_eq!(of(b"AuthenticAMD", 0xa1_0f11).id, Some(CpuId::Amd { family: 0x19, model: 0x11 }));
    assert_eq!(of(b"HygonGenuine", 0x90_0f01).id, None);
}

#[test]
fn cpuid_tells_the_cores_of_a_hybrid_apart_without_a_pmu() {
    let tree = Fixture::usual().cpuid(|cpu| Some(alder_lake(if cpu < 3 { 0x20 } else { 0x40 }, 0)));
    let chosen = tree.detect(None, None).unwrap().description().clone();
    assert_eq!((chosen.core, chosen.core_type), (Some(3), Some(CoreType::Performance)));
    assert_eq!(tree.host(1).description().core_type, Some(CoreType::Efficiency));

    let guest = alder_lake(0x20, 1 << 31);
    assert_eq!((guest.virtualised, guest.core_type), (Some(true), None));

    let zen5 = |eax, ebx| {
        x86(b"AuthenticAMD", &[(1, [0xb2_0f40, 0, 0, 0]), (0x8000_0026, [eax, ebx, 0, 0])])
            .core_type
    };
    assert_eq!(zen5(1 << 30, 2), Some(CoreType::Performance));
    assert_eq!(zen5(1 << 30, 1 << 28 | 2), Some(CoreType::Efficiency));
    assert_eq!(zen5(0, 1 << 28 | 2), None);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn cpuid_agrees_with_this_kernel() {
    let listed = crate::machine::cpuinfo::identity(&crate::machine::system::System::real(), 0);
    let stated = cpuid::here().unwrap();
    assert_eq!((stated.id, stated.brand), (listed.id, listed.brand));
}

#[test]
fn a_cores_own_word_outranks_cpuinfo() {
    let masked = Fixture::usual().x86("AuthenticAMD", 0x19, 1).cpuid(|_| Some(alder_lake(0x40, 0)));
    assert_eq!(masked.host(1).cpu_id(), Some(CpuId::Intel { family: 6, model: 0x97 }));

    let arm = Fixture::usual().arm(0x41, |_| 0xd05);
    let arm = arm.cpu_file(1..2, "regs/identification/midr_el1", "0x00000000413fd0c1");
    assert_eq!(arm.host(1).description().cpu, "Arm Neoverse N1");
    let translated = arm.cpuid(|_| Some(alder_lake(0x40, 0)));
    assert_eq!(translated.host(1).description().cpu, "Arm Neoverse N1");
}

#[test]
fn a_renumbered_cpuinfo_counts_only_if_all_its_cpus_are_alike() {
    let paragraph =
        |cpu, part: &str| format!("processor: {cpu}\nCPU implementer: 0x41\nCPU part: {part}\n\n");
    let listing = |parts: [&str; 2]| {
        Fixture::usual().file("/proc/cpuinfo", paragraph(0, parts[0]) + &paragraph(1, parts[1]))
    };
    assert_eq!(listing(["0xd40", "0xd40"]).host(3).description().cpu, "Arm Neoverse V1");
    assert_eq!(listing(["0xd05", "0xd0b"]).host(1).cpu_id(), None);
    let two_offline = listing(["0xd05", "0xd0b"]).cpu_file(2..4, "online", 0);
    assert_eq!(two_offline.host(1).cpu_id(), Some(CpuId::Arm { implementer: 0x41, part: 0xd0b }));
}

#[test]
fn other_architectures_are_named() {
    for (cpuinfo, name) in [
        (
            "processor\t: 0\ncpu\t\t: POWER9 (raw)\n\nmodel\t\t: 9006-22P\nmachine\t\t: PowerNV",
            "POWER9 (raw)",
        ),
        ("processor\t: 0\nhart\t\t: 1\nuarch\t\t: sifive,u74-mc", "sifive,u74-mc"),
        ("processor\t\t: 0\nModel Name\t\t: Loongson-3A5000", "Loongson-3A5000"),
        (
            "processor 0: version = FF\n\ncpu number      : 0\nmachine         : 8561",
            "IBM Z machine 8561",
        ),
    ] {
        let host = Fixture::usual().file("/proc/cpuinfo", cpuinfo).host(0);
        let found = host.description();
        assert_eq!((found.cpu.as_str(), found.cpu_id, found.virtualised), (name, None, None));
    }
}

#[test]
fn the_kernel_version_does_not_name_its_builder() {
    for release in ["6.8.12-alice-laptop", "6.8.12+alice", "6.8.12.alice", "6.8.12"] {
        let tree = Fixture::usual().file("/proc/sys/kernel/osrelease", release);
        assert_eq!(tree.host(0).description().kernel, "6.8.12");
    }
}
