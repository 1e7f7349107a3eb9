use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use cacheline_bench::record::Record;
use tempfile::TempDir;

use crate::synthetic::{labelled, single};
use crate::{HOSTILE, assert_says};

fn read(bytes: impl AsRef<[u8]>) -> Result<Record, String> {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("given.json");
    fs::write(&path, bytes).unwrap();
    Record::read(&path).map_err(|error| error.to_string())
}

#[test]
fn a_record_reads_the_same_however_it_was_saved() {
    let record = labelled(&format!("Größe {HOSTILE}\n  \"cases\": []"));
    let reordered = format!("{:#}", serde_json::to_value(&record).unwrap());
    let windows = format!("\u{feff}{}", reordered.replace('\n', "\r\n"));
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let utf8 = [record.to_json(), reordered.clone(), windows.clone()].map(String::into_bytes);
    for saved in utf8.into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        assert_eq!(read(saved).as_ref(), Ok(&record));
    }
}

#[test]
fn each_case_has_one_line() {
    let json = labelled("a").to_json();
    assert_eq!(json.lines().filter(|line| line.trim().starts_with("{\"id\"")).count(), 5);
}

#[test]
fn a_bad_file_gets_its_name_and_the_cause() {
    let json = single(30.0).to_json();
    let mut doubled = single(30.0);
    doubled.cases.extend(single(40.0).cases);
    let doubled = doubled.to_json();
    for (bytes, cause) in [
        (&json.as_bytes()[..json.len() / 2], "empty or cut short"),
        (b"", "empty or cut short"),
        (b"{\"name\": \"a package\"}", "not a cacheline-bench record"),
        (b"[]", "not a cacheline-bench record"),
        (b"{\"format_version\": 1}", "a damaged record"),
        (b"\x7fELF\xff\xc0", "not a cacheline-bench record: it is not UTF-8"),
        (b"{\"cases\": 1, \"format_version\": 2}", "written in format 2"),
        (doubled.as_bytes(), "holds the case"),
    ] {
        assert_says(&read(bytes).unwrap_err(), &format!("given.json: {cause}"));
    }
}

#[test]
fn an_oversized_file_is_refused() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("huge.json");
    File::create(&path).unwrap().set_len(1 << 30).unwrap();
    assert_says(&Record::read(&path).unwrap_err().to_string(), "larger than 256 MiB");
}

#[test]
fn writing_keeps_links_and_permissions() {
    let directory = TempDir::new().unwrap();
    let [link, target, ordinary] =
        ["link", "target", "ordinary"].map(|name| directory.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("target", &link).unwrap();
    fs::write(&ordinary, "").unwrap();
    single(1.0).write(&link).unwrap();
    assert_eq!(mode(&target), mode(&ordinary));

    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    single(2.0).write(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!((mode(&target), Record::read(&target).unwrap()), (0o640, single(2.0)));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 3);
}

#[test]
fn the_old_file_is_never_written_to() {
    let directory = TempDir::new().unwrap();
    let [path, old] = ["record", "old"].map(|name| directory.path().join(name));
    single(1.0).write(&path).unwrap();
    fs::hard_link(&path, &old).unwrap();
    single(2.0).write(&path).unwrap();
    assert_eq!(Record::read(&old).unwrap(), single(1.0));
}

#[test]
fn a_pipe_is_written_in_place() {
    let directory = TempDir::new().unwrap();
    let pipe = directory.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| single(1.0).write(&pipe).unwrap());
        assert_eq!(Record::read(&pipe).unwrap(), single(1.0));
    });
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
}
