use std::fs::{self, File};

use cacheline_record::Record;
use tempfile::TempDir;

use crate::synthetic::{labelled, single};
use crate::{HOSTILE, assert_says};

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Record, String> {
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
