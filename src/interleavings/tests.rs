//! Correct programs, whose results must not depend on the order of their threads or of their queues.

use super::lazy_device::Counts;
use super::program::{Array, SIZES, add, enter_data, exit_data, wait};
use super::{explore, one_of, side_by_side};
use crate::ids::QueueId::{self, Numbered, Sync};
use crate::image::{Image, Variable};
use crate::observe::Construct;
use crate::runtime::waits::{self, Waits};
use crate::runtime::{data, memory, registry, selection};

/// Adds `term` to `sum`, which is present, after mapping it in one of the ways that a program can.
fn map_and_add(term: &Array, sum: &Array, queue: QueueId) {
    match one_of(&[0, 1, 2]) {
        0 => add(term.copy_in(), sum.present(), queue),
        1 => {
            enter_data(&[term.copy_in()], queue);
            add(term.present(), sum.present(), queue);
            exit_data(&[term.create()], one_of(&[queue, Sync]));
        }
        _ => {
            data::begin_region(Construct::Data, &[term.copy_in().into()]).unwrap();
            add(term.present(), sum.present(), queue);
            data::end_region().unwrap();
        }
    }
}

/// Threads add shared and private data to sums of their own. `between` gives the queue for each step.
fn sum_side_by_side(between: impl Fn(u8, QueueId) -> QueueId + std::marker::Sync) {
    let len = one_of(&SIZES);
    let shared = Array::new(len, 1);
    side_by_side(one_of(&[2, 3]), |thread| {
        let (private, sum) = (Array::new(len, 4 << thread), Array::new(len, 0));
        let mut queue = Numbered(thread.into());
        enter_data(&[sum.copy_in()], queue);
        for term in [&shared, &private, &shared, &private] {
            queue = between(thread, queue);
            map_and_add(term, &sum, queue);
        }
        exit_data(&[sum.copy_out()], queue);
        let waits = one_of(&[&Waits::one(queue), &Waits::All]).clone();
        waits::wait_on_current(&waits, Sync).unwrap();
        sum.assert_is(2 + (8 << thread));
    });
    assert!(!data::is_present(shared.0).unwrap());
}

fn move_on(from: QueueId, to: QueueId) -> QueueId {
    wait(from, to);
    to
}

#[test]
fn no_block_is_reused_before_its_last_use() {
    explore(|_| sum_side_by_side(|_, queue| queue));
}

#[test]
fn waits_hold_between_queues_that_threads_share() {
    explore(|_| {
        sum_side_by_side(|_, queue| move_on(queue, one_of(&[Sync, Numbered(0), Numbered(1)])));
    });
}

#[test]
fn queues_keep_their_order_when_they_outnumber_the_streams() {
    explore(|_| {
        for number in 100..140 {
            exit_data(&[], Numbered(number));
        }
        sum_side_by_side(|_, queue| move_on(queue, Numbered(one_of(&[100, 101, 139, 140]))));
    });
}

#[test]
fn a_queue_keeps_its_order_when_its_stream_is_replaced() {
    explore(|device| {
        sum_side_by_side(|_, queue| {
            if one_of(&[false, true]) {
                selection::current().unwrap();
                assert!(waits::set_stream(queue, device.new_stream()).unwrap());
            }
            queue
        });
    });
}

#[test]
fn polling_and_emptying_the_pool_disturb_no_work() {
    explore(|_| {
        sum_side_by_side(|_, queue| {
            match one_of(&[0, 1, 2]) {
                0 => drop(waits::test_all(selection::chosen().unwrap()).unwrap()),
                1 => memory::release_unused().unwrap(),
                _ => memory::free(memory::allocate(one_of(&SIZES)).unwrap()).unwrap(),
            }
            queue
        });
    });
}

#[test]
fn threads_that_copy_the_same_data_in_and_out_lose_no_update() {
    explore(|_| {
        let len = one_of(&SIZES);
        let sum = Array::new(len, 0);
        side_by_side(3, |thread| {
            add(Array::new(len, 1 << thread).copy_in(), sum.copy(), Sync);
        });
        sum.assert_is(0b111);
    });
}

#[test]
fn items_that_came_together_may_leave_on_different_queues() {
    explore(|_| {
        side_by_side(2, |thread| {
            let queues = [0, 1].map(|number| Numbered((2 * thread + number).into()));
            let [one, other, next, after] = [1, 2, 3, 4].map(|value| Array::new(SIZES[0], value));
            enter_data(&[one.copy_in(), other.copy_in()], Sync);
            exit_data(&[one.copy_out()], queues[0]);
            exit_data(&[other.create()], queues[1]);
            enter_data(&[next.copy_in(), after.copy_in()], queues[1]);
            wait(queues[1], Sync);
            wait(queues[0], Sync);
            one.assert_is(1);
            exit_data(&[next.create(), after.create()], Sync);
        });
    });
}

#[test]
fn a_device_starts_loads_and_stops_once_however_many_threads_ask() {
    explore(|device| {
        let declared = Array::new(8, 0);
        let image = Image {
            variables: vec![Variable {
                host: declared.0,
                name: c"declared".into(),
                linked: false,
            }],
            ..Image::default()
        };
        registry::register(declared.0.start(), Box::new(move || image.clone()));
        for lives in 1..=2 {
            let sums = [(); 3].map(|()| Array::new(SIZES[0], 1));
            side_by_side(3, |thread| {
                assert!(data::is_present(declared.0).unwrap());
                let sum = &sums[usize::from(thread)];
                add(sum.copy(), sum.copy(), Numbered(thread.into()));
            });
            side_by_side(2, |_| {
                selection::shut_down_device(selection::chosen().unwrap()).unwrap();
            });
            sums.iter().for_each(|sum| sum.assert_is(2));
            let once_a_life = Counts {
                starts: lives,
                loads: lives,
                stops: lives,
            };
            assert_eq!(device.counts(), once_a_life);
        }
        registry::unregister(declared.0.start());
    });
}
