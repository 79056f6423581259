//! Charts keep their proportions and their labels, whatever numbers they get.

use proptest::prelude::*;
use rddlab::scene::{
    Shape, Size, Theme,
    chart::{self, Chart, Kind, Series, Unit, Value},
    theme::CHART_PAGE,
};

use crate::{legibility::flaws, shows::says};

fn chart(kind: Kind, series: Vec<Vec<Value>>) -> Chart {
    let categories = (0..series[0].len()).map(|place| format!("{} nodes", 25 << (place % 8))).collect();
    let named = series.into_iter().enumerate().map(|(index, values)| Series { name: format!("run {index}"), values });
    Chart { title: "Time".into(), kind, unit: Unit::Seconds, categories, series: named.collect(), ..Chart::default() }
}

#[test]
fn bars_start_at_zero_and_are_as_tall_as_their_values() {
    let scene = chart::draw(&chart(Kind::Bars, vec![vec![100.0.into(), 125.0.into()]]), CHART_PAGE.usual, Theme::Light);
    let color = Some(Theme::Light.palette().series[0]);
    let bars = scene.shapes.iter().filter_map(|shape| match shape {
        Shape::Rect { rect, fill, .. } if *fill == color && rect.h > 20.0 => Some(*rect),
        _ => None,
    });
    let [short, tall] = Vec::from_iter(bars)[..] else { panic!("two values make two bars") };
    assert!((tall.h / short.h - 1.25).abs() < 1e-3 && (tall.bottom() - short.bottom()).abs() < 1e-3);
    assert!(says(&scene, "125 s"));
}

#[test]
fn a_published_point_stretches_the_axis_and_enters_the_key() {
    let value = Value { published: Some(900.0), ..10.0.into() };
    let scene = chart::draw(&chart(Kind::Bars, vec![vec![value]]), CHART_PAGE.usual, Theme::Dark);
    assert!(says(&scene, "published") && says(&scene, "800 s"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_numbers_make_a_legible_chart(
        lines: bool,
        numbers in prop::collection::vec(prop::collection::vec(prop_oneof![-50.0..5e4, any::<f64>()], 0..30), 1..9),
    ) {
        let value = |number: f64| Value { spread: Some((number * 0.9, number * 1.2)), ..number.into() };
        let series = numbers.into_iter().map(|numbers| numbers.into_iter().map(value).collect()).collect();
        let chart = chart(if lines { Kind::Lines } else { Kind::Bars }, series);
        prop_assert_eq!(flaws(&chart::draw(&chart, Size::new(1280.0, 720.0), Theme::Light), 16.0), [""; 0]);
    }
}
