//! How far an operation on a pool's nodes has come, from its `progress.metrics`.

use std::fmt;

use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeProgress {
    total: u64,
    done: u64,
    failed: u64,
    /// How long disruption budgets have held the operation up so far.
    held_seconds: u64,
}

impl NodeProgress {
    /// None for an operation that counts no nodes.
    pub fn of(operation: &Json) -> Option<Self> {
        let metrics = operation["progress"]["metrics"].as_array()?;
        let metric = |name: &str| {
            let value = &metrics.iter().find(|metric| metric["name"] == name)?["intValue"];
            // Google writes a 64-bit number as text, and may leave out a zero.
            Some(crate::json::count(value).unwrap_or(0))
        };
        let total = metric("NODES_TOTAL")?;
        Some(Self {
            total,
            // Google has been seen to report 4 done of 3.
            done: metric("NODES_DONE").unwrap_or(0).min(total),
            failed: metric("NODES_FAILED").unwrap_or(0),
            held_seconds: metric("NODE_PDB_DELAY_SECONDS").unwrap_or(0),
        })
    }
}

impl fmt::Display for NodeProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total, done, failed, held_seconds } = *self;
        match total {
            0 => f.write_str("it has no nodes")?,
            _ => write!(f, "{done} of {total} nodes are done")?,
        }
        if failed > 0 {
            write!(f, ", and {failed} failed")?;
        }
        if held_seconds > 0 {
            // Whole minutes keep a log to one line a minute.
            let minutes = held_seconds.div_ceil(60);
            write!(
                f,
                "; {minutes}m of waiting on a disruption budget, which GKE overrides after an hour"
            )?;
        }
        Ok(())
    }
}

#[test]
fn progress_is_told_by_nodes() {
    use serde_json::json;
    let told = |metrics: &[(&str, &str)]| {
        let metrics: Json =
            metrics.iter().map(|(n, v)| json!({"name": n, "intValue": v})).collect();
        NodeProgress::of(&json!({"progress": {"metrics": metrics}})).map(|it| it.to_string())
    };
    assert_eq!(told(&[("CLUSTER_CONFIGURING", "1")]), None);
    assert_eq!(told(&[("NODES_TOTAL", "0")]).unwrap(), "it has no nodes");
    assert_eq!(
        told(&[("NODES_TOTAL", "3"), ("NODES_DONE", "4")]).unwrap(),
        "3 of 3 nodes are done"
    );
    let troubled =
        [("NODES_TOTAL", "2"), ("NODES_FAILED", "1"), ("NODE_PDB_DELAY_SECONDS", "3597")];
    let text = told(&troubled).unwrap();
    assert!(text.starts_with("0 of 2 nodes are done, and 1 failed; 60m of waiting on a"), "{text}");
}
