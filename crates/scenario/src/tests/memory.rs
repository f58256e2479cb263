//! Recovery copies and recent files.

use super::*;
use crate::memory::{Recovery, recent, remember};

#[test]
fn only_a_copy_that_no_window_holds_is_offered_for_recovery() {
    let home = tempfile::tempdir().unwrap();
    let setup = hall(home.path(), "hall.png");
    let copy = Recovery::create(home.path()).unwrap();
    save(&copy.path(), &setup).unwrap();
    assert!(Recovery::abandoned(home.path()).is_none());
    drop(copy);
    let found = Recovery::abandoned(home.path()).unwrap();
    assert_eq!(opened(&found.path()).unwrap().floor, setup.floor);
    found.discard();
    assert!(Recovery::abandoned(home.path()).is_none());
}

#[test]
fn recent_files_are_the_last_ten_without_repeats() {
    let home = tempfile::tempdir().unwrap();
    let file = |number: u32| home.path().join(format!("{number}.png"));
    for number in (0..12).chain([5]) {
        remember(home.path(), &file(number)).unwrap();
    }
    assert_eq!(
        recent(home.path()),
        [5, 11, 10, 9, 8, 7, 6, 4, 3, 2].map(file)
    );
}

#[test]
fn recent_files_of_version_1_are_read_and_a_later_list_is_left_alone() {
    let home = tempfile::tempdir().unwrap();
    let list = home.path().join("recent.json");
    fs::write(&list, r#"{"version": 1, "files": ["a.png"]}"#).unwrap();
    assert_eq!(recent(home.path()), [Path::new("a.png")]);

    let later = r#"{"version": 2, "opened": []}"#;
    fs::write(&list, later).unwrap();
    let refusal = remember(home.path(), Path::new("b.png")).unwrap_err();
    assert!(refusal.to_string().contains("from a newer swarmfloor"));
    assert_eq!(fs::read_to_string(list).unwrap(), later);
}
