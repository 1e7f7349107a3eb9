use std::fs::Permissions;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use cacheline_record::{Case, FORMAT_VERSION, Run};
use cacheline_run::Request;
use cacheline_subjects::Registry;
use itertools::Itertools;
use tempfile::TempDir;

use super::*;

/// A run that has `cases` cases before it.
fn pending(cases: u64) -> Record {
    let case = |keys| {
        cacheline_run::Case::new(
            &Request { keys: Some(keys), ..Request::default() },
            &Registry::default(),
        )
    };
    let pending = (0..cases).map(|keys| case(keys).unwrap().params()).collect();
    Record {
        format_version: FORMAT_VERSION,
        build: Default::default(),
        machine: Default::default(),
        run: Run { started: "noon".to_owned(), partial: true, pending, ..Run::default() },
        counters: Vec::new(),
        calibration: None,
        cases: Vec::new(),
    }
}

/// Ends the next case with about as many bytes as a measured one has.
fn advance(record: &mut Record) {
    let case = Case::new(record.run.pending[0].clone());
    cacheline_run::add_row(record, Case { failure: Some("x".repeat(2000)), ..case });
}

fn write(path: &Path, record: &Record) {
    Destination::claim(path).unwrap().finish(record).unwrap();
}

fn refusal(path: &Path) -> String {
    format!("{:#}", Destination::claim(path).err().unwrap())
}

fn names(directory: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn an_earlier_record_is_kept_with_its_page_and_its_privacy() {
    let directory = TempDir::new().unwrap();
    let [path, kept] = ["a.b.json", "a.b-2.json"].map(|name| directory.path().join(name));
    write(&path, &pending(1));
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    write_page(&pending(1), &path).unwrap();
    write(&path, &pending(2));
    assert_eq!(names(&directory), ["a.b-2.html", "a.b-2.json", "a.b.json"]);
    assert_eq!([&kept, &path].map(|path| Record::read(path).unwrap()), [pending(1), pending(2)]);
    assert_eq!([mode(&kept), mode(&path), mode(&kept.with_extension("html"))], [0o600; 3]);
}

#[test]
fn a_claim_alone_changes_nothing_and_a_file_that_appears_later_is_kept() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    let slow = Destination::claim(&path).unwrap();
    assert!(names(&directory).is_empty());
    write(&path, &pending(1));
    slow.finish(&pending(2)).unwrap();
    assert_eq!(Record::read(&directory.path().join("a-2.json")).unwrap(), pending(1));
}

#[test]
fn a_file_that_is_busy_read_only_or_unreachable_is_refused_at_once() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    let mut running = Destination::claim(&path).unwrap();
    for _ in 0..2 {
        running.save(&pending(1)).unwrap();
        assert!(refusal(&path).ends_with("another run is writing it"));
    }
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    assert!(refusal(&path).ends_with("it is read-only"));
    for path in [
        directory.path().join("missing/a.json"),
        directory.path().join("new/"),
        directory.path().to_owned(),
    ] {
        assert!(refusal(&path).starts_with("cannot write"));
    }
}

#[test]
fn a_link_and_permissions_are_kept_and_the_old_file_is_never_written_to() {
    let directory = TempDir::new().unwrap();
    let [link, target, old, ordinary] =
        ["link", "target", "old", "ordinary"].map(|name| directory.path().join(name));
    symlink("target", &link).unwrap();
    fs::write(&ordinary, "").unwrap();
    write_text(&link, "first").unwrap();
    assert_eq!(mode(&target), mode(&ordinary));

    fs::set_permissions(&target, Permissions::from_mode(0o660)).unwrap();
    fs::hard_link(&target, &old).unwrap();
    write_text(&link, "second").unwrap();
    assert!(link.is_symlink() && mode(&target) == 0o660);
    assert_eq!([old, target].map(|path| fs::read_to_string(path).unwrap()), ["first", "second"]);
    assert_eq!(names(&directory), ["link", "old", "ordinary", "target"]);
}

