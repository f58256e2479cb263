//! A pool of tasks, against a replay of the League's rules that shares no code with the kernels.

use std::collections::BTreeMap;

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_kernels::abi::fleet::{NO_GOAL, Robot};

use super::super::hash_of;
use super::throughput::cluttered;
use super::*;

on_cpu_and_gpu!(
    every_dispatch_keeps_the_rules_of_the_pool,
    a_pool_is_the_same_on_every_device_in_a_batch_and_after_a_restore,
);

const DISPATCHES: [&str; 4] = ["matching", "nearest", "round_robin", "random"];

/// Tasks of one to four errands, some of them on one cell twice.
fn pooled(floor: &Floor, robots: usize, per_robot: f32, seed: u64) -> Problem {
    let (mut problem, random) = (lifelong(floor, robots, seed), &mut Random::new(seed));
    problem.task_ends.clear();
    let mut end = 0;
    while end + 4 < problem.errands.len() {
        if random.below(8) == 0 {
            problem.errands[end + 1] = problem.errands[end];
        }
        end += 1 + random.below(4) as usize;
        problem.task_ends.push(end as u32);
    }
    problem.errands.truncate(end);
    problem.pool_per_robot = Some(per_robot);
    problem
}

fn task_of(robot: &Robot) -> Option<u32> {
    (robot.job.goal != NO_GOAL).then_some(robot.job.order.stops[1])
}

/// The unfinished tasks: when each was revealed, and its errands done.
struct Referee<'a> {
    problem: &'a Problem,
    pool: BTreeMap<u32, (u32, usize)>,
    revealed: u32,
    oldest: u32,
    handed_on: u32,
}

impl<'a> Referee<'a> {
    fn new(problem: &'a Problem) -> Self {
        let size = problem.pool_size(problem.starts.len() as u32).unwrap();
        Self {
            problem,
            pool: (0..size).map(|task| (task, (0, 0))).collect(),
            revealed: size,
            oldest: 0,
            handed_on: 0,
        }
    }

    fn watch(&mut self, engine: &mut Engine, steps: u32) {
        for _ in 0..steps {
            let before = engine.robots().unwrap();
            let mut held: Vec<_> = before.iter().filter_map(task_of).collect();
            held.sort_unstable();
            assert!(
                held.windows(2).all(|pair| pair[0] != pair[1]),
                "a task is held twice"
            );
            checked_steps(engine, 1).unwrap();
            let (step, mut finished) = (engine.steps(), 0);
            for (was, now) in before.iter().zip(engine.robots().unwrap()) {
                let Some(task) = task_of(was) else { continue };
                let (since, done) = self
                    .pool
                    .get_mut(&task)
                    .expect("a task that is not in the pool");
                let errands = self.problem.task(task);
                *done += usize::from(
                    engine.world().site().grid.cell(now.motion.place) == errands[*done],
                );
                if *done == errands.len() {
                    self.oldest = self.oldest.max(step - *since);
                    self.pool.remove(&task);
                    finished += 1;
                } else if task_of(&now) != Some(task) {
                    assert_eq!(*done, 0, "an open task was given up");
                    self.handed_on += 1;
                }
            }
            self.pool.extend(
                (self.revealed..)
                    .take(finished)
                    .map(|task| (task, (step, 0))),
            );
            self.revealed += finished as u32;
        }
        let (stats, first) = (
            engine.stats().unwrap(),
            self.pool.values().next().unwrap().0,
        );
        self.oldest = self.oldest.max(engine.steps() - first);
        assert_eq!(
            stats.tasks_finished,
            u64::from(self.revealed) - self.pool.len() as u64
        );
        assert_eq!((stats.oldest_ever, stats.lost), (self.oldest, 0));
        assert_eq!(engine.oldest_tasks().unwrap(), [self.oldest]);
    }
}

fn every_dispatch_keeps_the_rules_of_the_pool(device: &Device) {
    let floor = cluttered(9, 15);
    for seed in 0..24 {
        let dispatch = DISPATCHES[seed as usize % 4];
        let (robots, per_robot) = [(12, 1.5), (30, 0.5), (70, 1.0)][seed as usize % 3];
        let problem = pooled(&floor, robots, per_robot, seed);
        let effort = ["fast", "auto"][seed as usize / 12];
        let fair = ["true", "false"][seed as usize / 4 % 2];
        let settings = [
            ("dispatch", dispatch),
            ("effort", effort),
            ("fair", fair),
            ("lane_cost", "1"),
        ];
        let mut referee = Referee::new(&problem);
        referee.watch(&mut solving(device, &problem, &settings), 150);
        assert_eq!(referee.handed_on > 0, dispatch == "matching", "seed {seed}");
        assert!(
            referee.revealed as usize > referee.pool.len() + 5,
            "seed {seed}"
        );
    }
}

fn a_pool_is_the_same_on_every_device_in_a_batch_and_after_a_restore(device: &Device) {
    let (problem, params) = (pooled(&cluttered(20, 15), 120, 2.5, 1), params(&[]));
    let specs = [(120, 1), (7, 2), (60, 3)].map(|(robots, seed)| RunSpec { robots, seed });
    let start = |device, specs: &[RunSpec]| {
        let world = world(device, &problem.floor, Some(&problem), 120, &params);
        Engine::new(device, world, specs, &params).unwrap()
    };
    let run_on = |engine: &mut Engine| {
        (0..60).try_for_each(|_| engine.step()).unwrap();
        engine.robots().unwrap()
    };
    let (cpu, mut batch) = (cpu(), start(device, &specs));
    run_on(&mut batch);
    let snapshot = batch.snapshot(None).unwrap();
    let robots = run_on(&mut batch);
    batch.restore(&snapshot).unwrap();
    assert!(run_on(&mut batch) == robots);
    for (run, spec) in batch.runs().unwrap().iter().zip(specs) {
        let mut alone = start(&cpu, &[spec]);
        run_on(&mut alone);
        let own = &robots[run.first_robot as usize..][..run.robots as usize];
        assert_eq!(hash_of(own), hash_of(&run_on(&mut alone)));
    }
}

