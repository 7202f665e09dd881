//! A large configuration is planned while its instance groups are still being listed.

use gkeel_live::Observed;
use gkeel_plan::{Goal, Unchanged, first_needs, size_listings};
use gkeel_sandbox::Faults;
use serde_json::json;

use crate::harness::{World, changes, document};

const CLUSTERS: usize = 32;

fn fleet(last_machine: &str) -> String {
    let cluster = |index| {
        let machine = if index == CLUSTERS - 1 { last_machine } else { "e2-small" };
        let pool = format!("name: web, initialNodeCount: 1, config: {{machineType: {machine}}}");
        let metadata = format!("name: c{index:02}, location: us-east1-b");
        document("Cluster", &metadata, &format!("nodePools: [{{{pool}}}]"))
    };
    (0..CLUSTERS).map(cluster).collect()
}

/// The engine's plan, which must be the one that is made after everything has been listed.
async fn changes_for(world: &World, file: &str) -> Vec<String> {
    let planned = world.job(file, Goal::Converge).plan().await.ok().unwrap();
    assert_eq!(format!("{:#?}", planned.plan), format!("{:#?}", world.plan(file).await));
    changes(&planned.plan)
}

async fn is_presumed_and_confirmed(world: &World, file: &str) -> Option<bool> {
    let (spec, mut observed) = (world.read(file).await.unwrap(), Observed::default());
    let sizes = size_listings(&spec, Goal::Converge);
    let others = &first_needs(&spec, Goal::Converge) - &sizes;
    world.cloud.observe(&mut observed, &others).await.unwrap();
    let unchanged = Unchanged::presume(&spec, &observed, &world.settings)?;
    world.cloud.observe(&mut observed, &sizes).await.unwrap();
    Some(unchanged.confirm(&observed).is_some())
}

#[tokio::test(start_paused = true)]
async fn no_changes_is_said_only_once_every_size_has_been_seen() {
    let file = fleet("e2-small");
    let mut world = World::with(&file).await;
    world.settings.skip_preflight = true;
    let paged = Faults { page_size: Some(8), ..Faults::default() };
    world.sandbox.set_faults(paged.clone());
    assert_eq!(is_presumed_and_confirmed(&world, &file).await, Some(true));
    assert_eq!(changes_for(&world, &file).await, [""; 0]);

    assert_eq!(is_presumed_and_confirmed(&world, &fleet("e2-medium")).await, None);
    assert_eq!(changes_for(&world, &fleet("e2-medium")).await.len(), 1);

    let last = "/container/v1beta1/projects/p/locations/us-east1-b/clusters/c31/nodePools/web";
    world.sandbox.call("POST", &format!("{last}:setSize"), &json!({"nodeCount": 0})).unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(3600)).await;
    let refused = vec!["compute.instanceGroupManagers.list".to_owned()];
    for faults in [paged, Faults { denied: refused, ..Faults::default() }] {
        world.sandbox.set_faults(faults);
        assert_eq!(is_presumed_and_confirmed(&world, &file).await, Some(false));
        assert_eq!(changes_for(&world, &file).await.len(), 1);
    }
}
