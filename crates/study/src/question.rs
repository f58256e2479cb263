//! What a study is asked, and what its report is called. None of it changes the runs.

use serde::{Deserialize, Serialize};
use swarmfloor_base::duration;

/// Each part can be given again when the report is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    /// The tasks an hour that the user needs.
    pub demand: Option<f64>,
    /// The seconds within which 95% of orders must be finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead_time: Option<f64>,
    /// Of the report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What to call the first layouts, in place of their files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

impl Question {
    /// With what it leaves out taken from another.
    pub fn or(self, other: &Self) -> Self {
        Self {
            demand: self.demand.or(other.demand),
            lead_time: self.lead_time.or(other.lead_time),
            title: self.title.or(other.title.clone()),
            labels: if self.labels.is_empty() {
                other.labels.clone()
            } else {
                self.labels
            },
        }
    }

    /// The arguments that ask it.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let named = [
            ("demand", self.demand.map(|demand| demand.to_string())),
            ("lead-time", self.lead_time.map(duration::typed)),
            ("title", self.title.clone()),
        ];
        let labels = self
            .labels
            .iter()
            .map(|label| ("label", Some(label.clone())));
        let given = named
            .into_iter()
            .chain(labels)
            .filter_map(|(name, value)| Some((name, value?)));
        // Apart, a value that begins with a dash would be taken for an option.
        given
            .flat_map(|(name, value)| {
                if value.starts_with('-') {
                    vec![format!("--{name}={value}")]
                } else {
                    vec![format!("--{name}"), value]
                }
            })
            .collect()
    }
}
