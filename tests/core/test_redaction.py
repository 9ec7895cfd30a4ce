import random
import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.quality import redaction
from memgraph import ContentRefusedError, InputError
from memgraph.core.text.redaction import redact
from memgraph.langchain import MemoryStore
from tests.helpers import said, texts
from tests.scripted import Scripted

KEY = "sk-proj-" + "Ab3x" * 8
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEA0000\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (f"use {KEY} there", "use [redacted key] there"),
        (f"here:\n{PEM}\nthanks", "here:\n[redacted private key]\nthanks"),
        ("cartão 4111 1111 1111 1111.", "cartão [redacted card]."),
        ("Authorization: Bearer a1b2c3d4e5f6g7h8i9", "Authorization: Bearer [redacted key]"),
        ("postgresql://app:s3cret@db/x", "postgresql://app:[redacted password]@db/x"),
        ("PASSWORD=sunshine\nX=1", "PASSWORD=[redacted password]\nX=1"),
        ("**Password:** Hunter2!x", "**Password:** [redacted password]"),
        ("a senha do wifi é Gato#2026.", "a senha do wifi é [redacted password]."),
        ('password="correct horse 9"', 'password="[redacted password]"'),
        ("redis://u:p@ss1@db/x", "redis://u:[redacted password]@db/x"),
        ("senha: plover42", "senha: [redacted password]"),
    ],
)
def test_secrets_are_redacted_by_default(memory, text, stored):
    assert texts(memory.add(text, user_id="ana")) == [stored]


@pytest.mark.parametrize(
    "text",
    [
        "order 4111111111111111 shipped, tracking 1234567890123456",
        "Password: required. senha: 8-16 caracteres. My password is wrong",
        "def login(password: str):\n    user.password = hashed_pw",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123e4567-e89b-12d3-a456-426614174000 at 1773133200000, pi 3.4111111111111111",
        'api_key = os.environ["OPENAI_API_KEY"]; scikit-learn is sk-learn',
        "ana@example.com, +55 81 99999-1234, CPF 529.982.247-25",
        "My password is outdated!",
        "PWD=/home/ana",
        "low_pass=4000 Hz",
        "password: SecretStr",
        "next_page_token=" + "Ab3x" * 8,
        "pk_Orders_CustomerId_OrderDate",
        "http://localhost:3000?to=a@b.org",
    ],
)
def test_ordinary_prose_code_paths_urls_and_ids_are_left_alone(memory, text):
    assert texts(memory.add(text, user_id="ana")) == [text]


def test_a_fields_name_marks_a_secret_only_where_its_value_could_be_one(memory):
    harmless = {"PWD": "/home/ana", "low_pass": 4000, "next_page_token": "Ab3x" * 8}
    secret = {"db_pass": "plover", "token": "Ab3x" * 8}
    (record,) = memory.add("hello", user_id="ana", metadata=harmless | secret)
    redacted = {"db_pass": "[redacted password]", "token": "[redacted key]"}
    assert record.metadata == harmless | redacted


def test_the_measured_figures_hold(memory):
    cases = redaction.tuning_cases()
    stored = [memory.add(case.text, user_id="ana")[0].text for case in cases[:: redaction.DRAWS]]
    assert stored == redaction.by_rules(cases[:: redaction.DRAWS])
    faults = [case for case, _ in redaction.faults(cases, redaction.by_rules(cases)).values()]
    assert len(faults) <= 2 and all(case.is_secret for case in faults)


@pytest.mark.parametrize(
    "piece", ["a1", "A1-", "password ", "key=", "mysql ", "pin 1 ", "a.", "a@", "Abc", "login("]
)
def test_the_time_that_it_takes_is_linear(piece):
    def seconds(length):
        text, start = "token=" + piece * (length // len(piece)) + "!", time.process_time()
        redact(text, {"secrets"})
        return time.process_time() - start

    assert seconds(80_000) < 16 * seconds(10_000) + 0.1


def test_a_random_key_is_not_taken_for_a_name(memory):
    chance = random.Random(0)
    keys = ["hf_" + "".join(chance.choices(string.ascii_letters, k=34)) for _ in range(1000)]
    assert texts(memory.add(" ".join(keys), user_id="ana"))[0].count("[redacted key]") == 1000


def test_personal_data_is_opt_in(open_memory):
    memory = open_memory(redact={"email", "phone", "cpf"})
    text = "ana@example.com, +55 81 99999-1234, 529.982.247-25, 529.982.247-26, 2026-03-10"
    assert texts(memory.add(text, user_id="ana")) == [
        "[redacted email], [redacted phone], [redacted CPF], 529.982.247-26, 2026-03-10"
    ]


def test_a_secret_reaches_no_file_and_no_model_by_any_call(open_memory, store):
    model = Scripted(check={"enough": True}, case={})
    memory = open_memory(model=model)
    call = {"name": "login", "args": {"token": KEY}, "id": "1"}
    memory.add(f"My gate key is {KEY}", user_id="ana", metadata={"auth": [KEY]})
    fact = memory.remember(f"Key {KEY}", user_id="ana", subject="a", predicate="has", object=KEY)
    memory.correct(fact.id, f"The key {KEY}", user_id="ana")
    steps = [f"Log in with {KEY}", said("", role="assistant", tool_calls=[call])]
    memory.add_case(steps, user_id="ana", feedback=f"not {KEY}")
    MemoryStore(memory, user_id="ana", exact=False).put(("keys",), "k", {"value": KEY})
    memory.flush()
    memory.recall(f"What is my gate key, {KEY}?", user_id="ana", mode="auto")
    assert model.asked("check") and KEY not in str(model.calls)
    assert not any(b"ab3x" in path.read_bytes().lower() for path in store.parent.iterdir())


def test_a_filter_rewrites_or_refuses_and_its_failure_lets_nothing_through(open_memory):
    def consent(text, user_id):
        return None if "health" in text else text.replace("Ines", {"ana": "a friend"}[user_id])

    memory = open_memory(content_filter=consent)
    assert texts(memory.add(["My health is poor", "I met Ines"], user_id="ana")) == [
        "I met a friend"
    ]
    with pytest.raises(ContentRefusedError):
        memory.remember("Poor health", user_id="ana")
    with pytest.raises(InputError, match="content_filter failed"):
        memory.add("hello", user_id="bram")
    assert memory.users() == ["ana"]


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_key_goes_whatever_stands_around_it(memory, before, after):
    (record,) = memory.add(f"{before} {KEY} {after}", user_id="ana")
    assert KEY not in record.text
