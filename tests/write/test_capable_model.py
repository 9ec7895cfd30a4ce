"""A capable model decides what was meant, in any language, and code does not overrule it."""

import pytest

from memgraph.langchain import MemoryRetriever
from tests.helpers import held, said, texts
from tests.scripted import Scripted, always, capable, change, item, knows, sees, weak

JANUARY, MARCH, JUNE = "2026-01-10T09:00", "2026-03-10T09:00", "2026-06-10T09:00"


def months(*lines):
    return [said(line, when) for line, when in zip(lines, (JANUARY, MARCH, JUNE), strict=False)]


def days(first, last=None):
    return {"first": first, "last": last or first}


CHANGES = [
    ("The user has two children.", "The user has three children."),
    ("The user is a student.", "The user has graduated."),
    ("The user drives a Clio.", "The user no longer owns a car."),
    ("用户住在成都。", "用户的新家在杭州。"),
]


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_the_later_replaces_the_earlier_in_one_call(talk, old, new):
    model = capable(item(old, old), item(new, new, changes=change("replaces", old)))
    memory = talk(months(old, new), model)
    assert held(memory) == [new] and held(memory, as_of="2026-02-01") == [old]
    assert [name for name, _ in model.calls] == ["extract", "extract"]


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_reply_that_says_nothing_of_memory_goes_to_the_judge(talk, old, new):
    extract = knows(item(old, old), item(new, new))
    memory = talk(months(old, new), capable(extract=extract, judge=always("conflict")))
    assert held(memory) == [new]


def test_an_own_prompt_is_shown_memory_and_asked_for_changes_whatever_it_says(talk, tmp_path):
    (tmp_path / "extract.md").write_text('Write down "memories".')
    old, new = CHANGES[0]
    model = capable(item(old, old), item(new, new, changes=change("replaces", old)))
    assert held(talk(months(old, new), model, prompts=tmp_path)) == [new]


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("No meat for me, ever", "The user is vegetarian."),
        ("we run it all on k8s", "The user's team uses Kubernetes."),
        ("moro em sampa", "O usuário mora em São Paulo."),
    ],
)
def test_other_words_for_the_same_thing_are_stored(talk, message, text):
    assert held(talk(said(message), capable(item(message, text)))) == [text]


@pytest.mark.parametrize("way", ["extraction", "judge"])
def test_a_rewording_adds_its_source(talk, way):
    first = item("hate olives", "The user hates olives.")
    second = item("stand olives", "The user cannot stand olives.")
    if way == "judge":
        model = capable(extract=knows(first, second), judge=always("same"))
    else:
        model = capable(first, second | {"changes": change("repeats", "hates")})
    memory = talk(months("I hate olives", "can't stand olives"), model)
    (fact,) = memory.list(user_id="ana", kinds=["fact"])
    assert (fact.text, len(fact.sources)) == ("The user hates olives.", 2)


@pytest.mark.parametrize("way", ["extraction", "judge"])
def test_closing_a_compound_fact_keeps_its_true_part(talk, way):
    dogs = item("two dogs", "The user has two dogs, Tico and Lua.", triple=["user", "owns", "Tico"])
    died = item("Tico died", "Tico died.", "event", triple=["Tico", "has_status", "dead"])
    rest = {"still_true": "The user has a dog, Lua."}
    if way == "judge":
        verdicts = {"verdicts": [{"n": 1, "verdict": "conflict", **rest}]}
        model = capable(extract=knows(dogs, died), judge=verdicts)
    else:
        model = capable(dogs, died | {"changes": change("ends", "two dogs", **rest)})
    memory = talk(months("I have two dogs, Tico and Lua", "Tico died"), model)
    assert held(memory) == ["Tico died.", "The user has a dog, Lua."]
    assert held(memory, as_of="2026-02-01") == ["The user has two dogs, Tico and Lua."]


@pytest.mark.parametrize("way", ["extraction", "judge", "weak"])
def test_also_outranks_a_single_valued_predicate(talk, way):
    jobs = [
        item(f"work at {firm}", f"The user works at {firm}.", triple=["user", "works_at", firm])
        for firm in ("Larkfield", "Norvik")
    ]
    model = {
        "extraction": capable(*jobs),
        "judge": capable(extract=knows(*jobs)),
        "weak": weak(jobs[0], jobs[1] | item("also work", jobs[1]["text"])),
    }[way]
    memory = talk(months("I work at Larkfield", "on Saturdays I also work at Norvik"), model)
    assert len(held(memory)) == 2


