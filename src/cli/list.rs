//! The one parser of comma lists.

use std::ffi::OsStr;
use std::sync::LazyLock;

use clap::builder::{PossibleValue, TypedValueParser};
use itertools::Itertools;
use regex_lite::Regex;

/// The values given to a flag at one place on the command line.
#[derive(Clone, Debug, PartialEq)]
pub struct List<T>(Vec<T>);

/// The values of a flag, however many times it was given.
pub fn items<T: Clone>(lists: &[List<T>]) -> Vec<T> {
    lists.iter().flat_map(|list| list.0.iter().cloned()).collect()
}

/// Parses a comma list of what `item` parses.
pub fn list<P: TypedValueParser>(item: P) -> ListParser<P> {
    ListParser(item)
}

#[derive(Clone)]
pub struct ListParser<P>(P);

impl<P: TypedValueParser> TypedValueParser for ListParser<P> {
    type Value = List<P::Value>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let item = |text: &str| self.0.parse_ref(command, flag, text.as_ref());
        let text = value.to_string_lossy();
        if let Some(fault) = fault(text.trim(), |text| item(text).is_ok()) {
            // As a parser's refusal, it is worded like the others.
            return (move |_: &str| Err(fault.clone())).parse_ref(command, flag, value);
        }
        text.split(',').map(str::trim).map(item).collect::<Result<_, _>>().map(List)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}

/// Why the commas of `text` may not be those of a list. `is_value` says what the flag takes.
fn fault(text: &str, is_value: impl Fn(&str) -> bool) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        let thousands = r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?\s*(e\d+|[a-z]*)";
        let whole =
            |pattern: &str| Regex::new(&format!("(?i)^(?:{pattern})$")).expect("it is valid");
        [
            whole(thousands),
            // The same in lakhs.
            whole(r"[1-9]\d?(,\d{2})+,\d{3}"),
            // Several, among values that have units.
            whole(&format!(r"(({thousands}|[\d.]+\s*[a-z]+)(,\s*|$))+")),
            // No value is written with a leading zero.
            whole(r".*\d,0\d.*"),
            whole(r"\d+,\d+\s*(e\d+|[a-z%]*)"),
        ]
    });
    let [grouped, lakhs, several, leading_zero, decimal] =
        PATTERNS.each_ref().map(|form| form.is_match(text));
    let parts = text.split(',').collect_vec();
    if parts.len() > 1 && parts.iter().any(|part| part.trim().is_empty()) {
        return Some("a comma has no value beside it; a list with spaces needs quotes".to_owned());
    }
    let joined = text.replace(',', "");
    let pointed = text.replace(',', ".");
    // `0,1` and `0,70%` are lists of shares, but `1,5M` is more likely one count than two.
    let has_unit = text.contains(char::is_alphabetic) && parts[0].len() <= 3;
    let is_list = parts.iter().all(|part| is_value(part));
    let joins = |(head, tail): (&&str, &&str)| {
        head.parse::<u32>().is_ok() && is_value(&format!("{head}{tail}"))
    };
    // Where values can be large, one that is too large is no list of small ones either.
    let is_one_value = (grouped && is_value("100000")) || ((grouped || lakhs) && is_value(&joined));
    let meant = if is_one_value {
        format!("for one value write {joined}")
    } else if decimal && (has_unit || !is_list) && is_value(&pointed) {
        format!("for one value write {pointed}")
    } else if leading_zero || (several && !grouped && parts.iter().tuple_windows().any(joins)) {
        "write no comma inside a number".to_owned()
    } else {
        return None;
    };
    let several = if is_list { ", and for several give the flag once for each" } else { "" };
    Some(format!("a comma separates the values of a list: {meant}{several}"))
}

#[cfg(test)]
mod tests {
    use cacheline_base::terms::Bytes;

    use super::*;
    use crate::cli::values;

    fn parse<P: TypedValueParser>(item: P, text: &str) -> Result<Vec<P::Value>, String> {
        let list = list(item).parse_ref(&clap::Command::new("test"), None, text.as_ref());
        list.map(|list| list.0).map_err(|error| error.to_string())
    }

    #[test]
    fn a_number_with_commas_in_it_is_not_taken_for_a_list() {
        let keys = |text| parse(values::count(1..=2_000_000_000), text).unwrap_err();
        for (text, advice) in [
            ("1,234,567", "write 1234567"),
            ("12,34,567", "write 1234567"),
            ("1,500k", "write 1500k"),
            ("1,5M", "write 1.5M"),
            ("1,5e6", "write 1.5e6"),
            ("1,500e3", "write 1500e3"),
            ("4,294,967,296", "write 4294967296"),
            ("1,500,2,500", "no comma inside"),
            ("1,234,567,2M", "no comma inside"),
            ("5,1,000", "no comma inside"),
            ("8,", "needs quotes"),
        ] {
            assert!(keys(text).contains("comma") && keys(text).contains(advice), "{}", keys(text));
        }
        assert!(parse(values::count(0..=100_000), "1,000").unwrap_err().contains("write 1000,"));
        assert!(parse(values::share(0.01..=1.0), "0,9").unwrap_err().contains("write 0.9"));
        assert!(parse(values::share(0.0..=1.0), "0,05").unwrap_err().contains("comma"));
        let sizes = values::size(Bytes::kib(1)..=Bytes::gib(9));
        assert!(parse(sizes, "1,5GB").unwrap_err().contains("write 1.5GB"));
    }

    #[test]
    fn a_list_that_has_no_other_reading_is_taken() {
        let counts = |most, text| parse(values::count(0..=most), text).unwrap();
        assert_eq!(counts(256, "64,128"), [64, 128]);
        assert_eq!(counts(256, "8,128,16,256"), [8, 128, 16, 256]);
        assert_eq!(counts(10_000, "1,10,100"), [1, 10, 100]);
        assert_eq!(counts(100_000, "2,8,32,128"), [2, 8, 32, 128]);
        assert_eq!(counts(100_000, "1,10,100,1000"), [1, 10, 100, 1000]);
        assert_eq!(counts(100_000, " 2, 100"), [2, 100]);
        assert_eq!(counts(1 << 40, "1M,100M"), [1_000_000, 100_000_000]);
        assert_eq!(counts(1 << 40, "1000,2000,500k"), [1000, 2000, 500_000]);
        let shares = |text| parse(values::share(0.0..=1.0), text).unwrap();
        assert_eq!(
            [shares("0,1"), shares("0,70%"), shares("0,0.5")],
            [[0.0, 1.0], [0.0, 0.7], [0.0, 0.5]]
        );
    }
}
