"""Providers that think, and that refuse a conversation which breaks their documented rules.

Each answers "ok" unless `calls` has been given tool calls to make, one for each request.
"""

import json
from base64 import b64encode
from itertools import count, pairwise

from evals.support import caching
from tests import protocols


class RefusedError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise RefusedError(message)


class Strict:
    protocol = None

    def __init__(self):
        self.prompts = []  # of each request, as a list of its parts
        self.calls, self.answer = [], "ok"
        self._ids = count(1)

    def __call__(self, request):
        try:
            self.check(request)
        except RefusedError as error:
            return 400, {"error": {"type": "invalid_request_error", "message": str(error)}}
        self.prompts.append(self.parts(request))
        return self.reply(request, next(self._ids), self.calls.pop(0) if self.calls else None)

    @property
    def sent(self):
        """The latest request."""
        return json.dumps(self.prompts[-1], ensure_ascii=False)

    @property
    def fresh_starts(self):
        """How many requests did not begin with the whole request before them."""
        return sum(new[: len(old)] != old for old, new in pairwise(self.prompts))


class Claude(Strict):
    protocol = protocols.Anthropic()

    def __init__(self):
        super().__init__()
        self._cache, self.cached = caching.Cache(), []  # blocks that each request read from it

    def parts(self, request):
        return [(block.role, block.body) for block in caching.blocks(request)]

    def check(self, request):
        messages, prompt = request["messages"], caching.blocks(request)
        require(messages[0]["role"] == "user", "The first message must use the user role.")
        require(all(own["content"] for own in messages), "Messages must have non-empty content.")
        require(sum(block.is_breakpoint for block in prompt) <= 4, "At most 4 breakpoints.")
        for before, block in zip(["", *caching.prefixes(prompt)], prompt, strict=False):
            require(block.body.get("text", "x").strip(), "Text blocks must be non-empty.")
            if block.body.get("type") == "thinking":
                is_bound = block.body["signature"] == before
                require(is_bound, "The block is bound to a different conversation.")
        for one, other in pairwise([{"content": ""}, *messages, {"content": ""}]):
            asked = self._named(one, "tool_use", "id")
            answered = self._named(other, "tool_result", "tool_use_id")
            require(asked == answered, "Each tool_use needs its tool_result in the next message.")

    def _named(self, message, kind, field):
        content = [] if isinstance(message["content"], str) else message["content"]
        return {block[field] for block in content if block["type"] == kind}

    def reply(self, request, number, call):
        prompt = caching.blocks(request)
        self.cached.append(self._cache.read(prompt))
        status, body = self.protocol.tool_call(*call) if call else self.protocol.reply(self.answer)
        if call:
            body["content"][0]["id"] = f"toolu_{number}"
        signature = caching.prefixes(prompt)[-1]
        body["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": signature})
        return status, body | {"id": f"msg_{number}"}


class Chat(Strict):
    protocol = protocols.OpenAI()

    def parts(self, request):
        return request["messages"]

    def check(self, request):
        waiting = set()
        for message in request["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "A tool message must answer a call.")
                waiting.remove(message["tool_call_id"])
            else:
                require(not waiting, "Tool calls must be followed by their tool messages.")
                waiting = {call["id"] for call in message.get("tool_calls", ())}
        require(not waiting, "Tool calls must be followed by their tool messages.")

    def reply(self, request, number, call):
        status, body = self.protocol.tool_call(*call) if call else self.protocol.reply(self.answer)
        if call:
            body["choices"][0]["message"]["tool_calls"][0]["id"] = f"call_{number}"
        return status, body


class Responses(Strict):
    protocol = protocols.Responses()

    def parts(self, request):
        return request["input"]

    def check(self, request):
        items = request["input"]
        for one, other in pairwise([{}, *items, {}]):
            if one.get("type") == "reasoning" or other.get("type") == "function_call":
                pair = {str(own.get("id")).partition("_")[2] for own in (one, other)}
                require(len(pair) == 1, "A reasoning item must come with the item that followed.")
        asked, answered = (
            [own["call_id"] for own in items if own.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(asked == answered, "No tool output found for function call.")

    def reply(self, request, number, call):
        status, body = self.protocol.tool_call(*call) if call else self.protocol.reply(self.answer)
        ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
        body["output"][0] |= ids if call else {"id": f"msg_{number}"}
        body["output"].insert(0, {"type": "reasoning", "id": f"rs_{number}", "summary": []})
        return status, body


class Gemini(Strict):
    protocol = protocols.Gemini()
    SIGNATURE = b64encode(b"signed").decode()

    def parts(self, request):
        return [request.get("systemInstruction"), *request["contents"]]

    def check(self, request):
        contents = request["contents"]
        require(contents[0]["role"] == "user", "A conversation must begin with a user turn.")
        require(all(own.get("parts") for own in contents), "contents.parts must not be empty.")
        for one, other in pairwise([{}, *contents, {}]):
            asked, answered = self._with(one, "functionCall"), self._with(other, "functionResponse")
            require(len(asked) == len(answered), "A response must come right after its call.")
            if calls := self._with(other, "functionCall"):
                require(one["role"] == "user", "A call must come right after a user turn.")
                is_signed = calls[0].get("thoughtSignature") == self.SIGNATURE
                require(is_signed, "Function call is missing a thought_signature.")

    def _with(self, content, field):
        return [part for part in content.get("parts", ()) if field in part]

    def reply(self, request, number, call):
        status, body = self.protocol.tool_call(*call) if call else self.protocol.reply(self.answer)
        parts = body["candidates"][0]["content"]["parts"]
        if call:
            parts[0]["thoughtSignature"] = self.SIGNATURE
        parts.insert(0, {"text": "Hm.", "thought": True})
        return status, body