@pytest.mark.parametrize(
    "pair",
    [
        ("用户是教师。", "用户养了两条狗。"),
        ("用户喜欢咖啡。", "用户不喜欢咖啡。"),
        ("ユーザーは猫が好きです。", "ユーザーは犬が好きです。"),
        ("O professor de Davi é de Natal", "A professora de Davi é de Natal"),
        ("O avô de Davi mora em Natal", "A avó de Davi mora em Natal"),
        ("Meu avô mora em Natal", "Meu avó mora em Natal"),
        ("El usuario come carne y pescado", "El usuario no come carne y pescado"),
        ("Mein Hund ist also krank", "Mein Hund ist krank"),
        ("वह काम करता है", "वह काम करती है"),
    ],
)
def test_without_a_model_only_what_is_certain_is_merged(memory, pair):
    for text in pair:
        memory.remember(text, user_id="ana")
    assert held(memory) == list(pair)
    assert set(texts(memory.recall(pair[0], user_id="ana", min_relevance=0))) == set(pair)


def test_subjects_that_differ_by_an_accent_are_two(memory):
    for who, city in (("avô", "Natal"), ("avó", "Recife")):
        triple = {"subject": who, "predicate": "lives_in", "object": city}
        memory.remember(f"{who} mora em {city}", user_id="ana", **triple)
    assert [(edge.subject, edge.object) for edge in memory.graph(user_id="ana")] == [
        ("avô", "Natal"),
        ("avó", "Recife"),
    ]


def test_an_entity_is_found_without_its_accents(memory):
    triple = {"subject": "Bia", "predicate": "lives_in", "object": "São Paulo"}
    memory.remember("Bia mora em São Paulo", user_id="ana", **triple)
    assert len(memory.related("sao paulo", user_id="ana")) == 1


@pytest.mark.parametrize("guards", ["structural", "strict"])
def test_the_schema_has_room_for_three_facts_in_a_short_chinese_sentence(talk, guards):
    class Listening(Scripted):
        def invoke(self, turns, config, **options):
            schemas.append(options["format"])
            return super().invoke(turns, config)

    schemas = []
    model = type("ChatOllama", (Listening,), {"__module__": __name__})()
    talk(said("我是教师，住成都，养猫。"), model, guards=guards)
    assert schemas[0]["properties"]["memories"].get("maxItems", 3) >= 3


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("message", "text", "kind"),
    [
        (
            "They met in their last year at school",
            "They met in their last year at school.",
            "event",
        ),
        (
            "Rent is due the last Monday of every month",
            "Rent is due the last Monday of every month.",
            "foresight",
        ),
        ("I had lunch with April's friend", "The user had lunch with April's friend.", "event"),
        ("I was hired by USA Today", "The user was hired by USA Today.", "event"),
        ("Escolhi essa segunda opção", "O usuário escolheu essa segunda opção.", "event"),
        ("Saí no último ano da escola", "O usuário saiu no último ano da escola.", "event"),
    ],
)
def test_words_that_only_look_like_a_date_give_none(talk, message, text, kind, plain):
    extract = (knows if plain else sees)(item(message, text, kind))
    memory = talk(said(message), capable(extract=extract))
    (record,) = memory.list(user_id="ana", kinds=[kind], as_of="2026-03-11")
    assert record.text == text and "when" not in record.details
    assert " = " not in memory.recall(message, user_id="ana", mode="keyword").context


DATED = [
    ("Mi examen es el jueves que viene", "el jueves que viene", days("2026-03-19"), "2026-03-19"),
    ("我下周三考试", "下周三", days("2026-03-18"), "2026-03-18"),
    (
        "off from 3 to 17 August",
        "from 3 to 17 August",
        days("2026-08-03", "2026-08-17"),
        "2026-08-03..08-17",
    ),
    ("exam tomorrow… no wait, Thursday", None, days("2026-03-12"), "2026-03-12"),
]


@pytest.mark.parametrize(("message", "when", "given", "stored"), DATED)
def test_a_date_is_the_models_range_or_else_none(open_memory, message, when, given, stored):
    plan = item(message, "A plan.", "foresight", when=when)
    for user, extract in (("ana", sees(plan | {"days": given})), ("bram", knows(plan))):
        memory = open_memory(model=capable(extract=extract))
        memory.add(said(message), user_id=user)
        memory.flush()
        (record,) = memory.list(user_id=user, kinds=["foresight"], as_of="2026-03-11")
        assert record.details.get("when") == (stored if user == "ana" else None)


