import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evals.support.server import serving
from memgraph import Memory
from tests.helpers import completion, everything, loopback, said


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A server with keys. The tenant "a" has the users "ana" and "bram"."""
    store = tmp_path_factory.mktemp("http") / "memory.db"
    with (
        Memory(store, tenant="a", background=False) as ours,
        Memory(store, tenant="b", background=False) as theirs,
        serving(store, "--max-body", 300_000, "--allow-host", "memory.test") as served,
    ):
        served.memory = ours
        served.keys = {
            "tenant": ours.keys.create()[1],
            "bram": ours.keys.create(user_id="bram")[1],
            "other tenant": theirs.keys.create()[1],
        }
        yield served


@pytest.fixture
def client(world):
    def client_(key="tenant", **params):
        headers = {"Authorization": f"Bearer {world.keys.get(key, key)}"} if key else {}
        return httpx.Client(base_url=f"{world.url}/v1", headers=headers, params=params, timeout=60)

    return client_


def test_a_round_trip_of_the_interface(client):
    http = client(user_id="ines/2")

    def post(route, **body):
        return http.post(route, json=body).raise_for_status().json()

    def get(route, **params):
        return http.get(route, params=http.params.merge(params)).raise_for_status().json()

    post("add", messages=[said(f"I fired pot {n}") for n in range(5)], session_id="s")
    fact = post(
        "remember", text="Ines lives in Porto", subject="Ines", predicate="lives_in", object="Porto"
    )
    right = post("correct", id=fact["id"], text="Ines lives in Braga")
    assert "Braga" in post("recall", query="Where does Ines live?")["context"]
    assert "Braga" in post("briefing")["context"]
    assert [r["id"] for r in get("history", id=fact["id"])] == [fact["id"], right["id"]]
    assert get("graph")[0]["object"] == get("related", entity="Ines")[0]["edges"][0]["object"]
    post("undo", id=fact["id"])
    assert [trait["text"] for trait in get("profile")["traits"]] == ["Ines lives in Porto"]
    case = post("add_case", messages=["Book a kiln"], outcome=True)
    assert post("revise_case", id=case["id"], outcome="failure")["details"]["outcome"] == "failure"

    pages = [get("list", kinds="message", limit=2)]
    while pages[-1]["next"]:
        pages.append(get("list", kinds="message", limit=2, cursor=pages[-1]["next"]))
    assert [[r["text"][-1] for r in p["records"]] for p in pages] == [["0", "1"], ["2", "3"], ["4"]]
    latest = get("list", kinds="message", limit=2, latest_first=True)
    earlier = get("list", kinds="message", limit=2, latest_first=True, cursor=latest["next"])
    assert [r["text"][-1] for r in latest["records"] + earlier["records"]] == list("4321")
    assert post("forget", session_id="s")["erased"] == {"message": 5}
    assert post("flush")["failed"] == 0 and "ines/2" in get("users")


def test_no_route_lets_a_key_reach_another_tenant_or_user(world, client):
    memory = world.memory
    triple = {"subject": "Ana", "predicate": "has", "object": "plover"}
    memory.add(said("My gate word is plover", "2020-01-01", session_id="s"), user_id="ana")
    memory.remember("Plover day", user_id="ana", kind="foresight")
    ids = [
        memory.remember("Ana has a plover", user_id="ana", **triple).id,
        memory.add_case(["Feed the plover"], user_id="ana").id,
    ]
    memory.flush()
    before = everything(memory)
    spec = httpx.get(f"{world.url}/openapi.json").json()
    aims = {
        "query": "gate word",
        "question": "gate word",
        "text": "x",
        "messages": ["x"],
        "entity": "Ana",
        "zone": "Asia/Tokyo",
    }
    aims |= {"session_id": "s", "everything": True, "ttl": 1, "outcome": "failure"}
    routes = [
        (path[4:], *next(iter(ops.items())))
        for path, ops in spec["paths"].items()
        if "/v1/" in path
    ]
    assert len(routes) > 20

    attempts = [
        ("other tenant", "ana", []),
        ("bram", "ana", []),
        ("bram", "bram", ["ana"]),
        ("bram", None, []),
    ]
    for key, user, also in attempts:
        http = client(key)
        for route, method, operation in routes:
            model = (
                json.dumps(operation.get("requestBody", ""))
                .rpartition("schemas/")[2]
                .partition('"')[0]
            )
            takes = spec["components"]["schemas"].get(model, {}).get("properties", {})
            for id in ids:
                given = aims | {"id": id, "ids": [id], "also": also}
                asked = [parameter["name"] for parameter in operation["parameters"]]
                params = {name: given[name] for name in asked if name in ("id", "entity")}
                params |= {"user_id": user} if user else {}
                body = {name: value for name, value in given.items() if name in takes}
                reply = http.request(method, route, params=params, json=body if takes else None)
                assert "plover" not in reply.text.lower(), (key, route)
                assert reply.status_code in (200, 403, 404, 424), (key, route, reply.text)
                if key == "bram" and route != "users" and (user == "ana" or body.get("also")):
                    assert reply.status_code == 403, route
    assert everything(memory) == before
    assert client("bram").get("users").json() == ["bram"]
    assert "plover" in client(user_id="ana").get("profile").text


def test_a_key_is_needed_is_stored_hashed_and_can_be_revoked(world, client, cli, store):
    made = json.loads(cli("key", "create", "--json", "--name", "phone").stdout)
    assert made["secret"].encode() not in store.read_bytes()
    assert cli("key", "revoke", made["id"]).returncode == 0
    assert "revoked (all users) phone" in cli("key", "list").stdout

    key, secret = world.memory.keys.create()
    assert client(secret).get("users").status_code == 200
    world.memory.keys.revoke(key.id)
    assert {client(bad).get("users").status_code for bad in (secret, None, "guess")} == {401}
    assert httpx.get(f"{world.url}/health").json() == {"status": "ok"}
    assert {httpx.post(f"{world.url}{path}").status_code for path in ("/mcp", "/metrics")} == {401}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.test"}, 403),
        ({"Origin": "http://page.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "memory.test", "Origin": "https://memory.test"}, 200),
    ],
)
def test_host_and_origin(client, headers, status):
    assert client().get("users", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("route", "body", "status", "field"),
    [
        ("recall", {}, 422, "query"),
        ("recall", {"query": "x", "k": 0}, 422, "k"),
        ("recall", {"query": "x", "as_of": "someday"}, 422, "as_of"),
        ("add", {"messages": ["ok", said("x", role="elf")]}, 422, "messages.1.role"),
        (
            "remember",
            {"text": "x", "metadata": json.loads('{"a":' * 99 + "1" + "}" * 99)},
            422,
            "metadata",
        ),
        ("remember", {"text": "x", "txet": "y"}, 422, "txet"),
        ("undo", {"id": "none"}, 404, "id"),
        ("ask", {"question": "x"}, 424, None),
        ("add", {"messages": "x" * 300_000}, 413, None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_error_is_json_that_names_the_field(client, route, body, status, field):
    reply = client(user_id="noor").post(route, json=body)
    assert (reply.status_code, reply.json()["field"]) == (status, field)


def test_a_body_without_a_length_is_limited_too(client):
    assert client(user_id="noor").post("add", content=iter([b" " * 200_000] * 2)).status_code == 413


def test_logs_and_metrics_hold_no_text(world, client):
    http = client(user_id="noor")
    http.post("add", json={"messages": "My secret is marzipan"})
    http.get("related?user_id=noor&entity=marzipan")
    http.get("marzipan")
    metrics = http.get(f"{world.url}/metrics").text
    assert 'memgraph_requests_total{route="/v1/add",status="200"}' in metrics
    assert "/v1/add 200" in (log := world.log.read_text())
    assert "marzipan" not in metrics + log and "noor" not in metrics + log


def test_a_parameter_is_never_ignored(world, client):
    for topic in ("bees", "wax"):
        world.memory.add(f"About {topic}", user_id="suvi", metadata={"topic": topic})
    http, suvi = client("tenant"), {"user_id": "suvi"}
    reply = http.post("forget", params=suvi | {"dry_run": True}, json={"everything": True})
    assert (reply.status_code, reply.json()["field"]) == (422, "dry_run")
    assert http.post("maintain", params={"user": "suvi"}, json={}).status_code == 422
    found = http.get("list", params=suvi | {"metadata": '{"topic": "wax"}'}).json()
    assert [record["text"] for record in found["records"]] == ["About wax"]


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(world):
    schema = schemathesis.openapi.from_url(f"{world.url}/openapi.json")
    headers = {"Authorization": f"Bearer {world.memory.keys.create(user_id='fuzz')[1]}"}
    statuses = []
    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(max_examples=15, suppress_health_check=list(HealthCheck))
        @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
        def check(case):
            if isinstance(case.query, dict):
                case.query.pop("user_id", None)
            statuses.append((reply := case.call(headers=headers)).status_code)
            assert reply.status_code < 500, reply.text

        check()
    assert statuses.count(200) > 50


@pytest.mark.slow
def test_the_rate_is_limited_and_shutdown_lets_a_request_finish(store):
    asked, stopping = threading.Event(), threading.Event()

    def model(_):
        asked.set()
        stopping.wait(30)
        return completion('{"enough": true}')

    with loopback(model) as url, ThreadPoolExecutor() as pool:
        env = os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        with serving(
            store, "--no-key", "--rate", 2, "--model", "openai:m", "-u", "ana", env=env
        ) as served:
            body = {"query": "Where do I keep bees?", "mode": "auto"}
            slow = pool.submit(httpx.post, f"{served.url}/v1/recall", json=body, timeout=60)
            assert asked.wait(60)
            first, second = (httpx.get(f"{served.url}/v1/users", timeout=60) for _ in range(2))
            assert (first.status_code, second.status_code) == (200, 429)
            assert 0 < int(second.headers["Retry-After"]) <= 60
            served.process.terminate()
            threading.Timer(0.5, stopping.set).start()
            assert slow.result().json()["trace"]["stopped"] == "enough"
            served.process.wait(30)
    assert [path.name for path in store.parent.iterdir()] == ["memory.db"]  # closed cleanly


def test_list_takes_a_filter_as_json(client):
    http = client(user_id="filtered")
    http.post("/add", json={"messages": [said("Any tea?"), said("Yes, green.", role="assistant")]})
    found = http.get("/list", params={"filter": json.dumps({"role": {"$ne": "user"}})}).json()
    assert [record["text"] for record in found["records"]] == ["Yes, green."]
    refused = http.get("/list", params={"filter": json.dumps({"role": {"$not": "user"}})})
    assert refused.is_client_error and "Unknown filter operator" in refused.text
