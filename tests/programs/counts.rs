// SPDX-License-Identifier: GPL-2.0-or-later
// A counter for each thread, side by side in a Vec.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

fn main() {
    let counts: Vec<AtomicU64> = (0..2).map(|_| AtomicU64::new(0)).collect();
    let start = Instant::now();

    thread::scope(|scope| {
        for number in 0..2 {
            let counts = &counts;
            scope.spawn(move || {
                while start.elapsed() < Duration::from_millis(500) {
                    for _ in 0..10000 {
                        counts[number].fetch_add(1, Relaxed);
                    }
                }
            });
        }
    });
}
