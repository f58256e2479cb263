//! The crate's modules depend on one another in one direction.

use std::path::Path;

/// Each may use only those before it.
const LAYERS: &str = "abi progress random files params compute job map mapf lab scene scenario \
    nsight input study bench crosscheck render ui app fuzzing";

fn check(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        let inside = path.read_dir().unwrap();
        return inside.for_each(|entry| check(&entry.unwrap().path(), allowed));
    }
    let text = std::fs::read_to_string(path).unwrap();
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let is_test = path
        .iter()
        .rev()
        .take(2)
        .any(|part| part.to_string_lossy().starts_with("test"));
    for used in product.split("crate::").skip(1).filter(|_| !is_test) {
        let names = match used.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap(),
            None => used
                .split(|letter: char| !letter.is_alphanumeric())
                .next()
                .unwrap(),
        };
        for name in names.split(',').map(str::trim) {
            assert!(allowed.contains(&name), "{} uses {name}", path.display());
        }
    }
}

#[test]
fn dependencies_point_one_way() {
    let layers: Vec<&str> = LAYERS.split_whitespace().collect();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in source.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !["lib", "main"].contains(&name) {
            let layer = layers.iter().position(|layer| *layer == name).expect(name);
            check(&path, &layers[..=layer]);
        }
    }
}
