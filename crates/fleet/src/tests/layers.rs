//! What each layer may depend on, and the state that they hand on.

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};

use super::shapes::{drawn, serve_everywhere};
use super::*;

on_cpu_and_gpu!(a_snapshot_holds_all_of_a_run);

fn comb() -> Floor {
    let mut comb = drawn(9, 6, |x, y| y == 0 || x % 2 == 0);
    serve_everywhere(&mut comb);
    comb
}

#[test]
fn demand_does_not_depend_on_other_robots_or_on_planning() {
    let orders = |robots, turns| {
        let mut engine = serving(&cpu(), &comb(), robots, &[turns]);
        let mut orders = Vec::new();
        while orders.len() < 8 {
            orders.push(engine.robots().unwrap()[1].job.order);
            orders.dedup();
            engine.step().unwrap();
        }
        orders
    };
    let [with, without] = WITH_AND_WITHOUT_TURNS;
    let few = orders(2, with);
    assert!(few == orders(9, without));
    assert!(few.iter().map(|order| order.number).eq(0..8));
}

#[test]
fn dispatch_works_through_the_errands_of_a_task_in_order() {
    let line = floor(&["......"]);
    let problem = Problem {
        task_ends: vec![3, 4],
        ..problem(&line, &[0], &[4, 1, 3, 5], false)
    };
    let mut engine = solving(&cpu(), &problem, &[("turns", "false")]);
    let finished_at = (1..=12).filter(|_| tasks_in(&mut engine, 1) == [1]);
    assert_eq!(Vec::from_iter(finished_at), [4 + 3 + 2, 11]);
}

#[test]
fn a_problem_whose_lists_do_not_fit_is_refused() {
    let line = floor(&["...."]);
    let good = || problem(&line, &[0], &[1, 2], false);
    let spoilers: [fn(&mut Problem); 4] = [
        |problem| problem.task_ends = vec![1, 3],
        |problem| problem.task_ends = vec![2, 2],
        |problem| problem.errands[0] = 4,
        |problem| problem.starts[0] = 4,
    ];
    for spoil in spoilers {
        let mut problem = good();
        spoil(&mut problem);
        assert!(Site::new(Arc::new(line.clone()), Some(problem.into()), &params(&[])).is_err());
    }
}

fn a_snapshot_holds_all_of_a_run(device: &Device) {
    let mut engine = serving(device, &comb(), 14, &[]);
    engine.tuning.escort_patience = Some(5);
    let run_on = |engine: &mut Engine| {
        (0..70).try_for_each(|_| engine.step()).unwrap();
        (
            engine.steps(),
            engine.runs().unwrap(),
            engine.robots().unwrap(),
        )
    };
    let mut spare = None;
    for _ in 0..8 {
        let snapshot = engine.snapshot(spare).unwrap();
        let first = run_on(&mut engine);
        engine.restore(&snapshot).unwrap();
        assert!(run_on(&mut engine) == first);
        spare = Some(snapshot);
    }
    let mut smaller = engine.rearranged(engine.world().clone(), 13).unwrap();
    assert!(smaller.restore(&spare.unwrap()).is_err());
}
