"""Each provider's side of the wire: where a request holds what, and how replies and errors look.

The shapes follow the providers' documents and public reports, and not captures of their services.
"""

# ruff: noqa: RUF012 (the classes are tables, which nothing changes)

import json
from uuid import uuid4

from tests.helpers import completion

LIMITS = ("maxItems", "minimum", "maximum", "minLength", "maxLength")


def _error(status, message, /, **more):
    return status, {"error": {"message": message, **more}}


def _is_text(content, kind):
    if isinstance(content, str):
        return bool(content)
    return all(part["type"] == kind and part["text"] for part in content)


class OpenAI:
    name = "openai:gpt-4.1-mini"
    environment = {"OPENAI_BASE_URL": "{url}", "OPENAI_API_KEY": "x"}
    arguments = {}  # for a client whose address no variable sets
    refuses = ("default",)  # in a schema
    most = {"optional": 0, "properties": 5000, "depth": 10, "choices": 1000}  # in a schema

    bad_request = _error(400, "Invalid parameter.")
    bad_key = _error(401, "Incorrect API key provided.")
    throttle = _error(429, "Rate limit reached on tokens per min.", code="rate_limit_exceeded")
    outages = {"balance": _error(429, "Quota exceeded.", code="insufficient_quota")}
    too_long = _error(400, "Too big.", code="context_length_exceeded")

    def text(self, request):
        return request["messages"][-1]["content"]

    def schema(self, request):
        wanted = request.get("response_format", {}).get("json_schema", {})
        return wanted.get("strict") and wanted["schema"]

    def reply(self, text, cut_off=False):
        return completion(text, "length" if cut_off else "stop")

    def refusal(self):
        status, body = completion(None)
        body["choices"][0]["message"]["refusal"] = "I can't help with that."
        return status, body

    def tool_call(self, name, arguments):
        """Here and below, a call's id is the tool's name."""
        status, body = completion(None, "tool_calls")
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": name, "type": "function", "function": function}
        body["choices"][0]["message"]["tool_calls"] = [call]
        return status, body

    def conversation(self, request):
        """The system prompt, and the turns."""
        return request["messages"][0], request["messages"][1:]

    def part_played(self, turn):
        """What the turn is, if it has one of the shapes that the provider takes."""
        match turn:
            case {"role": "assistant", "tool_calls": [{"id": id}]}:
                return f"calls {id}"
            case {"role": "tool", "tool_call_id": id}:
                return f"answers {id}"
            case {"role": role, "content": content} if _is_text(content, "text"):
                return role


class Azure(OpenAI):
    name = "azure_openai:my-deployment"
    environment = {
        "AZURE_OPENAI_ENDPOINT": "{url}",
        "AZURE_OPENAI_API_KEY": "x",
        "OPENAI_API_VERSION": "2024-10-21",
    }
    refuses = ("default", *LIMITS)
    most = {"optional": 0, "properties": 100, "depth": 5, "choices": 500}
    outages = {"no deployment": _error(404, "Not found.", code="DeploymentNotFound")}

    def refusal(self):
        return _error(400, "The prompt was filtered.", code="content_filter")


class OpenRouter(OpenAI):
    name = "openrouter:some/model:free"
    environment = {"OPENROUTER_BASE_URL": "{url}", "OPENROUTER_API_KEY": "x"}
    refuses = ("default", *LIMITS)
    outages = {
        "balance": _error(402, "Insufficient credits.", code=402),
        "error in a 200": _error(200, "Provider returned error", code=502),
        "broken off": completion('{"memo', "error"),
    }

    def refusal(self):
        return _error(403, "some/model requires moderation. Your input was flagged.", code=403)


class LMStudio(OpenAI):
    name = "lmstudio:qwen3-8b"
    environment = {"LMSTUDIO_BASE_URL": "{url}"}
    outages = {"no model": _error(400, "No models loaded. Please load a model.")}
    too_long = 400, {"error": "The model is loaded with context length of only 4096 tokens."}


