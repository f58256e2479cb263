//! From bytes to values, with no socket or port.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use swarmfloor_base::params::{Binding, Kind, Param, Value};
use swarmfloor_sim::testing::setup;
use swarmfloor_sim::{SCENES, Setup, Source, boids};

use crate::Action;
use crate::batch::{self, Batch};
use crate::dials::Dials;
use crate::protocol::{Fault, Message, parse};
use crate::serial::Lines;

fn messages(batch: &Batch) -> Vec<Message> {
    batch.messages.iter().map(|(message, _)| *message).collect()
}

#[test]
fn lines_mean_what_the_devices_in_the_field_mean() {
    use Message::{Dial, Pause, Reset, Set};
    for (line, message, clamped) in [
        ("0", Dial(1, 0.0), false),
        ("819", Dial(1, 0.2), false),
        ("4095", Dial(1, 1.0), false),
        ("4096", Dial(1, 1.0), true),
        ("-7", Dial(1, 0.0), true),
        ("S:341", Dial(1, 1.0 / 3.0), false),
        ("S:1023", Dial(1, 1.0), false),
        ("S:4095", Dial(1, 1.0), true),
        ("\u{feff} s8: 1023\0", Dial(8, 1.0), false),
        (
            "Max-Speed = 1e-1",
            Set("max_speed", Value::Number(0.1)),
            false,
        ),
        ("rounds=3.0", Set("rounds", Value::Number(3.0)), false),
        (
            "variant=naive",
            Set("variant", Value::Choice("naive")),
            false,
        ),
        ("PAUSE", Pause(true), false),
        ("resume", Pause(false), false),
        ("reset", Reset, false),
    ] {
        assert_eq!(
            parse(line.as_bytes()),
            Some(Ok((message, clamped))),
            "{line}"
        );
    }
    assert_eq!(parse(b" \t"), None);
}

#[test]
fn bad_lines_are_named() {
    for (line, fault) in [
        (&b"NaN"[..], Fault::Unknown),
        (b"S:inf", Fault::Unknown),
        (b"S:", Fault::Unknown),
        (b"S9:5", Fault::Unknown),
        (b"7e3", Fault::Unknown),
        (b"S:10S:12", Fault::Unknown),
        (b"rst:0x1 (POWERON),boot:0x8", Fault::Unknown),
        (b"quit", Fault::Unknown),
        (b"\xff\xfe1", Fault::NotText),
        (&[b'1'; 129], Fault::TooLong),
        (b"cohesion=NaN", Fault::BadValue),
        (b"cohesion=1e999", Fault::BadValue),
        (b"cohesion=0,5", Fault::BadValue),
        (b"turns=false", Fault::NotLive),
        (b"open=plan.png", Fault::NoSuchParameter),
    ] {
        assert_eq!(parse(line), Some(Err(fault)), "{}", line.escape_ascii());
    }
}

#[test]
fn no_line_can_name_a_file() {
    let setups = SCENES.iter().map(|kind| Setup::new(kind, Source::Default));
    let files: Vec<Param> = setups
        .flat_map(|setup| Vec::from_iter(setup.params.iter().map(|(param, _)| *param)))
        .filter(|param| param.kind == Kind::File)
        .collect();
    assert!(!files.is_empty());
    for param in files {
        let line = format!("{}=mask.png", param.name);
        assert!(parse(line.as_bytes()).unwrap().is_err(), "{line}");
        assert!(Binding::new(param.name).checked(&[param]).is_err());
    }
}

#[test]
fn a_dial_spans_every_live_parameter_and_never_leaves_its_range() {
    let params = SCENES.iter().flat_map(|kind| kind.params);
    for param in params.filter(|param| param.is_remote()) {
        let binding = Binding::new(param.name);
        let values: Vec<Value> = (0..=4095)
            .map(|reading| binding.value(param, f64::from(reading) / 4095.0))
            .collect();
        values.iter().for_each(|value| param.check(*value).unwrap());
        if let Some(range) = param.range() {
            let ends = [values[0], values[4095]].map(|end| end.as_number().unwrap());
            assert_eq!(ends, [*range.start(), *range.end()], "{}", param.name);
            assert!(values.is_sorted_by_key(|value| value.as_number()));
        } else if let Kind::Choice(options) = param.kind {
            assert!(options.iter().all(|o| values.contains(&Value::Choice(o))));
        }
    }
}

