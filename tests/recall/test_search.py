import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memgraph import InputError
from tests.helpers import said, texts

MODES = ["keyword", "vector", "graph", "hybrid"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where do I work?", "Brindle Logistics"),
        ("What is my sister allergic to?", "peanuts"),
        ("When does my sister arrive?", "February 27"),
        ("What's my pet's name?", "Miso"),
        ("Which dinners did you suggest?", "mushroom risotto"),
        ("How did we fix ERR_POOL_TIMEOUT?", "leaks a connection"),
        ("What did I buy in March?", "Brompton"),
        ("Onde mora minha avo?", "Olinda"),
        ("I need somewhere to eat lunch today.", "I'm vegetarian"),
        ("Who has a key to Ana's flat?", "Priya"),
    ],
)
def test_a_chat_with_an_assistant_in_a_small_budget(chat, query, expected):
    assert expected in chat.recall(query, user_id="ana", max_tokens=200).context


def test_i_means_the_user_and_you_the_assistant(memory):
    memory.add(said("My favourite novel is Middlemarch."), user_id="ana", session_id="a")
    memory.add(
        said("My favourite novel is Solaris.", role="assistant"), user_id="ana", session_id="b"
    )
    assert memory.recall("What is my favourite novel?", user_id="ana").hits[0].role == "user"
    assert (
        memory.recall("Which novel did you say was the favourite?", user_id="ana").hits[0].role
        == "assistant"
    )


@pytest.mark.parametrize("name", ["Ines", "Will"])
def test_a_named_speaker_comes_first(memory, name):
    memory.add(
        [said("I play the oboe.", name="Ines"), said("I play the drums.", name="Will")],
        user_id="band",
    )
    assert memory.recall(f"What does {name} play?", user_id="band").hits[0].name == name


@pytest.mark.conformance
def test_a_long_turn_is_searched_by_passage_and_keeps_its_speaker(memory):
    essay = "".join(f"Route {n} crosses the plains and takes most of a day. " for n in range(80))
    memory.add(said(essay + "\n\nI prefer night trains.", role="assistant"), user_id="ana")
    found = memory.recall("night trains", user_id="ana", max_tokens=200)
    (hit,) = found.hits
    assert hit.text.startswith("Route 0") and hit.passage.endswith("I prefer night trains.")
    assert "assistant: …" in found.context and "user:" not in found.context


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Minha irmã mora em Olinda", "irma"),
        ("Minha irmã mora em Olinda", "Who lives in OLINDA?"),
        ("Tenho duas reuniões na sexta", "reuniao"),
        ("Eu trabalhava com as informações", "informacao"),
        ("Eu trabalhava com as viagens", "trabalhar"),
        ("We were running and bought kites", "buy"),
        ("Die Straße ist gesperrt", "STRASSE"),
        ("我上周搬到了成都", "成都"),
        ("猫を飼っています", "猫"),
        ("서울에서 살아요", "서울"),
        ("ฉันชอบกินมะม่วง", "มะม่วง"),
        ("Я живу в Москве", "москве"),
        ("मुझे किताबें पसंद हैं", "किताबें"),
        ("أسكن في القَاهِرَة", "القاهرة"),
    ],
)
def test_keywords_in_any_script(memory, text, query):
    memory.add([text, "Something else entirely"], user_id="ana")
    assert texts(memory.recall(query, user_id="ana", mode="keyword")) == [text]


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize(
    "names",
    [
        ["ERR_CONN_42", "ERR_CONN_24", "ERR_42_CONN"],
        ["v2.3.1", "v2.1.3"],
        ["C++", "C#"],
        ["E1042", "E1024"],
    ],
)
def test_identifiers_are_found_exactly(memory, mode, names):
    memory.add([f"The build mentions {name}." for name in names], user_id="ana")
    for name in names:
        assert name in memory.recall(name, user_id="ana", mode=mode).hits[0].text


@pytest.mark.conformance
@given(st.text(st.characters()), st.sampled_from(MODES))
@example("D:\\notes/ada.txt", "hybrid")
@example('"C++ NOT (', "keyword")
@example("\ud800 \0 * ' ; -- NEAR(", "hybrid")
@example("in 999 years, 31/02/2026, 29 February", "hybrid")
def test_any_text_is_a_valid_message_and_query(memory, text, mode):
    memory.add(f"marker {text}", user_id="ana")
    assert memory.recall(text, user_id="ana", mode=mode).trace.warnings == []


@pytest.mark.conformance
def test_query_syntax_is_searched_as_text(memory):
    memory.add(["It is in D:\\notes/ada.txt", 'It said "C++ NOT (', "Nothing here"], user_id="ana")
    assert texts(memory.recall("D:\\notes/ada.txt", user_id="ana", mode="keyword")) == [
        "It is in D:\\notes/ada.txt"
    ]
    assert texts(memory.recall('"C++ NOT (', user_id="ana", mode="keyword")) == [
        'It said "C++ NOT ('
    ]


