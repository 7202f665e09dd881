//! What runs in a project, as the tree that `gkeel get` draws.

use anstyle::Style;
use gkeel_engine::OwnPlane;
use gkeel_engine::running::{Cluster, Health, Pool, Running};
use unicode_width::UnicodeWidthStr;

use crate::views::output::{self, counted, harmless};

/// What is listed under a row of the tree.
enum Below<'a> {
    Pools(&'a Cluster),
    Controllers(&'a OwnPlane),
    Nothing,
}

fn controllers(plane: &OwnPlane, stem: &str) -> String {
    let cells = plane.controllers.iter().map(|it| {
        let cells = [&it.name, &it.zone, &it.machine_type, &it.status];
        cells.into_iter().chain(&it.version).cloned().collect()
    });
    let rows = columns(cells.collect());
    let line = |(index, row)| format!("{stem}{}{row}\n", branch(index, rows.len()).0);
    rows.iter().enumerate().map(line).collect()
}

pub fn tree(project: &str, running: &Running) -> String {
    let clusters = running.clusters.iter().map(|cluster| {
        let mode = if cluster.autopilot { "Autopilot" } else { "Standard" };
        let cells = [
            &cluster.name,
            &cluster.location,
            mode,
            &cluster.version,
            &state(&cluster.health.status, cluster.managed),
        ];
        (cells.map(str::to_owned).to_vec(), Below::Pools(cluster))
    });
    let workers = running.worker_pools.iter().map(|pool| {
        let size = counted(usize::try_from(pool.size).unwrap_or(0), "machine");
        let cells = [
            pool.name.as_str(),
            &pool.location,
            "Workers",
            &size,
            if pool.stable { "STABLE" } else { "CHANGING" },
        ];
        (cells.map(str::to_owned).to_vec(), Below::Nothing)
    });
    let planes = running.control_planes.iter().map(|plane| {
        let size = counted(plane.controllers.len(), "controller");
        let cells = [plane.name.as_str(), &plane.location, "Self-managed", &size];
        (cells.map(str::to_owned).to_vec(), Below::Controllers(plane))
    });
    let (rows, children): (Vec<_>, Vec<_>) = clusters.chain(planes).chain(workers).unzip();
    let bold = Style::new().bold();
    let mut text = format!(
        "{bold}{}{bold:#}{}\n",
        harmless(project),
        if rows.is_empty() { " has no clusters" } else { "" }
    );
    for (index, (row, below)) in columns(rows).iter().zip(&children).enumerate() {
        let (head, stem) = branch(index, children.len());
        text += &format!("{head}{bold}{row}{bold:#}\n");
        match below {
            Below::Pools(cluster) => text += &details(cluster, stem),
            Below::Controllers(plane) => text += &controllers(plane, stem),
            Below::Nothing => {}
        }
    }
    text
}

/// What begins the line of an entry of a tree, and what begins the lines below it.
fn branch(index: usize, count: usize) -> (&'static str, &'static str) {
    if index + 1 == count { ("└─ ", "   ") } else { ("├─ ", "│  ") }
}

/// The lines below a cluster's own.
fn details(cluster: &Cluster, stem: &str) -> String {
    let pools = &cluster.node_pools;
    let rows = columns(pools.iter().map(|pool| pool_cells(cluster, pool)).collect());
    let mut text = reason_lines(&cluster.health, stem);
    for (index, (row, pool)) in rows.iter().zip(pools).enumerate() {
        let (head, below) = branch(index, pools.len());
        text += &format!("{stem}{head}{row}\n");
        text += &reason_lines(&pool.health, &format!("{stem}{below}"));
    }
    text
}

fn reason_lines(health: &Health, indent: &str) -> String {
    let prefix = format!("{indent}Google says: ");
    health.reasons.iter().map(|it| output::wrapped(&prefix, &it.replace('\n', " "))).collect()
}

fn state(status: &str, managed: bool) -> String {
    if managed { status.to_owned() } else { format!("{status}, unmanaged") }
}

fn pool_cells(cluster: &Cluster, pool: &Pool) -> Vec<String> {
    let limit = |name: &str| pool.autoscaling[name].as_i64().unwrap_or(0);
    let scaling = match (pool.autoscaling["enabled"] == true, limit("totalMaxNodeCount")) {
        (false, _) => "fixed".to_owned(),
        (true, 0) => format!("{}-{} a zone", limit("minNodeCount"), limit("maxNodeCount")),
        (true, most) => format!("{}-{most} in all", limit("totalMinNodeCount")),
    };
    let nodes = pool
        .nodes
        .map_or("? nodes".to_owned(), |n| counted(usize::try_from(n).unwrap_or(0), "node"));
    let mut cells = vec![pool.live_name.clone(), pool.machine_type.clone(), nodes, scaling];
    cells.push(state(&pool.health.status, pool.managed || !cluster.managed));
    cells.extend((pool.version != cluster.version).then(|| pool.version.clone()));
    cells
}

/// Rows with their cells lined up.
fn columns(rows: Vec<Vec<String>>) -> Vec<String> {
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| output::padded(cell, width + 2))
            .collect::<String>()
    };
    rows.iter().map(|row| harmless(line(row).trim_end()).into_owned()).collect()
}
