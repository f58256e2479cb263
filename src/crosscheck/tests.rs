use swarmfloor_compute::testing::cpu;
use swarmfloor_compute::testing::on_every_device;
use swarmfloor_sim::boids;

use super::*;

const SMALL: Scale = Scale {
    particles: 331,
    robots: 13,
    warehouse: "generated",
    steps: 3,
};

on_every_device!(the_simulations_agree);

fn the_simulations_agree(device: &Device) {
    // The lab's own tests run its ladders on each of these devices.
    for (scene, _) in CHECKS.iter().filter(|(scene, _)| *scene != "lab") {
        let findings = run(device, Some(scene), SMALL, &Progress::default()).unwrap();
        assert!(
            findings
                .iter()
                .any(|finding| finding.against == Against::Cpu),
            "{findings:?}"
        );
        for finding in findings {
            assert_eq!(finding.verdict, Verdict::Agrees, "{finding:?}");
        }
    }
}

#[test]
fn a_scene_with_no_check_of_its_own_is_rerun_and_compared() {
    let device = cpu();
    let mut trial = Trial {
        device: &device,
        cpu: &device,
        scale: SMALL,
        progress: &Progress::default(),
        scene: "",
        case: String::new(),
        findings: Vec::new(),
    };
    particles::any_scene(&mut trial, &boids::KIND).unwrap();
    let findings = trial.findings.iter();
    assert_eq!(
        Vec::from_iter(findings.map(|finding| (finding.against, finding.verdict))),
        [Against::Rerun, Against::Cpu].map(|against| (against, Verdict::Agrees))
    );
}

#[test]
fn the_judge_names_each_broken_rule() {
    let verdict = |second: &str| {
        fleet::judge(&format!("0:(1,1),(2,1),\n1:{second}\n")).map_err(|error| error.to_string())
    };
    assert_eq!(verdict("(2,1),(3,1),"), Ok(()));
    assert_eq!(verdict("(1,1),(2,1),"), Ok(()));
    assert_eq!(
        verdict("(2,1),(2,1),").unwrap_err(),
        "two robots share a cell at step 1"
    );
    assert_eq!(
        verdict("(2,1),(1,1),").unwrap_err(),
        "robot 0 swaps places at step 1"
    );
    assert_eq!(
        verdict("(1,1),(3,2),").unwrap_err(),
        "robot 1 jumps at step 1"
    );
    assert!(fleet::judge("").is_err());
}

#[test]
fn only_finite_errors_are_excused() {
    assert_eq!(particles::largest_but(0, vec![0.1, 9.0, 0.2]), 9.0);
    assert_eq!(particles::largest_but(1, vec![0.1, 9.0, 0.2]), 0.2);
    assert_eq!(
        particles::largest_but(1, vec![0.1, f64::NAN, 0.2]),
        f64::INFINITY
    );
    assert_eq!(particles::largest_but(0, Vec::new()), f64::INFINITY);
}