@pytest.mark.parametrize(
    "given",
    [days("soon"), days("2026-02-30"), days("2026-03-09", "2026-03-01"), days("0001-01-01")],
)
def test_a_malformed_range_is_no_date(talk, given):
    memory = talk(said("I saw Rome"), capable(item("Rome", "Saw Rome.", "event", days=given)))
    assert "(event): Saw Rome. [told on this day]" in memory.recall("Rome", user_id="ana").context


def test_what_is_said_last_wins_even_when_it_is_dated_earlier(talk):
    model = capable(
        item("Faro", "The user lives in Faro."),
        item(
            "Porto", "Lives in Porto.", days=days("2026-01-02"), changes=change("replaces", "Faro")
        ),
    )
    assert held(talk(months("I live in Faro", "in Porto since 2 January"), model)) == [
        "Lives in Porto."
    ]


def test_talk_that_arrives_late_takes_its_place_in_time(talk):
    def home(city):
        others = [own for other in ("Faro", "Porto", "Braga") for own in change("replaces", other)]
        return item(city, f"The user lives in {city}.", changes=others)

    model = capable(*map(home, ("Faro", "Porto", "Braga")))
    faro, porto, braga = months("Faro is home", "Porto is home", "Braga is home")
    memory = talk([faro, braga, porto], model)
    homes = [held(memory, as_of=f"2026-0{month}-20") for month in (1, 3, 6)]
    assert homes == [[f"The user lives in {city}."] for city in ("Faro", "Porto", "Braga")]


@pytest.mark.parametrize(
    ("message", "quotes", "facts", "marked", "plot", "marked_plot"),
    [
        (
            "I live in Faro. I am diabetic.",
            ["I live in Faro", "I am diabetic"],
            ["The user lives in Faro.", "The user is diabetic.", "The user lives in Porto."],
            "I live in Faro. [since changed] I am diabetic.",
            "The user lives in Faro and is diabetic.",
            "The user lives in Faro [since changed] and is diabetic.",
        ),
        (
            "I live in Faro. I am diabetic.",
            ["I live in Faro. I am diabetic."] * 2,
            ["The user lives in Faro.", "The user is diabetic.", "The user lives in Porto."],
            "I live in Faro. [since changed] I am diabetic.",
            "The user is diabetic. Home is Faro.",
            "The user is diabetic. Home is Faro. [since changed]",
        ),
        (
            "Vivo en Faro y soy diabético.",
            ["Vivo en Faro", "soy diabético"],
            ["El usuario vive en Faro.", "El usuario es diabético.", "El usuario vive en Porto."],
            "Vivo en Faro [since changed] y soy diabético.",
            "El usuario vive en Faro y es diabético.",
            "El usuario vive en Faro [since changed] y es diabético.",
        ),
        (
            "我住在成都。我有糖尿病。",
            ["我住在成都", "我有糖尿病"],
            ["用户住在成都。", "用户有糖尿病。", "用户住在杭州。"],
            "我住在成都。 [since changed]我有糖尿病。",
            "用户住在成都，患有糖尿病。",
            "用户住在成都 [since changed]，患有糖尿病。",
        ),
    ],
)
def test_only_what_changed_is_marked_wherever_it_is_told(
    talk, message, quotes, facts, marked, plot, marked_plot
):
    def extract(data):
        move = item("Porto", facts[2], changes=change("replaces", facts[0]))
        reply = sees(*map(item, quotes, facts), move)(data)
        return reply if "known" in data else reply | {"episode": {"title": "", "plot": plot}}

    memory = talk(months(message, "Porto, at last"), capable(extract=extract))

    def shown(kind, **options):
        return memory.recall(
            message, user_id="ana", kinds=[kind], min_relevance=0, **options
        ).context

    assert f"user: {marked}\n" in shown("message")
    assert marked_plot in shown("episode")
    assert "changed" not in shown("episode", as_of="2026-02-01")
    retriever = MemoryRetriever(memory=memory, user_id="ana", options={"kinds": ["message"]})
    assert marked in [document.page_content for document in retriever.invoke(message)]


def test_a_sentence_deep_in_a_long_message_and_its_echo_are_marked(talk):
    long = "The weather has been mild all week long. " * 40 + "I live in Faro. Thanks."
    model = capable(
        item("I live in Faro", "The user lives in Faro."),
        item("Porto", "The user lives in Porto.", changes=change("replaces", "Faro")),
    )
    echo = said("Since you live in Faro, try the market. Faro is old.", JANUARY, "assistant")
    memory = talk([said(long, JANUARY), echo, said("Porto now", JUNE)], model)
    context = memory.recall("Faro", user_id="ana", mode="keyword").context
    assert "I live in Faro. [since changed] Thanks." in context
    assert "Since you live in Faro [since changed], try the market. Faro is old.\n" in context