class Responses(OpenAI):
    name = "openai:gpt-5-pro"  # which no other API serves
    environment = {"OPENAI_API_KEY": "x"}
    arguments = {"base_url": "{url}"}

    @property
    def outages(self):
        failed = {"code": "server_error", "message": "Something went wrong."}
        return {"error in a 200": self._response([], status="failed", error=failed)}

    def text(self, request):
        return request["input"][-1]["content"]

    def schema(self, request):
        wanted = request.get("text", {}).get("format", {})
        return wanted.get("strict") and wanted["schema"]

    def reply(self, text, cut_off=False):
        ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        part = {"type": "output_text", "text": text, "annotations": []}
        return self._response([self._message(part)], **ending if cut_off else {})

    def refusal(self):
        return self._response([self._message({"type": "refusal", "refusal": "I can't help."})])

    def tool_call(self, name, arguments):
        call = {"type": "function_call", "id": "fc_1", "call_id": name, "name": name}
        return self._response([call | {"arguments": json.dumps(arguments)}])

    def conversation(self, request):
        return request["input"][0], request["input"][1:]

    def part_played(self, turn):
        match turn:
            case {"type": "function_call", "call_id": id}:
                return f"calls {id}"
            case {"type": "function_call_output", "call_id": id}:
                return f"answers {id}"
            case {"role": "user", "content": content} if _is_text(content, "input_text"):
                return "user"
            case {"role": "assistant", "content": content} if _is_text(content, "output_text"):
                return "assistant"

    def _message(self, part):
        return {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}

    def _response(self, output, **more):
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        head = {
            "id": f"resp_{uuid4().hex}",
            "object": "response",
            "model": "m",
            "status": "completed",
        }
        return 200, head | {"output": output, "usage": usage} | more


class Anthropic:
    name = "anthropic:claude-haiku-4-5"
    environment = {"ANTHROPIC_BASE_URL": "{url}", "ANTHROPIC_API_KEY": "x"}
    arguments = {}
    refuses = LIMITS
    most = {"optional": 24, "unions": 16}

    bad_request = _error(400, "Invalid request.", type="invalid_request_error")
    bad_key = _error(401, "invalid x-api-key", type="authentication_error")
    throttle = _error(429, "This would exceed your rate limit.", type="rate_limit_error")
    outages = {
        "balance": _error(400, "Your credit balance is too low.", type="invalid_request_error"),
        "overloaded": _error(529, "Overloaded", type="overloaded_error"),
    }
    too_long = _error(400, "prompt is too long: 200251 tokens", type="invalid_request_error")

    def text(self, request):
        return request["messages"][-1]["content"]

    def schema(self, request):
        return request.get("output_config", {}).get("format", {}).get("schema")

    def reply(self, text, cut_off=False):
        return self._message(
            [{"type": "text", "text": text}], "max_tokens" if cut_off else "end_turn"
        )

    def refusal(self):
        return self._message([], "refusal")

    def tool_call(self, name, arguments):
        call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
        return self._message([call], "tool_use")

    def conversation(self, request):
        return request["system"], request["messages"]

    def part_played(self, turn):
        match turn:
            case {"role": "assistant", "content": [{"type": "tool_use", "id": id}]}:
                return f"calls {id}"
            case {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id}]}:
                return f"answers {id}"
            case {"role": role, "content": content} if _is_text(content, "text"):
                return role

    def _message(self, content, ending):
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        usage = {"input_tokens": 100, "output_tokens": 10}
        return 200, head | {"content": content, "stop_reason": ending, "usage": usage}


