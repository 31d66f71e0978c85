//! Work that is done before it is asked for.

use std::ops::Range;
use std::sync::mpsc;

/// Items that one thread may have ready and not yet taken.
const READY_FOR_A_THREAD: usize = 2;

/// Gives `consume` an item for each of `numbers`, in order, while `threads` further threads make
/// the next ones. With no threads, each is made when it is taken.
pub fn ahead<T: Send, R>(
    numbers: Range<u64>,
    threads: usize,
    make: impl Fn(u64) -> T + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    if threads == 0 {
        return consume(&mut numbers.map(make));
    }
    std::thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel(READY_FOR_A_THREAD);
            let mut own = numbers.clone().skip(first).step_by(threads);
            let make = &make;
            // Sending fails once the consumer has had enough.
            scope.spawn(move || own.try_for_each(|number| sender.send(make(number))));
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        consume(&mut receivers.iter().cycle().map_while(|receiver| receiver.recv().ok()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_in_order_and_the_consumer_may_stop_early() {
        for threads in [0, 1, 3, 40] {
            let all: Vec<_> = ahead(5..30, threads, |n| n, |items| items.collect());
            assert_eq!(all, Vec::from_iter(5..30));
            assert_eq!(ahead(0..1_000_000_000, threads, |n| n, |items| items.nth(2)), Some(2));
        }
    }
}
