"""LoCoMo (Maharana and others, ACL 2024): months of talk between two friends."""

import hashlib
import re
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any

from evals.support.corpora.talk import Conversation, Evidence, Question, Turn, rows

URL = "https://raw.githubusercontent.com/snap-research/locomo/main/data/locomo10.json"
SHA256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"
CACHE = Path.home() / ".cache" / "memgraph" / "locomo10.json"

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
FITTED = 5  # weights are fitted on this many conversations; the rest are held out


def load(path: Path | None) -> list[Conversation]:
    found = rows(path or download())
    return [_conversation(raw, held_out=n >= FITTED) for n, raw in enumerate(found)]


def download(url: str = URL, target: Path = CACHE) -> Path:
    if target.exists() and hashlib.sha256(target.read_bytes()).hexdigest() == SHA256:
        return target
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            content = reply.read()
    except OSError as error:
        raise SystemExit(f"Could not download {url}: {error}. Pass --data FILE.") from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise SystemExit(f"{url} does not have the expected SHA-256. Pass --data FILE.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
    return target


def _conversation(raw: dict[str, Any], held_out: bool) -> Conversation:
    talk, turns = raw["conversation"], {}
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        when = datetime.strptime(talk[f"{session}_date_time"] + " Z", "%I:%M %p on %d %B, %Y %z")
        for turn in talk[session]:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            turns[turn["dia_id"]] = Turn(
                turn["dia_id"], session, turn["speaker"], turn["text"] + caption, when
            )

    def cited(evidence: object) -> tuple[Turn, ...]:
        """Some references are malformed ("D8:6; D9:17", "D:11:26", "D30:05") or dangle."""
        ids = (f"D{int(a)}:{int(b)}" for a, b in re.findall(r"D:?(\d+):(\d+)", str(evidence)))
        return tuple(turns[id] for id in dict.fromkeys(ids) if id in turns)

    questions = [
        Question(
            q["question"],
            str(q.get("answer", "")),
            category := CATEGORIES[q["category"]],
            tuple(Evidence(turn, turn.text) for turn in cited(q["evidence"])),
            answerable=category != "adversarial",
        )
        for q in raw["qa"]
    ]
    observations = [
        (text, cited(evidence))
        for session in raw.get("observation", {}).values()
        for facts in session.values()
        for text, *evidence in facts
    ]
    return Conversation(raw["sample_id"], list(turns.values()), questions, held_out, observations)
