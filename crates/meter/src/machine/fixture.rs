//! Trees of files that imitate `/proc` and `/sys` on machines that the tests do not run on.

use std::fmt::Display;
use std::ops::Range;
use std::{fs, io};

use cacheline_base::terms::Bytes;
use tempfile::TempDir;

use super::cores::Cores;
use super::cpu::Identity;
use super::system::System;
use super::{Host, MachineError};

pub struct Fixture {
    root: TempDir,
    cpus: Range<usize>,
    inherited: Vec<usize>,
    cpuid: fn(usize) -> Option<Identity>,
}

impl Fixture {
    /// A machine of which only the number of CPUs is known.
    pub fn bare(cpus: usize) -> Self {
        Self {
            root: TempDir::new().unwrap(),
            cpus: 0..cpus,
            inherited: (0..cpus).collect(),
            cpuid: |_| None,
        }
        .cpu_file(0..cpus, "online", 1)
        .file("/sys/bus/event_source/devices/software/type", 1)
    }

    /// Four CPUs with three levels of cache.
    pub fn usual() -> Self {
        Self::bare(4).caches(0..4, &["48K", "2048K", "32768K"], 64)
    }

    /// The same machine, under `taskset`.
    pub fn started_on(self, cpus: &[usize]) -> Self {
        Self { inherited: cpus.into(), ..self }
    }

    /// Gives each CPU an answer to the CPUID instruction.
    pub fn cpuid(self, cpuid: fn(usize) -> Option<Identity>) -> Self {
        Self { cpuid, ..self }
    }

    pub fn file(self, path: &str, content: impl Display) -> Self {
        self.raw_file(path, format!("{content}\n").as_bytes())
    }

    pub fn raw_file(self, path: &str, content: &[u8]) -> Self {
        let path = self.root.path().join(path.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn cpu_file(self, cpus: Range<usize>, file: &str, content: impl Display) -> Self {
        cpus.fold(self, |tree, cpu| {
            tree.file(&format!("/sys/devices/system/cpu/cpu{cpu}/{file}"), &content)
        })
    }

    /// Data caches, nearest first, and an instruction cache. As in sysfs, an unknown size (here
    /// empty) or line size (here 0) has no file.
    pub fn caches(self, cpus: Range<usize>, sizes: &[&str], line: usize) -> Self {
        let data = (1..).zip(sizes).map(|(level, &size)| (level, "Data", size));
        let mut tree = self;
        for (index, (level, kind, size)) in data.chain([(1, "Instruction", "64K")]).enumerate() {
            let shared = format!("{}-{}", cpus.start, cpus.end - 1);
            let (level, line) = (level.to_string(), line.to_string());
            for (file, content) in [
                ("level", level.as_str()),
                ("type", kind),
                ("size", size),
                ("coherency_line_size", &line),
                ("shared_cpu_list", &shared),
            ] {
                if !matches!(content, "" | "0") {
                    tree =
                        tree.cpu_file(cpus.clone(), &format!("cache/index{index}/{file}"), content);
                }
            }
        }
        tree
    }

    /// Gives each CPU the lines of `/proc/cpuinfo` that `lines` returns for it.
    pub fn cpuinfo(self, lines: impl Fn(usize) -> String) -> Self {
        let paragraphs =
            self.cpus.clone().map(|cpu| format!("processor\t: {cpu}\n{}\n", lines(cpu)));
        let text = paragraphs.collect::<Vec<_>>().join("\n");
        self.file("/proc/cpuinfo", text)
    }

    pub fn x86(self, vendor: &str, family: u32, model: u32) -> Self {
        self.cpuinfo(|_| {
            format!(
                "vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n\
                 model name\t: Some CPU\nflags\t\t: fpu hypervisor"
            )
        })
    }

    pub fn arm(self, implementer: u32, part: impl Fn(usize) -> u32) -> Self {
        self.cpuinfo(|cpu| {
            format!("CPU implementer\t: {implementer:#x}\nCPU part\t: {:#x}", part(cpu))
        })
    }

    /// A PMU, which lists no CPUs if it is the only one of an x86 machine.
    pub fn pmu(self, name: &str, kind: u32, cpus: Option<&str>) -> Self {
        let directory = format!("/sys/bus/event_source/devices/{name}");
        let tree = self.file(&format!("{directory}/type"), kind);
        cpus.into_iter().fold(tree, |tree, cpus| tree.file(&format!("{directory}/cpus"), cpus))
    }

    /// Alder Lake, with two P-cores and two E-cores.
    pub fn alder_lake() -> Self {
        let tree = Self::usual().x86("GenuineIntel", 6, 0x97);
        tree.pmu("cpu_core", 4, Some("0-1")).pmu("cpu_atom", 10, Some("2-3"))
    }

    pub fn system(&self) -> System {
        System::under(self.root.path())
    }

    pub fn detect(&self, core: Option<usize>, llc: Option<Bytes>) -> Result<Host, MachineError> {
        Host::detect_in(self.system(), self, core, llc, None)
    }

    /// The host, which reads this tree for as long as it lives.
    pub fn host(&self, core: usize) -> Host {
        self.detect(Some(core), None).unwrap()
    }
}

impl Cores for Fixture {
    fn inherited(&self) -> io::Result<Vec<usize>> {
        Ok(self.inherited.clone())
    }

    fn grantable(&self) -> io::Result<Vec<usize>> {
        Ok(self.cpus.clone().collect())
    }

    fn visit(&self, cpu: usize) -> io::Result<Option<Identity>> {
        let is_granted = self.cpus.contains(&cpu);
        is_granted.then(|| (self.cpuid)(cpu)).ok_or(io::ErrorKind::InvalidInput.into())
    }
}