def test_a_plan_that_was_carried_out_is_done_and_not_changed(talk):
    model = capable(
        item("will paint", "The user will paint the shed.", "foresight"),
        item("painted", "The user painted the shed.", "event", changes=change("fulfils", "will")),
    )
    memory = talk(months("I will paint the shed", "I painted it"), model)
    assert "paint the shed [since done]" in memory.recall("shed", user_id="ana").context


def test_a_doubt_is_shown_as_one_until_it_is_settled(talk):
    model = capable(
        item("vegan", "The user is vegan."),
        item("steak", "The user loves steak.", changes=change("doubts", "vegan")),
    )
    memory = talk(months("I'm vegan", "love a steak"), model)
    for shown in (memory.briefing(user_id="ana"), memory.recall("my diet", user_id="ana").context):
        assert "vegan. [disputed]" in shown and "steak. [disputed]" in shown
    memory.undo(list(memory.list(user_id="ana", kinds=["fact"]))[1].id, user_id="ana")
    assert "disputed" not in memory.briefing(user_id="ana")


@pytest.mark.conformance
def test_a_repeat_answers_to_the_metadata_of_both(memory):
    for app in "ab":
        memory.remember("Ana keeps bees", user_id="ana", metadata={"app": app})
    for app, count in (("a", 1), ("b", 1), ("c", 0)):
        where = {"metadata": {"app": app}}
        assert len(held(memory, filter=where)) == count
        assert len(memory.recall("bees", user_id="ana", filter=where).hits) == count


@pytest.mark.slow
def test_a_large_memory_costs_no_more_and_still_shows_the_neighbour(open_memory):
    model = capable(item("sold the car", "The user has no car.", changes=change("ends", "Clio")))
    filler, sizes = open_memory(), []
    filler.remember("The user drives a Clio.", user_id="ana", timestamp="2025-01-01")
    filler.remember("Call me Ana.", user_id="ana", kind="instruction", timestamp="2025-01-01")
    memory = open_memory(model=model)
    for batch in range(2):
        for n in range(150):
            filler.remember(f"The user owns stamp number {batch}{n:03}.", user_id="ana")
        memory.add("I finally sold the car" if batch else "My stamps are sorted", user_id="ana")
        memory.flush()
        sizes.append(len(str(model.asked("extract")[-1])))
    assert len(model.calls) == 2 and sizes[1] < 1.1 * sizes[0]
    assert "Call me Ana." in str(model.calls[-1]) and "The user drives a Clio." not in held(memory)


def test_the_substance_of_advice_is_kept_from_the_same_call(talk):
    advice = [{"n": 2, "text": "For a swarm: a bait hive of 40 litres."}, {"n": 1, "text": "Wait."}]
    model = capable(extract=sees(advice=advice))
    reply = said("Try setting out a bait hive, of about 40 litres.", role="assistant")
    briefing = talk([said("The bees swarmed"), reply], model).briefing(user_id="ana")
    assert "- (assistant) For a swarm: a bait hive of 40 litres." in briefing
    assert "Wait." not in briefing and len(model.calls) == 1


@pytest.mark.slow
def test_both_ends_of_a_long_tool_output_are_read(talk):
    log = "".join(f"tests/test_{n}.py::test_it PASSED\n" for n in range(600)) + "test_pay FAILED"
    talk([said("Run the tests"), said(log, role="tool")], model := capable())
    read = model.asked("extract")[0]["messages"][1]["text"]
    assert "test_0.py" in read and "test_pay FAILED" in read and len(read) < 2000


def test_english_date_words_are_not_read_in_another_language(memory):
    memory.add(said("Ich habe mit meinem Bruder last year gesehen"), user_id="ana")
    assert " = " not in memory.recall("Bruder", user_id="ana", mode="keyword").context


@pytest.mark.parametrize(
    ("reply", "failed"),
    [
        ({"episode": {"title": "Cameras", "plot": "They spoke of cameras."}}, 0),
        ({}, 0),
        ({"facts": []}, 1),
    ],
)
def test_a_reply_may_leave_out_its_empty_list_of_memories(open_memory, reply, failed):
    memory = open_memory(model=capable(extract=reply))
    memory.add([said("How do I reconnect a camera that has dropped?", JANUARY)], user_id="ana")
    assert memory.flush().failed == failed
