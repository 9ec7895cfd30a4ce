"""Writes the samples of the current format: python -m tests.store.samples.make

Run it whenever an unreleased format changes. A released format's samples are never written again.
"""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

from evals.support.postgres import Server, find_programs
from memgraph import Memory
from memgraph.formats import export, sync
from memgraph.langchain import MemoryStore
from memgraph.store.sql.tables import FORMAT
from tests.helpers import everything, said
from tests.scripted import Scripted, conflict_between, item, knows
from tests.shop import Order, entry

NOTES = "# Garden\n\nThe quince is pruned in February.\n"
ERASED = said("My gate word is plover", id="gate")
TOWNS = "Recife Natal Salvador Manaus Santos Palmas Sobral Caruaru Cuiabá Belém Macapá".split()
BOUGHT = "I ordered a samovar, order 1042"
READS = knows(
    item("I live in Olinda", "The user lives in Olinda.", triple=["user", "lives_in", "Olinda"]),
    item("I bought an oboe", "The user bought an oboe.", "event"),
    item("Always be brief", "Always be brief.", "instruction"),
    item("I have a cold", "The user has a cold.", "state"),
    item("I will sail in June", "The user will sail in June.", "foresight", when="in June"),
    episode={"title": "Olinda", "plot": "The user lives in Olinda, and bought an oboe."},
)


def extract(data):
    """With one item that is refused, one request to forget, and one record of a schema."""
    reply = READS(data)
    if "Olinda" in data["messages"][0]["text"]:
        reply["memories"].append(item("I own a castle", "The user owns a castle."))
    if "yacht" in data["messages"][0]["text"]:
        request = {"evidence": [{"n": 1, "quote": "Forget that"}], "words": ["yacht"]}
        return {"memories": [], "forget": [request]}
    if BOUGHT in data["messages"][0]["text"]:
        kind, order = entry(BOUGHT, number=1042, item="samovar")
        return {"memories": [], "records": {kind: [order]}}
    return reply


def digest(data):
    walks = [own for own in data["items"] if "rainy" in own["text"]]
    towns = ", ".join(town for town in TOWNS if any(town in own["text"] for own in walks))
    text = f"The family spent a long and rainy afternoon walking from shop to shop in {towns}."
    return {"lines": [{"text": text, "of": [own["n"] for own in walks]}]}


MODEL = Scripted(
    extract=extract,
    digest=digest,
    judge=conflict_between("The user lives in Olinda.", "The user lives in Porto."),
    summarise={"summary": "The user repotted the fern."},
    skill={"title": "Booking a kiln", "use_when": "A kiln is needed", "steps": ["Call book_kiln."]},
)


def condense(store):
    """Tokens are counted dear, so that the sample need not be large to have a condensed line."""
    walk = "spent a long and rainy afternoon walking from shop to shop, as it later told, " * 2
    options = {"model": MODEL, "background": False, "token_counter": lambda text: 2 * len(text)}
    with Memory(store, schemas=[Order], **options) as memory:
        for day, town in enumerate(TOWNS, 1):
            text, at = f"The family {walk}in {town}.", f"2024-05-{day:02}"
            memory.remember(text, user_id="ana", kind="event", timestamp=at)
        memory.flush()


def fill(store, folder):
    """Every kind, and a scope, pin, history, branch, archive, erasure, key and queued job."""
    with Memory(store, model=MODEL, background=False, schemas=[Order]) as memory:
        talk = "I live in Olinda. I bought an oboe. I have a cold. I will sail in June."
        talk += " Always be brief."
        where = {"session_id": "s1", "agent_id": "helper", "metadata": {"channel": "web"}}
        memory.add(said(talk, "2026-03-10T09:00-03:00", name="Ana"), user_id="ana", **where)
        memory.add(said("I repotted the fern", "2025-01-05"), user_id="ana", session_id="s0")
        memory.add(said("Minha avó adora canções antigas", "2026-12-20"), user_id="ana")
        memory.add(said("Forget that I own a yacht", "2026-12-21"), user_id="ana", session_id="s2")
        memory.add(said(BOUGHT, "2026-12-22"), user_id="ana", session_id="s3", scope="kitchen")
        memory.remember("The user is allergic to peanuts.", user_id="ana", pinned=True)
        for day in "123":
            call = {"name": "book_kiln", "args": {"day": day}, "id": day}
            steps = [f"Book the kiln for day {day}", said("", role="assistant", tool_calls=[call])]
            memory.add_case(steps, user_id="ana", outcome="success")
        memory.flush()
        memory.remember(
            "The user lives in Porto.",
            user_id="ana",
            subject="Ana",
            predicate="lives_in",
            object="Porto",
            timestamp="2026-09-01",
        )
        memory.maintain()
        MemoryStore(memory, user_id="ana").put(("settings",), "theme", {"colour": "teal"})
        (folder / "garden.md").write_text(NOTES)
        sync(memory, folder, user_id="ana", name="notes")
        memory.set_timezone("America/Recife", user_id="ana")
        memory.remember("Glaze the teapot.", user_id="ana", kind="task", due="2026-12-01")
        for edit in ("Is the ferry late?", "Is the tram late?"):
            thread = [said("Hello"), said("Hello, Ana", role="assistant"), said(edit)]
            memory.for_turn(thread, user_id="ana", session_id="s4")
            memory.add(thread, user_id="ana", session_id="s4")
        memory.add(ERASED, user_id="ana")
        memory.forget(user_id="ana", ids=["gate"])
        memory.flush()
        secret = memory.keys.create(user_id="ana", name="sample")[1]
    condense(store)
    with Memory(store, tenant="other", background=False) as memory:
        memory.add(said("I keep bees"), user_id="bram")
        memory.flush()
    return secret


def describe(store, secret, path):
    with Memory(store, background=False) as memory:
        records = [r.model_dump(mode="json", exclude_defaults=True) for r in everything(memory)]
    facts = {"secret": secret, "records": records}
    path.write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main():
    (target := Path(__file__).with_name(str(FORMAT))).mkdir(exist_ok=True)
    programs = find_programs()
    with tempfile.TemporaryDirectory() as scratch, Server(programs) as server:
        file, url = Path(scratch, "memory.db"), server.empty_store()
        describe(file, fill(file, Path(scratch)), target / "sqlite.json")
        describe(url, fill(url, Path(scratch)), target / "postgres.json")
        (target / "export.jsonl").unlink(missing_ok=True)  # an export overwrites nothing
        with Memory(file, background=False) as memory:
            export(memory, target / "export.jsonl")
        options = ["--schema=memgraph", "--inserts", "--no-owner"]
        dump = subprocess.check_output([programs / "pg_dump", *options, url], text=True)
        # Without psql's commands, and settings that older servers lack.
        sql = [line for line in dump.splitlines() if not line.startswith(("\\", "--", "SET "))]
        (target / "postgres.sql.gz").write_bytes(gzip.compress("\n".join(sql).encode()))
        (target / "sqlite.db.gz").write_bytes(gzip.compress(file.read_bytes()))


if __name__ == "__main__":
    main()
