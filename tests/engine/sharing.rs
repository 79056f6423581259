//! The fast model of shared links, beside a slow and obvious one.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use rddlab::{sim::Links, units::SimTime};

const LINKS: usize = 4;

#[derive(Clone, Debug)]
enum Action {
    /// An amount for each link.
    Start([f64; LINKS]),
    Cancel(usize),
    Resize(usize, f64),
}

/// Each action comes some seconds after the one before.
type Script = Vec<(f64, Action)>;
/// The capacity of each link, and the most of it that one user gets.
type Sizes = [(f64, f64); LINKS];

fn fast(sizes: Sizes, script: &Script) -> Vec<Option<f64>> {
    let mut links = Links::default();
    let ids = sizes.map(|(capacity, most)| links.add(capacity, most));
    let (mut open, mut ends, mut now) = (Vec::new(), Vec::new(), SimTime::ZERO);
    let mut clock = 0.0;
    for step in script.iter().map(Some).chain([None]) {
        clock += step.map_or(1e6, |step| step.0);
        while let Some((time, transfer)) = links.pop(now, SimTime::from_seconds(clock)) {
            let transfer: usize = transfer;
            (now, open[transfer], ends[transfer]) = (time, None, Some(time.seconds()));
        }
        now = SimTime::from_seconds(clock);
        match step.map(|step| &step.1) {
            Some(Action::Start(amounts)) => {
                let mut legs: Vec<_> = ids.into_iter().zip(*amounts).collect();
                open.push(Some(links.start(now, &mut legs, ends.len())));
                ends.push(None);
            }
            Some(Action::Cancel(transfer)) => {
                if let Some(id) = open.get_mut(*transfer).and_then(Option::take) {
                    links.cancel(now, id);
                }
            }
            Some(Action::Resize(link, capacity)) => links.resize(now, ids[*link], *capacity, sizes[*link].1),
            None => {}
        }
    }
    ends
}

/// Works out every rate afresh at every change, and subtracts from every amount.
fn slow(mut sizes: Sizes, script: &Script) -> Vec<Option<f64>> {
    let (mut left, mut ends, mut now): (Vec<Option<[f64; LINKS]>>, _, _) = (Vec::new(), Vec::new(), 0.0);
    for step in script.iter().map(Some).chain([None]) {
        let until = now + step.map_or(1e6, |step| step.0);
        loop {
            for (amounts, end) in left.iter_mut().zip(&mut ends) {
                if amounts.take_if(|amounts| amounts.iter().all(|&amount| amount < 1e-9)).is_some() {
                    *end = Some(now);
                }
            }
            if now >= until {
                break;
            }
            let users = |link: usize| left.iter().flatten().filter(|amounts| amounts[link] >= 1e-9).count() as f64;
            let rates: [f64; LINKS] = std::array::from_fn(|link| (sizes[link].0 / users(link)).min(sizes[link].1));
            let legs = left.iter().flatten().flat_map(|amounts| amounts.iter().zip(rates));
            let span =
                legs.filter(|leg| *leg.0 >= 1e-9).map(|(amount, rate)| amount / rate).fold(until - now, f64::min);
            for amounts in left.iter_mut().flatten() {
                amounts.iter_mut().zip(rates).for_each(|(amount, rate)| *amount -= rate * span);
            }
            now = if span == until - now { until } else { now + span };
        }
        match step.map(|step| &step.1) {
            Some(Action::Start(amounts)) => {
                left.push(Some(*amounts));
                ends.push(None);
            }
            Some(Action::Cancel(transfer)) => _ = left.get_mut(*transfer).map(Option::take),
            Some(Action::Resize(link, capacity)) => sizes[*link].0 = *capacity,
            None => {}
        }
    }
    ends
}

fn action() -> impl Strategy<Value = Action> {
    let amount = prop_oneof![Just(0.0), 1.0..100.0];
    prop_oneof![
        6 => proptest::array::uniform(amount).prop_map(Action::Start),
        1 => (0..20usize).prop_map(Action::Cancel),
        1 => (0..LINKS, prop_oneof![Just(0.0), 1.0..50.0]).prop_map(|(link, capacity)| Action::Resize(link, capacity)),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_fast_bandwidth_model_agrees_with_the_obvious_one(
        sizes in proptest::array::uniform((1.0..50.0, 1.0..50.0)),
        script in proptest::collection::vec((prop_oneof![Just(0.0), 0.1..5.0], action()), 1..40),
    ) {
        for (fast, slow) in fast(sizes, &script).into_iter().zip(slow(sizes, &script)) {
            prop_assert_eq!(fast.is_some(), slow.is_some());
            prop_assert!((fast.unwrap_or(0.0) - slow.unwrap_or(0.0)).abs() < 1e-5, "{:?} against {:?}", fast, slow);
        }
    }
}

#[test]
fn two_users_of_a_link_each_get_half_until_one_leaves() {
    let both =
        |first, second| vec![(0.0, Action::Start([first, 0., 0., 0.])), (0.0, Action::Start([second, 0., 0., 0.]))];
    assert_eq!(fast([(10.0, 10.0); LINKS], &both(10.0, 30.0)), [Some(2.0), Some(4.0)]);
}