@pytest.mark.conformance
@pytest.mark.parametrize("mode", ["keyword", "vector", "hybrid"])
def test_scope_applies_before_the_top_k(memory, mode):
    memory.add(
        [f"Tea is great, tea number {n}" for n in range(200)], user_id="bram", session_id="many"
    )
    three = [
        "I had tea at my aunt's house",
        "The tea shop on the corner closed",
        "We spilt tea on the map",
    ]
    memory.add(three, user_id="ada")
    memory.add(three, user_id="bram", session_id="few")
    assert set(texts(memory.recall("tea", user_id="ada", k=5, mode=mode))) == set(three)
    assert set(
        texts(memory.recall("tea", user_id="bram", k=5, mode=mode, filter={"session_id": "few"}))
    ) == set(three)


@pytest.mark.conformance
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kinds": ["fact"]}, {"tea three"}),
        ({"kinds": "message"}, {"tea one", "tea two"}),
        ({"filter": {"agent_id": "chef"}}, {"tea two"}),
        ({"filter": {"metadata": {"tags": ["a"], "n": 1}}}, {"tea one"}),
        ({"filter": {"since": "2026-02-01", "until": "2026-02-05"}}, {"tea two"}),
        ({"filter": {"session_id": "none"}}, set()),
        ({"as_of": "2026-01-31"}, {"tea one"}),
    ],
)
def test_filters_mean_the_same_in_recall_and_list(memory, options, expected):
    memory.add(
        said("tea one", "2026-01-05T10:00"),
        user_id="ana",
        metadata={"tags": ["a"], "n": 1, "x": None},
    )
    memory.add(
        said("tea two", "2026-02-05T10:00"), user_id="ana", agent_id="chef", metadata={"n": 1}
    )
    memory.remember("tea three", user_id="ana", timestamp="2026-03-05")
    assert set(texts(memory.recall("tea", user_id="ana", **options))) == expected
    assert set(texts(memory.list(user_id="ana", **options))) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "psychic"},
        {"k": 0},
        {"max_tokens": -1},
        {"kinds": ["rumour"]},
        {"filter": {"colour": 1}},
        {"as_of": "soon"},
    ],
)
def test_bad_options_are_named(memory, options):
    with pytest.raises(InputError, match=next(iter(options)).rstrip("s")):
        memory.recall("tea", user_id="ana", **options)


@pytest.mark.conformance
def test_also_reads_further_owners_on_one_scale(memory):
    memory.remember("Deploys happen on Tuesdays", user_id="team")
    memory.remember("Ana drinks oolong", user_id="ana")
    memory.remember("Bram deploys in secret", user_id="bram")
    assert [
        hit.user_id for hit in memory.recall("When are deploys?", user_id="ana", also=["team"]).hits
    ][:1] == ["team"]
    assert memory.recall("favourite tea", user_id="ana", also="team").hits[0].user_id == "ana"
    assert "secret" not in memory.recall("deploys", user_id="ana", also=["team"]).context


def test_each_hit_says_why_it_ranked(chat):
    found = chat.recall("When did I adopt the cat?", user_id="ana", k=5)
    assert {"keyword", "meaning", "speaker", "asked_for"} <= found.hits[0].why.keys()
    assert [hit.score for hit in found.hits] == sorted(
        (hit.score for hit in found.hits), reverse=True
    )
    assert all(hit.score == pytest.approx(sum(hit.why.values()), abs=0.01) for hit in found.hits)
    assert found.trace.rounds[0].searches[0].candidates["vector"] > 0


def test_one_long_message_does_not_take_all_of_k(memory):
    log = "\n".join(f"kiln {n} overheated, and the kiln fan ran on. " * 10 for n in range(60))
    memory.add([log, said("The kiln is in the shed"), said("I sold a kiln")], user_id="ana")
    assert len(memory.recall("kiln overheated fan", user_id="ana", k=3).hits) == 3


@pytest.mark.conformance
def test_a_large_users_shortlist_keeps_meaning_and_filters(memory, monkeypatch):
    monkeypatch.setattr("memgraph.store.index.vectors.EXACT_UP_TO", 20)
    monkeypatch.setattr("memgraph.store.index.vectors.SHORTLIST", 10)
    memory.add([f"My kitten number {n} purrs" for n in range(30)], user_id="ana", session_id="a")
    bills = [f"Invoice {n} is overdue" for n in range(30)]
    memory.add([*bills, "We got a puppy"], user_id="ana", session_id="b")
    found = memory.recall("pet", user_id="ana", mode="vector", k=1, filter={"session_id": "b"})
    assert texts(found) == ["We got a puppy"]


@pytest.mark.conformance
def test_a_bare_date_takes_in_its_whole_day(memory):
    memory.add("I bought a kayak", user_id="ana", timestamp="2026-03-14T10:00")
    for day, found in (("2026-03-13", False), ("2026-03-14", True)):
        assert bool(memory.recall("kayak", user_id="ana", as_of=day).hits) == found
        assert bool(list(memory.list(user_id="ana", filter={"until": day}))) == found
