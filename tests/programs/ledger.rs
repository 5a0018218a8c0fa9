// SPDX-License-Identifier: GPL-2.0-or-later
// Two atomics behind an Arc. With `--cfg fixed`, the report's advice is followed.
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::Duration;

#[cfg_attr(fixed, repr(align(64)))]
#[derive(Default)]
struct Padded(AtomicU64);

#[repr(C, align(128))]
#[derive(Default)]
struct Ledger {
    credits: AtomicU64,
    debits: Padded,
}

static STOPPED: AtomicBool = AtomicBool::new(false);

#[inline(never)]
fn post(ledger: &Ledger, credit: bool) {
    while !STOPPED.load(Relaxed) {
        if credit {
            ledger.credits.fetch_add(1, Relaxed);
        } else {
            ledger.debits.0.fetch_add(1, Relaxed);
        }
    }
}

fn main() {
    let ledger = Arc::new(Ledger::default());
    let threads = [true, false].map(|credit| {
        let ledger = ledger.clone();
        std::thread::spawn(move || post(&ledger, credit))
    });
    std::thread::sleep(Duration::from_millis(500));
    STOPPED.store(true, Relaxed);
    for thread in threads {
        thread.join().unwrap();
    }
}
