"""The one thing that tests script: the chat model."""

import json
import re
import uuid

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from memgraph.write.readers.probe import QUESTIONS


def item(quote, text, kind="fact", n=1, **fields):
    return {"evidence": [{"n": n, "quote": quote}], "text": text, "kind": kind, **fields}


def knows(*items, **unit):
    """An extractor that returns those of the items whose quotes are in the segment."""

    def extract(data):
        said = " ".join(message["text"] for message in data["messages"])
        return {"memories": [i for i in items if i["evidence"][0]["quote"] in said], **unit}

    return extract


def always(verdict):
    return lambda data: {
        "verdicts": [{"n": pair["n"], "verdict": verdict} for pair in data["pairs"]]
    }


def conflict_between(earlier, later):
    """A judge that finds every other pair compatible."""

    def verdict(pair):
        return "conflict" if (pair["earlier"], pair["later"]) == (earlier, later) else "compatible"

    return lambda data: {"verdicts": [{"n": p["n"], "verdict": verdict(p)} for p in data["pairs"]]}


def passes(data):
    return {
        "answers": [{"n": q["n"], "answer": QUESTIONS[q["question"]]} for q in data["questions"]]
    }


def sees(*items, **rest):
    """Like `knows`, for a model that compares. A change names a memory by some of its words."""

    def extract(data):
        def number(words):
            return next((k["id"] for k in data.get("known", ()) if words in k["text"]), 0)

        def numbered(changes):
            return [{"id": number(own["of"]), **own} for own in changes]

        found = knows(*items)(data)["memories"]
        memories = [{"days": None, **i, "changes": numbered(i.get("changes", ()))} for i in found]
        return {"memories": memories, **rest}

    return extract


def change(how, of, **fields):
    return [{"how": how, "of": of, **fields}]


def condenses(data):
    """A line for each few items, with as many words from the end of each as there is room for."""
    items, each = data["items"], max(1, data["words"] // len(data["items"]))

    def clipped(own):
        words = re.sub(r"\[.*?\]|≈", "", own["text"]).split()
        return " ".join(words[-each:])

    step = max(2, min(8, 60 // each))
    groups = (items[start : start + step] for start in range(0, len(items), step))
    return {
        "lines": [
            {"text": " ".join(map(clipped, own)), "of": [one["n"] for one in own]} for own in groups
        ]
    }


def capable(*items, **script):
    """A model that passes the probe, and gives those items in the full reply."""
    return Scripted(**{"extract": sees(*items)} | script)


def weak(*items, **script):
    """A small model: it fails the probe, and so gets the plain reader."""
    return Scripted(**{"extract": knows(*items), "probe": {"answers": []}} | script)


# For what must hold with both readers.
either_model = pytest.mark.parametrize("scripted", [capable, weak])


class Scripted(BaseChatModel):
    """Answers each prompt, by its name, with a value or with a function of the prompt's data."""

    script: dict
    calls: list = Field(default_factory=list)
    probes: list = Field(default_factory=list)

    def __init__(self, **script):
        """It passes the probe, as a capable model does."""
        usual = {
            "extract": knows(),
            "judge": always("compatible"),
            "probe": passes,
            "digest": condenses,
        }
        super().__init__(script=usual | script)

    @property
    def _llm_type(self):
        return "scripted"

    def asked(self, prompt):
        return [data for name, data in self.calls if name == prompt]

    def _generate(self, messages, stop=None, run_manager=None, **_):
        name = run_manager.metadata["memgraph_prompt"].removesuffix("_plain")
        data = json.loads(messages[-1].text)
        if name == "probe":  # made once for a store, and so no part of any work's cost
            self.probes.append(data)
        else:
            self.calls.append((name, data))
        reply = self.script[name]
        reply = reply(data) if callable(reply) else reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


class AgentModel(BaseChatModel):
    """The host agent's model: `reply(messages)` gives text or a message. It keeps its prompts."""

    reply: object = Field(default=lambda messages: "Noted.")
    prompts: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted agent"

    @property
    def system(self):
        """The system message of the latest prompt."""
        return "".join(message.text for message in self.prompts[-1] if message.type == "system")

    @property
    def injected(self):
        """All that memory put into the latest prompt, wherever."""
        whole = "\n".join(message.text for message in self.prompts[-1])
        return "\n".join(
            m[0] for m in re.finditer(r"(?s)<(memory|user_instructions) .*?</\1>", whole)
        )

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        self.prompts.append(messages)
        reply = self.reply(messages)
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])


def calls(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": uuid.uuid4().hex}])
