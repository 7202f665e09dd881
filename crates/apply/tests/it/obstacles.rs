//! The engine refuses a plan with an obstacle by itself, whatever its caller has checked.

use gkeel_engine::{Cause, Failure, Fleet, Pace, Report, Rollout, Root, Target, Verdict};
use gkeel_plan::Goal;

use crate::harness::{World, cluster, document};

/// It needs a new cluster, which nobody has allowed.
fn blocked() -> String {
    cluster("description: another")
}

fn harmless() -> String {
    document("ServiceAccount", "name: gke-nodes", "")
}

#[track_caller]
fn assert_refused(report: &Report) {
    assert!(matches!(report.verdict, Verdict::Halted(Failure { cause: Cause::Refused, .. })));
}

#[tokio::test(start_paused = true)]
async fn an_obstacle_stops_the_rest_of_its_plan() {
    let world = World::with(&cluster("")).await;
    world.writes();
    assert_refused(&world.finish(&(blocked() + &harmless())).await);
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_obstacle_stops_the_other_roots_of_its_fleet() {
    assert_refused(&roll_out_beside(blocked(), 2).await);
}

#[tokio::test(start_paused = true)]
async fn a_root_that_cannot_be_planned_stops_the_others() {
    let orphan = "name: web, cluster: absent, location: us-east1-b";
    let report = roll_out_beside(document("NodePool", orphan, "initialNodeCount: 1"), 1).await;
    assert!(matches!(report.verdict, Verdict::Halted(_)));
}

/// Rolls out a harmless root and `other`, of which `planned` get a plan. Nothing may be written.
async fn roll_out_beside(other: String, planned: usize) -> Report {
    let world = World::with(&cluster("")).await;
    world.writes();
    let root = |path: &str, yaml: String| Root {
        path: path.to_owned(),
        target: Target::Google,
        job: world.job(&yaml, Goal::Converge),
    };
    let roots = vec![root("a", harmless()), root("b", other)];
    let fleet = Fleet::plan(roots, Vec::new(), Default::default()).await.unwrap();
    assert_eq!(fleet.planned.len(), planned);
    let rollout = Rollout {
        fleet: &fleet,
        waves: &fleet.waves(&Pace::default()).unwrap(),
        soak: Default::default(),
        options: &world.options,
        interrupt: &world.interrupt,
        listen: &|_| {},
        notify: &|_| {},
    };
    let report = rollout.run().await;
    assert_eq!(world.writes(), [""; 0]);
    report
}
