//! A kernel module's text: its generated header, the files it includes, and their fingerprint.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::abi::{MODULES, Module};

/// The C++ view of a module's declarations, included as `abi/NAME.h`.
pub(crate) fn header(module: &Module) -> String {
    let mut lines = vec![
        "#pragma once".to_owned(),
        "#include \"common/portability.cuh\"".to_owned(),
    ];
    lines.extend(
        module
            .uses
            .iter()
            .map(|used| format!("#include \"abi/{used}.h\"")),
    );
    lines.extend((module.declarations)());
    for kernel in module.kernels {
        let name = kernel.name;
        let thread = if kernel.cooperative {
            "BlockThread"
        } else {
            "Thread"
        };
        lines.push(format!("using {name}_args = {};", kernel.arguments_type));
        lines.push(format!("using {name}_thread = {thread};"));
        lines.push(format!("constexpr u32 {name}_block = {};", kernel.block));
    }
    lines.join("\n") + "\n"
}

/// Every file that a module is compiled from, by the name that includes it.
pub(crate) struct Sources(pub(crate) BTreeMap<String, String>);

impl Sources {
    /// Follows `#include "..."` lines, whose paths all start at the `kernels` folder.
    pub(crate) fn of(module: &Module, kernels: &Path) -> Self {
        let mut files = BTreeMap::new();
        let mut wanted = vec![module.source.to_owned()];
        while let Some(name) = wanted.pop() {
            if files.contains_key(&name) {
                continue;
            }
            let text = match MODULES
                .iter()
                .find(|known| name == format!("abi/{}.h", known.name))
            {
                Some(known) => header(known),
                None => fs::read_to_string(kernels.join(&name))
                    .unwrap_or_else(|error| panic!("cannot read kernels/{name}: {error}"))
                    .replace("\r\n", "\n"),
            };
            let includes = text
                .lines()
                .filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
            wanted.extend(includes.map(str::to_owned));
            files.insert(name, text);
        }
        Self(files)
    }

    /// A hash of the files whose names pass `counts`.
    pub(crate) fn fingerprint(&self, counts: impl Fn(&str) -> bool) -> String {
        let texts = self
            .0
            .iter()
            .filter(|(name, _)| counts(name))
            .map(|(_, text)| text.as_str());
        format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(texts.collect::<String>().as_bytes())
        )
    }

    /// The first line of the PTX that is up to date with these sources.
    pub(crate) fn ptx_stamp(&self, module: &Module) -> String {
        let fingerprint = self.fingerprint(|name| !name.starts_with("host/"));
        format!(
            "// tools/update-ptx: compute_{} from sources {fingerprint}",
            module.architecture
        )
    }
}
