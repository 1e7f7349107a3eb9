//! Our table as a plain library: `cargo run --release --example batched_get [KEYS]`.

use std::error::Error;
use std::time::Instant;

use cacheline_bench::table::{Design, Table};

const BATCH: usize = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args().nth(1).map_or(Ok(10_000_000), |keys| keys.parse())?;

    // An 8-byte key and an 8-byte value, with half the lookups expected to fail.
    let mut table = Table::new(&Design::auto(16, 0.5, count))?;
    let held: Vec<u64> = (0..count as u64).map(|number| 2 * number).collect();
    let values: Vec<u8> = held.iter().flat_map(|key| (key / 2).to_le_bytes()).collect();
    table.insert_batch(&held, &values)?;

    let wanted: Vec<u64> = (0..count as u64).collect();
    let number = |value: &[u8]| value.try_into().map_or(0, u64::from_le_bytes);
    let ns_each = |start: Instant| start.elapsed().as_nanos() as f64 / count as f64;

    let start = Instant::now();
    let singly: u64 = wanted.iter().filter_map(|&key| table.get(key)).map(number).sum();
    println!("get:       {:5.1} ns a key", ns_each(start));

    let start = Instant::now();
    let (mut batched, mut found) = (0, [None; BATCH]);
    for keys in wanted.chunks(BATCH) {
        let found = &mut found[..keys.len()];
        table.get_batch(keys, found);
        batched += found.iter().copied().flatten().map(number).sum::<u64>();
    }
    println!("get_batch: {:5.1} ns a key", ns_each(start));
    assert_eq!(singly, batched);
    Ok(())
}
