use cacheline_record::{Metric, Reading};
use cacheline_report::{html, terminal, verdicts};

use crate::synthetic::*;
use crate::{HOSTILE, assert_says, run};

#[test]
fn the_page_leads_with_the_answer_and_loads_nothing() {
    let ran = run("report", &[&full(), &single(30.0)], &[]);
    let page = std::fs::read_to_string(ran.directory.path().join("report.html")).unwrap();
    assert!(page.find("tags overtake inline").unwrap() < page.find("<svg").unwrap());
    assert_says(&page, "B against A");
    for loader in ["src=", "<link", "<script", "url(", "@import"] {
        assert!(!page.contains(loader), "{loader}");
    }
}

#[test]
fn labels_stay_text() {
    let page = html::page(&[labelled(HOSTILE), labelled("other")]);
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
    assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
    assert_says(&page, "&lt;script&gt;");
}

#[test]
fn a_missing_quantity_is_explained_and_not_drawn() {
    let mut record = labelled("mine");
    for case in &mut record.cases {
        case.metrics.remove(&Metric::LlcMissesSampled);
    }
    let page = html::page(&[record]);
    assert_says(&page, "Not drawn (counted LLC misses): this machine exposes no PMU");
    assert!(!page.contains("misses a lookup"));
}

#[test]
fn absurd_values_neither_panic_nor_hang() {
    let mut record = full();
    let absurd = [0.0, -1.0, 1e308, 1e-308, -1e308, 1.0, 5e-324].into_iter().cycle();
    let readings = record.cases.iter_mut().flat_map(|case| case.metrics.values_mut());
    for (reading, value) in readings.zip(absurd) {
        *reading = Reading { value: Some(value), ..reading.clone() };
    }
    assert_says(&(terminal::results(&record) + &verdicts::text(&record)), "In short");
    assert_says(&html::page(&[record, full()]), "B against A");
}