#[test]
fn a_write_that_fails_leaves_nothing() {
    use std::io::Read;
    let directory = TempDir::new().unwrap();
    let unreadable = File::open(directory.path()).unwrap();
    assert!(Draft::beside(&directory.path().join("a"), b"half".chain(unreadable)).is_err());
    assert!(names(&directory).is_empty());
}

#[test]
fn text_replaces_no_record_however_damaged() {
    let directory = TempDir::new().unwrap();
    let (path, json) = (directory.path().join("a.json"), pending(1).to_json());
    let utf16 = format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let latin1 = [json.as_bytes(), b"\xf6"].concat();
    for record in [json.as_bytes(), &json.as_bytes()[..60], &utf16, &latin1] {
        fs::write(&path, record).unwrap();
        assert!(write_text(&path, "page").unwrap_err().is::<Usage>());
        assert_eq!(fs::read(&path).unwrap(), record);
    }
}

#[test]
fn a_pipe_is_written_in_place() {
    let directory = TempDir::new().unwrap();
    let pipe = directory.path().join("pipe");
    let name = std::ffi::CString::new(pipe.to_str().unwrap()).unwrap();
    // SAFETY: the name is a C string that outlives the call.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
    std::thread::scope(|scope| {
        scope.spawn(|| write(&pipe, &pending(1)));
        assert_eq!(Record::read(&pipe).unwrap(), pending(1));
    });
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
}

#[test]
fn saving_writes_a_few_times_the_last_record_however_many_cases() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    let (mut destination, mut record) = (Destination::claim(&path).unwrap(), pending(600));
    let mut sizes = Vec::new();
    while record.run.partial {
        advance(&mut record);
        destination.save(&record).unwrap();
        sizes.push(fs::metadata(&path).unwrap().len());
    }
    destination.finish(&record).unwrap();
    let (rewritten, last) = (sizes.into_iter().dedup().sum::<u64>(), record.to_json().len() as u64);
    assert!(rewritten < 7 * last, "{rewritten} bytes for a record of {last}");
    assert_eq!((names(&directory), Record::read(&path).unwrap()), (vec!["a.json".into()], record));
}

#[test]
fn a_killed_run_gets_back_every_case_that_it_had_finished() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    let (mut killed, mut record) = (Destination::claim(&path).unwrap(), pending(600));
    killed.save(&record).unwrap();
    for _ in 0..5 {
        advance(&mut record);
        killed.save(&record).unwrap();
    }
    drop(killed);
    let mut journal = File::options().append(true).open(journal::path(&path)).unwrap();
    journal.write_all(b"{\"started\":\"noon\",\"sec").unwrap();
    assert!(write_text(&journal::path(&path), "page").unwrap_err().is::<Usage>());
    assert_eq!(Record::read(&path).unwrap(), pending(600));
    assert_eq!(Destination::reopen(&path).unwrap().1, record);

    // Another run takes the name, and the journal follows its own record.
    write(&path, &pending(600));
    assert_eq!(Destination::reopen(&path).unwrap().1, pending(600));
    assert_eq!(Destination::reopen(&directory.path().join("a-2.json")).unwrap().1, record);
}

#[test]
fn another_file_with_the_journals_name_is_left_alone() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    fs::write(journal::path(&path), "a diary").unwrap();
    let (mut destination, mut record) = (Destination::claim(&path).unwrap(), pending(600));
    destination.save(&record).unwrap();
    advance(&mut record);
    destination.save(&record).unwrap();
    assert_eq!(read_saved(&path).unwrap(), record);
    assert_eq!(fs::read_to_string(journal::path(&path)).unwrap(), "a diary");
}

#[test]
fn a_resumed_run_gives_up_its_own_page_and_no_other() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.json");
    write(&path, &pending(2));
    let page = write_page(&pending(2), &path).unwrap();
    let (destination, record) = Destination::reopen(&path).unwrap();
    destination.remove_page_of(&pending(3));
    assert!(page.exists());
    destination.remove_page_of(&record);
    assert!(!page.exists());
}
