//! Retries, paging and errors.

use serde_json::{Value as Json, json};

use super::server::Server;
use crate::{Cloud, Endpoint, Error, Request};

fn request() -> Request {
    Request::get("gkebackup", "projects/p/locations/-/backupPlans")
}

fn cloud(server: &Server) -> Cloud {
    Cloud::new(Endpoint::new(&server.url).unwrap())
}

#[tokio::test]
async fn a_read_outlasts_passing_failures_and_sends_no_credentials() {
    let server =
        Server::start(|_, before| ([429, 503, 500, 200][before], json!({"ok": true}))).await;
    assert_eq!(cloud(&server).read::<Json>(&request()).await.unwrap(), json!({"ok": true}));
    let seen = server.seen("/gkebackup/v1/projects/p/");
    assert_eq!(seen.iter().map(|seen| seen.header("authorization")).collect::<Vec<_>>(), [""; 4]);
}

#[tokio::test]
async fn large_pages_are_listed_whole_and_in_order() {
    let entries =
        |page: usize| (0..3000).map(move |at| json!({"name": format!("{page}{at:0100}")}));
    let server = Server::start(move |seen, _| {
        let page = seen.path.split_once("pageToken=").map_or(0, |(_, it)| it.parse().unwrap());
        let token = (page < 2).then(|| (page + 1).to_string());
        (200, json!({"backupPlans": Vec::from_iter(entries(page)), "nextPageToken": token}))
    })
    .await;
    let listed = cloud(&server).list(&request(), "backupPlans").await.unwrap();
    assert!(listed.into_iter().eq((0..3).flat_map(entries)));
}

#[tokio::test]
async fn a_refusal_is_final() {
    let server =
        Server::start(|_, _| (403, json!({"error": {"code": 403, "message": "No."}}))).await;
    let error = cloud(&server).read::<Json>(&request()).await.unwrap_err();
    assert_eq!(error.to_string(), "Google said (403): No.");
    assert_eq!(server.seen("").len(), 1);
}

#[tokio::test]
async fn an_empty_page_is_not_the_end() {
    let server = Server::start(|seen, _| match seen.path.split_once("pageToken=") {
        None => (200, json!({"plans": [{"n": 1}], "nextPageToken": "a&b"})),
        Some((_, "a%26b")) => (200, json!({"nextPageToken": "c"})),
        Some(_) => (200, json!({"plans": [{"n": 2}]})),
    })
    .await;
    assert_eq!(
        cloud(&server).list(&request(), "plans").await.unwrap(),
        [json!({"n": 1}), json!({"n": 2})]
    );
}

#[tokio::test]
async fn a_closed_port_is_named() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("http://{address}");
    let error =
        Cloud::new(Endpoint::new(&url).unwrap()).read::<Json>(&request()).await.unwrap_err();
    assert!(matches!(error, Error::Unreachable { host, .. } if host == url));
}