#[test]
fn a_binding_has_a_range_an_inversion_and_its_parameters_scale() {
    let gain = Param::number("gain", 1.0, 0.01..=100.0);
    let binding = Binding {
        range: Some([2.0, 6.0]),
        invert: true,
        ..Binding::new("gain")
    };
    assert_eq!(binding.value(&gain, 0.25), Value::Number(5.0));
    let middle = Binding::new("gain").value(&gain.logarithmic(), 0.5);
    assert!((middle.as_number().unwrap() - 1.0).abs() < 1e-12);
}

#[test]
fn smoothing_follows_the_clock_whatever_the_frame_rate_and_then_rests() {
    let mut setup = setup(&boids::KIND, 1, &[]);
    setup.bindings = vec![Binding {
        smoothing: 0.5,
        ..Binding::new("cohesion")
    }];
    for frames in [1, 50] {
        let (mut dials, mut actions, begun) = (Dials::default(), Vec::new(), Instant::now());
        dials.turn(1, 0.0, &setup, &mut actions);
        dials.glide(begun, &setup, &mut actions);
        dials.turn(1, 1.0, &setup, &mut actions);
        let mut at = |milliseconds| {
            dials.glide(
                begun + Duration::from_millis(milliseconds),
                &setup,
                &mut actions,
            );
            actions.drain(..).next_back()
        };
        let last = (1..=frames).map(|frame| at(500 * frame / frames));
        let Some(Action::Set(_, Value::Number(value))) = last.fold(None, |_, action| action) else {
            panic!("nothing was set");
        };
        assert!(
            (value - 5.0 * (1.0 - (-1.0_f64).exp())).abs() < 1e-9,
            "{value}"
        );
        assert_eq!(at(9000), Some(Action::Set("cohesion", Value::Number(5.0))));
        assert_eq!(at(9016), None);
    }
}

#[test]
fn a_flood_leaves_the_latest_of_each_thing_in_order() {
    let (outbox, batches) = batch::channel();
    for index in 0..20_000 {
        for line in [
            format!("{}", index % 4096),
            format!("speed={index}"),
            format!("name{index}=1"),
            "speed=NaN".to_owned(),
            ["pause", "resume"][index % 2].to_owned(),
        ] {
            outbox.post(|batch| batch.read(line.as_bytes(), Instant::now()));
        }
    }
    let batch = batches.try_recv().unwrap();
    let latest = [
        Message::Dial(1, 3615.0 / 4095.0),
        Message::Set("speed", Value::Number(19_999.0)),
        Message::Pause(false),
    ];
    assert_eq!(messages(&batch), latest);
    assert_eq!((batch.accepted, batch.rejected), (60_000, 40_000));
    assert_eq!((batch.faults.len(), batches.len()), (2, 0));
}

#[test]
fn the_ends_of_lines_cut_off_by_opening_and_unplugging_move_nothing() {
    let (mut lines, mut batch) = (Lines::default(), Batch::default());
    lines.feed(b"23\r\n", &mut batch);
    assert_eq!(messages(&batch), []);
    lines.feed(b"S:1023\r\nS:10", &mut batch);
    lines.end(&mut batch);
    assert_eq!(messages(&batch), [Message::Dial(1, 1.0)]);
    assert_eq!((batch.accepted, batch.rejected), (1, 2));

    let (mut lines, mut alone) = (Lines::default(), Batch::default());
    lines.feed(b"819\n", &mut alone);
    lines.rest(&mut alone);
    assert_eq!(messages(&alone), [Message::Dial(1, 0.2)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_noise_the_next_line_is_read_however_it_is_split(
        noise in prop::collection::vec(any::<u8>(), 0..600),
        piece in 1..40_usize,
    ) {
        let stream = [&noise[..], b"\n", &[b'9'; 300], b"\nS:341\r\n"].concat();
        let (mut lines, mut batch) = (Lines::default(), Batch::default());
        stream.chunks(piece).for_each(|bytes| lines.feed(bytes, &mut batch));
        prop_assert_eq!(messages(&batch).pop(), Some(Message::Dial(1, 1.0 / 3.0)));
        prop_assert_eq!(batch.faults.last().unwrap().0, Fault::TooLong);
        prop_assert!(batch.faults.iter().all(|(_, line)| !line.contains(char::is_control)));
    }
}
