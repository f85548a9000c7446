//! Holds the OpenAPI file true: every exchange of a checked client must be one that it describes.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::server::{Answer, Client, Server, question, ruling};

static FILE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../src/owner/server/openapi.json")).unwrap());

pub fn checked(mut client: Client) -> Client {
    client.observer = check;
    client
}

/// A server, an owner and an agent.
pub fn team() -> (Server, Client, Client) {
    let server = Server::start(&[]);
    let (owner, agent) = (checked(server.client("owner", "on-call")), checked(server.client("agent", "runner")));
    (server, owner, agent)
}

fn check(method: &str, path: &str, body: &Value, answer: &Answer) {
    let segments: Vec<_> = path.split('?').next().unwrap().split('/').collect();
    let fits = |template: &&String| {
        template.split('/').count() == segments.len()
            && template.split('/').zip(&segments).all(|(expected, given)| expected == "{id}" || expected == *given)
    };
    let template = FILE["paths"].as_object().unwrap().keys().find(fits).expect("the path should be described");
    let operation = &FILE["paths"][template][method.to_lowercase()];
    let response = &operation["responses"][answer.status.to_string()];
    assert!(response.is_object(), "{method} {path} is not described as answering {answer:?}");
    let response = response["$ref"].as_str().map_or(response, |place| FILE.pointer(&place[1..]).unwrap());
    validate(response, &answer.body);
    match answer.body["error"].as_str() {
        Some(code) => assert!(response["description"].as_str().unwrap().contains(code), "{answer:?}"),
        None => validate(&operation["requestBody"], body),
    }
}

fn validate(described: &Value, body: &Value) {
    let Some(schema) = described.pointer("/content/application~1json/schema") else { return };
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:api", json!({"allOf": [schema], "components": FILE["components"]})).unwrap();
    let index = compiler.compile("urn:api", &mut schemas).unwrap();
    schemas.validate(body, index).unwrap_or_else(|error| panic!("{error:#}\nin {body:#}"));
}

#[test]
fn every_described_operation_works_and_all_but_health_need_a_token() {
    let (server, owner, agent) = team();
    let stranger = checked(Client::new(&server.url, "allowit_unknown"));
    assert_eq!(Client::new(&server.url, "").send("GET", "/openapi.json", &Value::Null).unwrap().ok(), *FILE);
    for (template, operations) in FILE["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let (method, asked) = (method.to_uppercase(), question(template, &["a"]));
            let id = agent.file(&asked);
            let body = match operation["operationId"].as_str().unwrap() {
                "decide" => ruling(&owner.consent(&id), "grant"),
                "ask" | "check" => asked,
                "endSession" => asked["caller"].clone(),
                "withdraw" => json!({}),
                _ => Value::Null,
            };
            let status = |client: &Client| client.send(&method, &template.replace("{id}", &id), &body).unwrap().status;
            let is_open = operation["security"] == json!([]);
            assert_eq!(status(&stranger), if is_open { 200 } else { 401 }, "{template}");
            let expected = match operation["summary"].as_str().unwrap().split(':').next() {
                _ if operation["operationId"] == "signOut" => [401, 403],
                Some("Owner") => [200, 403],
                Some("Agent") => [403, 200],
                _ => [200, 200],
            };
            assert_eq!([status(&owner), status(&agent)], expected, "{template}");
        }
    }
}
