//! Reading a record that a later release has added to: what is known is kept, and the rest is noted.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use super::{Case, Metric, Params, Reading, Record, Skipped};

impl Skipped {
    /// Removes from a case, and from each of its arrays, the readings of unknown metrics or sources.
    fn drop_unknown_readings(&mut self, holder: &mut Value) {
        if let Some(Value::Object(readings)) = holder.get_mut("metrics") {
            readings.retain(|name, reading| {
                let source =
                    Reading::deserialize(&*reading).err().and_then(|error| unknown_word(&error));
                let unknown = source.map(|source| format!("{name}.source={source}"));
                let unknown =
                    if name.parse::<Metric>().is_ok() { unknown } else { Some(name.clone()) };
                self.parts.extend(unknown.iter().map(|unknown| format!("cases.metrics.{unknown}")));
                unknown.is_none()
            });
        }
        if let Some(Value::Array(arrays)) = holder.pointer_mut("/table/arrays") {
            arrays.iter_mut().for_each(|array| self.drop_unknown_readings(array));
        }
    }

    /// `json` as a `T`, less what is unknown. `place` says where in the record it stands.
    fn known<T: DeserializeOwned>(
        &mut self,
        place: &str,
        mut json: Value,
    ) -> serde_json::Result<T> {
        let name = |path: &str| {
            let is_name =
                |step: &&str| !step.is_empty() && *step != "?" && step.parse::<usize>().is_err();
            place.split('.').chain(path.split(['.', '[', ']'])).filter(is_name).join(".")
        };
        loop {
            let mut ignored =
                |path: serde_ignored::Path| _ = self.parts.insert(name(&path.to_string()));
            let reader = serde_ignored::Deserializer::new(&json, &mut ignored);
            let error = match serde_path_to_error::deserialize(reader) {
                Ok(known) => return Ok(known),
                Err(error) => error,
            };
            let (path, steps) =
                (name(&error.path().to_string()), error.path().iter().collect_vec());
            let Some(word) = unknown_word(error.inner()).filter(|_| remove(&mut json, &steps))
            else {
                return Err(Error::custom(
                    format!("{path}: {}", error.inner()).trim_start_matches(": "),
                ));
            };
            self.parts.insert(format!("{path}={word}"));
        }
    }
}

/// The record in `text`. Its cases are taken one at a time, which keeps the memory in proportion.
pub(super) fn parse(text: &str) -> serde_json::Result<Record> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
    let cases = fields.remove("cases").ok_or_else(|| Error::missing_field("cases"))?;
    let mut head = serde_json::json!({ "cases": [] });
    for (name, field) in fields {
        head[name] = serde_json::from_str(field.get())?;
    }
    let mut skipped = Skipped::default();
    if let Some(Value::Array(pending)) = head.pointer_mut("/run/pending") {
        let before = pending.len();
        pending.retain(|params| !is_of_a_later_release(params));
        skipped.parts.extend((pending.len() < before).then(|| "some of run.pending".to_owned()));
    }
    let mut record: Record = skipped.known("", head)?;
    for case in serde_json::from_str::<Vec<&RawValue>>(cases.get())? {
        let mut case: Value = serde_json::from_str(case.get())?;
        if is_of_a_later_release(&case["params"]) {
            skipped.cases.push(case["id"].as_str().unwrap_or_default().to_owned());
        } else {
            skipped.drop_unknown_readings(&mut case);
            record.cases.push(skipped.known::<Case>("cases", case)?);
        }
    }
    record.run.skipped = skipped;
    Ok(record)
}

fn is_of_a_later_release(params: &Value) -> bool {
    let mut has_unknown_field = false;
    let read: serde_json::Result<Params> =
        serde_ignored::deserialize(params, |_| has_unknown_field = true);
    read.map_or_else(|error| unknown_word(&error).is_some(), |_| has_unknown_field)
}

/// The word that `error` finds in no enum. Serde gives this kind of error only as text.
fn unknown_word(error: &serde_json::Error) -> Option<String> {
    Some(error.to_string().strip_prefix("unknown variant `")?.split('`').next()?.to_owned())
}

/// Removes the least that makes no sense without the word at `path`: the pipeline or the list's item
/// that holds it, or else its own field.
fn remove(json: &mut Value, path: &[&Segment]) -> bool {
    let ends_a_unit = |step: &&Segment| match step {
        Segment::Map { key } => key == "pipeline",
        other => matches!(other, Segment::Seq { .. }),
    };
    let Some(last) = path.iter().rposition(ends_a_unit).or(path.len().checked_sub(1)) else {
        return false;
    };
    let holder = path[..last].iter().try_fold(json, |json, step| match step {
        Segment::Seq { index } => json.get_mut(index),
        Segment::Map { key } => json.get_mut(key),
        _ => None,
    });
    match (holder, path[last]) {
        (Some(Value::Array(items)), &Segment::Seq { index }) => {
            items.remove(index);
            true
        }
        (Some(Value::Object(fields)), Segment::Map { key }) => fields.remove(key).is_some(),
        _ => false,
    }
}
