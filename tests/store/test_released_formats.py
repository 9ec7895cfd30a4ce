"""What any release stored opens whole. tests/store/samples has a sample of each released format."""

import gzip
import json
from pathlib import Path

import httpx
import psycopg
import pytest

from memgraph import Record
from memgraph.core.kinds import KINDS
from memgraph.formats import import_, sync
from memgraph.langchain import MemoryStore
from memgraph.models.local import LocalEmbeddings
from memgraph.store.sql.tables import FORMAT
from tests.apps.hub.stores import serving
from tests.helpers import everything, texts
from tests.scripted import Scripted, item, knows
from tests.store.samples.make import ERASED, NOTES

pytestmark = pytest.mark.conformance


@pytest.fixture(params=range(1, FORMAT + 1))
def samples(request):
    return Path(__file__).with_name("samples") / str(request.param)


def described(path):
    facts = json.loads(path.read_text(encoding="utf-8"))
    return facts | {"records": list(map(Record.model_validate, facts["records"]))}


@pytest.fixture
def old(samples, store, backend):
    """Puts the sample in the store's place, and gives what it is known to hold."""
    if backend == "sqlite":
        store.write_bytes(gzip.decompress((samples / "sqlite.db.gz").read_bytes()))
    else:
        with psycopg.connect(store) as sql:
            sql.execute("CREATE EXTENSION IF NOT EXISTS vector")
            sql.execute(gzip.decompress((samples / "postgres.sql.gz").read_bytes()))
            sql.execute("RESET ALL")  # a dump's settings would stay on a pooler's connection
    return described(samples / f"{backend}.json")


def assert_whole(memory, records):
    """Before format 3, a request to forget did not keep what it hides."""
    found = everything(memory)
    for old, new in zip(records, found, strict=True):
        if new.kind == "forget_request":
            old.details.setdefault("hides", new.details["hides"])
    assert found == records
    assert "yacht" not in memory.recall("yacht", user_id="ana", min_relevance=0).context


class QueriesOnly(LocalEmbeddings):
    def embed_documents(self, texts):
        assert not any("oboe" in text for text in texts), "the stored vectors were not used"
        return super().embed_documents(texts)


def test_it_opens_with_every_record_and_its_indexes(old, samples, open_memory):
    memory = open_memory(embeddings=QueriesOnly())
    assert_whole(memory, old["records"])
    later = {"1": {"instruction", "forget_request", "order", "task"}, "2": {"task"}}
    kinds = {*KINDS, "order"} - later.get(samples.name, set())
    assert {record.kind for record in old["records"]} == kinds

    def best(query, **options):
        found = memory.recall(query, user_id="ana", k=1, **options)
        assert not found.trace.degraded
        return texts(found)

    assert best("adoram canção", mode="keyword", filter={"include_archived": True}) == [
        "Minha avó adora canções antigas"
    ]
    assert best("woodwind instrument", mode="vector", kinds=["event"]) == [
        "The user bought an oboe."
    ]
    assert best("Where do I live?", kinds=["fact"]) == ["The user lives in Porto."]
    assert best("Where do I live?", kinds=["fact"], as_of="2026-04-01") == [
        "The user lives in Olinda."
    ]
    assert [edge.object for edge in memory.graph(user_id="ana")] == ["Porto"]
    assert "book_kiln" in memory.briefing(user_id="ana", task="Book the kiln for Friday")
    assert MemoryStore(memory, user_id="ana").get(("settings",), "theme").value == {
        "colour": "teal"
    }
    assert memory.status().totals["extracted"] == {"1": 1, "2": 3, "3": 3}[samples.name]


@pytest.mark.parametrize("samples", [2, 3], indirect=True)
def test_its_scope_pin_instruction_and_schema_still_apply(old, memory):
    briefing = memory.briefing(user_id="ana")
    assert "# Never miss\n- The user is allergic to peanuts." in briefing
    assert "Always be brief." in briefing.partition("</user_instructions>")[0]
    assert memory.scopes(user_id="ana") == ["kitchen"]
    (order,) = memory.list(user_id="ana", kinds="order", scope="kitchen")
    assert order.details["fields"]["item"] == "samovar"
    assert not list(memory.list(user_id="ana", kinds="order", scope="garden"))


@pytest.mark.parametrize("samples", [2], indirect=True)
def test_its_scenes_and_summaries_are_kept_and_each_thing_is_told_once(old, open_memory):
    memory = open_memory(model=Scripted())
    scenes = list(memory.list(user_id="ana", kinds="scene"))
    assert scenes and memory.flush(user_id="ana").reasons == []
    assert list(memory.list(user_id="ana", kinds="scene")) == scenes
    briefing = memory.for_turn("Hello", user_id="ana").briefing
    assert briefing.count("oboe") == briefing.count("fern") == briefing.count("Olinda") == 1
    assert "Olinda. [until 2026-09-01; since changed]" in briefing and "≈" not in briefing


@pytest.mark.parametrize("samples", [3], indirect=True)
def test_its_task_digest_and_withdrawn_branch_still_apply(old, memory):
    briefing = memory.for_turn("Hello", user_id="ana").briefing
    assert "Glaze the teapot." in briefing and "≈" in briefing
    assert "ferry" not in memory.recall("Is the ferry late?", user_id="ana").context
    assert any(own.reason == "withdrawn" and "ferry" in own.text for own in everything(memory))


def test_work_on_it_goes_on_where_it_stopped(old, open_memory, tmp_path):
    model = Scripted(extract=knows(item("I keep bees", "The user keeps bees.")))
    other = open_memory(tenant="other", model=model)
    assert other.flush().reasons == []
    assert texts(other.profile(user_id="bram").traits) == ["The user keeps bees."]

    memory = open_memory()
    assert memory.add(ERASED, user_id="ana") == []
    (tmp_path / "garden.md").write_text(NOTES)
    done = sync(memory, tmp_path, user_id="ana", name="notes")
    assert (done.files, done.added, done.retired) == (1, 0, 0)
    assert memory.restore(user_id="ana") > 0
    assert memory.forget(user_id="ana", matching="oboe").erased["event"] == 1
    assert not any("oboe" in record.model_dump_json() for record in everything(memory))


def test_its_key_still_opens_the_server(old, memory):
    with serving(memory) as url:
        headers = {"Authorization": f"Bearer {old['secret']}"}
        assert httpx.get(f"{url}/v1/users", headers=headers, timeout=60).json() == ["ana"]


def test_its_export_is_imported_whole(samples, memory):
    import_(memory, samples / "export.jsonl")
    assert_whole(memory, described(samples / "sqlite.json")["records"])
    assert memory.add(ERASED, user_id="ana") == []