class Gemini:
    name = "google_genai:gemini-2.5-flash"
    environment = {"GOOGLE_API_KEY": "x"}
    arguments = {"base_url": "{url}"}
    refuses = ("default", "minLength", "maxLength")
    most = {}

    bad_request = _error(400, "Request contains an invalid argument.", status="INVALID_ARGUMENT")
    bad_key = _error(400, "API key not valid. Please pass a valid API key.")
    throttle = _error(429, "Resource has been exhausted.", status="RESOURCE_EXHAUSTED")
    outages = {
        "internal": _error(500, "An internal error has occurred."),
        "overloaded": _error(503, "The model is overloaded.", status="UNAVAILABLE"),
    }
    too_long = _error(400, "The input token count (1200000) exceeds the maximum.")

    def text(self, request):
        return request["contents"][-1]["parts"][-1]["text"]

    def schema(self, request):
        config = request["generationConfig"]
        in_json = config.get("responseMimeType") == "application/json"
        return in_json and config.get("responseJsonSchema")

    def reply(self, text, cut_off=False):
        return self._candidate({"text": text}, "MAX_TOKENS" if cut_off else "STOP")

    def refusal(self):
        return 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}

    def tool_call(self, name, arguments):
        return self._candidate({"functionCall": {"name": name, "args": arguments}}, "STOP")

    def conversation(self, request):
        return request["systemInstruction"], request["contents"]

    def part_played(self, turn):
        match turn:
            case {"role": "model", "parts": [{"functionCall": {"name": name}}]}:
                return f"calls {name}"
            case {"role": "user", "parts": [{"functionResponse": {"name": name}}]}:
                return f"answers {name}"
            case {"role": role, "parts": parts} if all(part.get("text") for part in parts):
                return {"user": "user", "model": "assistant"}[role]

    def _candidate(self, part, ending):
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": ending}
        return 200, {"candidates": [candidate], "usageMetadata": usage}


def _aws_error(status, kind, message):
    return status, {"__type": f"{kind}Exception", "message": message}


class Bedrock:
    name = "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0"
    environment = {
        "AWS_ENDPOINT_URL": "{url}",
        "AWS_ACCESS_KEY_ID": "x",
        "AWS_SECRET_ACCESS_KEY": "x",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULTS_MODE": "legacy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
    }
    arguments = {}
    refuses = LIMITS
    most = Anthropic.most

    bad_request = _aws_error(400, "Validation", "This model doesn't support outputConfig.")
    bad_key = _aws_error(403, "UnrecognizedClient", "The security token is invalid.")
    throttle = _aws_error(429, "Throttling", "Too many tokens, please wait before trying again.")
    outages = {"down": _aws_error(503, "ServiceUnavailable", "Unable to process.")}
    too_long = _aws_error(400, "Validation", "Input is too long for requested model.")

    def text(self, request):
        return request["messages"][-1]["content"][-1]["text"]

    def schema(self, request):
        wanted = request.get("outputConfig", {}).get("textFormat")
        return wanted and json.loads(wanted["structure"]["jsonSchema"]["schema"])

    def reply(self, text, cut_off=False):
        return self._output(text, "max_tokens" if cut_off else "end_turn")

    def refusal(self):
        return self._output("Sorry, I cannot answer this.", "guardrail_intervened")

    def _output(self, text, ending):
        return 200, {
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
            "stopReason": ending,
            "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
            "metrics": {"latencyMs": 1},
        }


class Ollama:
    name = "ollama:qwen3"
    environment = {"OLLAMA_HOST": "{url}"}
    arguments = {}
    refuses = ()
    most = {}

    bad_request = 400, {"error": "invalid format"}
    bad_key = 401, {"error": "unauthorized"}
    throttle = 429, {"error": "too many concurrent requests"}
    outages = {"not pulled": (404, {"error": "model 'qwen3' not found"})}
    too_long = 400, {"error": "the input length exceeds the context length"}

    def text(self, request):
        return request["messages"][-1]["content"]

    def schema(self, request):
        return request.get("format")

    def reply(self, text, cut_off=False):
        return 200, {
            "model": "qwen3",
            "message": {"role": "assistant", "content": text},
            "done": True,
            "done_reason": "length" if cut_off else "stop",
            "prompt_eval_count": 100,
            "eval_count": 10,
        }

    def refusal(self):
        """The protocol has no sign for it, so it is prose where JSON should be."""
        return self.reply("I can't help with that.")


PROVIDERS = [
    kind()
    for kind in (OpenAI, Responses, Azure, Anthropic, Gemini, Bedrock, OpenRouter, LMStudio, Ollama)
]