#[test]
fn tasks_that_are_not_yet_revealed_change_nothing() {
    const SAME: u32 = 130;
    let floor = cluttered(20, 15);
    for (robots, effort, memory) in [
        (40, "fast", "2048"),
        (40, "auto", "2048"),
        (60, "auto", "1"),
        (280, "auto", "2048"),
    ] {
        let mut problem = pooled(&floor, robots, 1.5, 2);
        problem.pool_per_robot = Some(90.0 / robots as f32);
        let mut other = problem.clone();
        let first_secret = problem.task_ends[SAME as usize - 1];
        other.errands[first_secret as usize..].fill(problem.starts[0]);
        other.errands.truncate(first_secret as usize + 500);
        other
            .task_ends
            .splice(SAME as usize.., first_secret + 1..=first_secret + 500);
        let settings = [("effort", effort), ("table_memory", memory)];
        let [mut one, mut two] =
            [&problem, &other].map(|problem| solving(&cpu(), problem, &settings));
        while one.runs().unwrap()[0].revealed <= SAME {
            assert_eq!(
                hash_of(&one.robots().unwrap()),
                hash_of(&two.robots().unwrap())
            );
            one.step().and(two.step()).unwrap();
        }
        assert!(one.steps() > 10);
        (0..100)
            .try_for_each(|_| one.step().and(two.step()))
            .unwrap();
        assert_ne!(
            hash_of(&one.robots().unwrap()),
            hash_of(&two.robots().unwrap())
        );
    }
}

#[test]
fn robots_trade_for_the_nearer_task_until_they_open_one() {
    let floor = floor(&["....................", "...................."]);
    let problem = Problem {
        pool_per_robot: Some(1.0),
        ..problem(&floor, &[0, 37], &[18, 39, 1, 2], false)
    };
    let holders = |dispatch| {
        let mut engine = solving(
            &cpu(),
            &problem,
            &[
                ("dispatch", dispatch),
                ("turns", "false"),
                ("lane_cost", "1"),
            ],
        );
        (0..2).try_for_each(|_| engine.step()).unwrap();
        Vec::from_iter(engine.robots().unwrap().iter().map(task_of))
    };
    // The second robot finishes a task at once, and the one revealed then is beside the first.
    assert_eq!(holders("matching")[0], Some(2));
    assert!(holders("nearest")[0] < Some(2));
}

#[test]
fn matching_finishes_more_than_dealing_out() {
    let problem = pooled(&cluttered(24, 15), 50, 1.5, 4);
    let [matching, nearest, dealt, random] = DISPATCHES.map(|dispatch| {
        let mut engine = solving(&cpu(), &problem, &[("dispatch", dispatch)]);
        tasks_in(&mut engine, 1000).iter().sum::<u32>()
    });
    assert!(
        matching > nearest && nearest * 10 > 12 * dealt.max(random),
        "{matching} {nearest} {dealt} {random}"
    );
}

#[test]
fn only_an_unfair_fleet_leaves_a_far_task_for_ever() {
    let floor = shapes::drawn(40, 3, |_, _| true);
    let near = (0..4000).map(|task| task % 3);
    let goals: Vec<u32> = [39].into_iter().chain(near).collect();
    let problem = Problem {
        pool_per_robot: Some(3.0),
        ..problem(&floor, &[0, 40], &goals, false)
    };
    let oldest = |fair| {
        let mut engine = solving(&cpu(), &problem, &[("fair", fair)]);
        checked_steps(&mut engine, 1500).unwrap();
        engine.stats().unwrap().oldest_ever
    };
    assert!(oldest("true") < 500, "{}", oldest("true"));
    assert_eq!(oldest("false"), 1500);
}

#[test]
fn the_tasks_of_robots_that_leave_go_back_into_the_pool() {
    let problem = pooled(&cluttered(9, 15), 20, 1.0, 5);
    let mut engine = solving(&cpu(), &problem, &[]);
    for robots in [6, 20, 11] {
        checked_steps(&mut engine, 30).unwrap();
        engine = engine.rearranged(engine.world().clone(), robots).unwrap();
    }
    let revealed = engine.runs().unwrap()[0].revealed;
    assert!(!tasks_in(&mut engine, 1200).contains(&0));
    let pool = engine.state.pool.to_vec().unwrap();
    assert!(pool.len() == 20 && pool.iter().all(|task| task.number >= revealed));
}

#[test]
fn errands_under_a_new_wall_leave_the_other_tasks_to_be_done() {
    let floor = shapes::drawn(26, 26, |_, _| true);
    let walled = shapes::drawn(26, 26, |x, y| x % 5 != 2 || y % 5 != 2);
    for (robots, memory) in [(30, "2048"), (30, "1"), (500, "1")] {
        let problem = pooled(&floor, robots, 1.5, 6);
        let settings = [
            ("effort", "auto"),
            ("table_memory", memory),
            ("lane_cost", "1"),
        ];
        let mut engine = solving(&cpu(), &problem, &settings);
        checked_steps(&mut engine, 10).unwrap();
        let edited = world(
            &cpu(),
            &walled,
            Some(&problem),
            robots as u32,
            &params(&settings),
        );
        let mut engine = engine.rearranged(edited, robots as u32).unwrap();
        assert!(tasks_in(&mut engine, 100).iter().sum::<u32>() > 20);
    }
}
