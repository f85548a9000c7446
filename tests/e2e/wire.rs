//! Just enough of four model APIs to read a conversation and stream one reply.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

pub enum Reply {
    Text(String),
    Call(Call),
}

pub struct Call {
    pub tool: &'static str,
    /// Only the Responses API has namespaces.
    pub namespace: Option<&'static str>,
    /// An object, or a string for one of that API's free-form tools.
    pub input: Value,
}

impl Call {
    pub fn new(tool: &'static str, input: Value) -> Self {
        Self { tool, namespace: None, input }
    }
}

/// Tells the agent's conversation from side requests, such as for a title: those offer no tools, or want JSON back.
pub fn is_conversation(body: &Value) -> bool {
    let offers_tools = |holder: &Value| holder["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let items = body["input"].as_array().into_iter().flatten();
    items.chain([body]).any(offers_tools) && body["text"]["format"].is_null()
}

#[derive(Clone, Copy)]
pub enum Wire {
    Messages,
    Responses,
    ChatCompletions,
    GenerateContent,
}

impl Wire {
    pub fn at(url: &str) -> Option<Self> {
        match url.split('?').next()?.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            "completions" => Some(Self::ChatCompletions),
            "streamGenerateContent" => Some(Self::GenerateContent),
            _ => None,
        }
    }

    /// Every string in the history after the model's last item.
    pub fn news(self, body: &Value) -> String {
        let history = match self {
            Self::Messages | Self::ChatCompletions => &body["messages"],
            Self::Responses => &body["input"],
            Self::GenerateContent => &body["contents"],
        };
        let from_model = |item: &Value| {
            matches!(item["role"].as_str(), Some("assistant" | "model"))
                || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        };
        let latest = history.as_array().unwrap().rsplit(from_model).next().unwrap();
        latest.iter().flat_map(strings).collect::<Vec<_>>().join("\n")
    }

    /// The reply as server-sent events.
    pub fn stream(self, reply: &Reply) -> String {
        // No two calls share an id: allowit would take the second for another delivery of the first.
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let named = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
        match self {
            Self::Messages => messages(id, reply).iter().map(named).collect(),
            Self::Responses => responses(id, reply).iter().map(named).collect(),
            Self::ChatCompletions => format!("data: {}\n\ndata: [DONE]\n\n", chat_completion(id, reply)),
            Self::GenerateContent => format!("data: {}\n\n", generated_content(reply)),
        }
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn messages(id: u32, reply: &Reply) -> [Value; 6] {
    let (block, delta, stop_reason) = match reply {
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Call(call) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": call.tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call.input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: u32, reply: &Reply) -> [Value; 3] {
    let call_id = format!("call_{id}");
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "id": format!("msg_{id}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Reply::Call(Call { tool, input: Value::String(input), .. }) => {
            json!({"type": "custom_tool_call", "call_id": call_id, "name": tool, "input": input})
        }
        Reply::Call(Call { tool, namespace, input }) => json!({
            "type": "function_call", "call_id": call_id, "name": tool, "namespace": namespace,
            "arguments": input.to_string(),
        }),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    let response = json!({"id": format!("resp_{id}"), "usage": usage});
    [
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn chat_completion(id: u32, reply: &Reply) -> Value {
    let (delta, finish_reason) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(call) => {
            let function = json!({"name": call.tool, "arguments": call.input.to_string()});
            let call = json!({"index": 0, "id": format!("call_{id}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    json!({
        "id": format!("chatcmpl-{id}"), "object": "chat.completion.chunk", "created": 1, "model": "scripted",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    })
}

fn generated_content(reply: &Reply) -> Value {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call(call) => json!({"functionCall": {"name": call.tool, "args": call.input}}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    })
}
