"""Recall on talk between one person and an assistant."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.embeddings import DeterministicFakeEmbedding

from memgraph import Memory
from memgraph.core.text.excerpts import excerpts
from tests.helpers import said

ERRANDS = (
    "Could you tidy the wording of my note to the landlord about the broken boiler? "
    "My brother gave me an old Pentax camera. It cost him forty euros at a flea market. "
    "The note has to go out before the end of the week, so please keep the tone polite."
)
SUBJECTS = "bicycles invoices tomatoes chess plumbing sailing fonts taxes owls glaciers".split()


def exchange(session, user, assistant="Certainly."):
    when = f"2026-03-{session + 1:02}T10:00"
    return [
        said(user, when, session_id=str(session)),
        said(assistant, when, role="assistant", session_id=str(session)),
    ]


@pytest.fixture
def talked(memory):
    for n, subject in enumerate(SUBJECTS):
        reply = f"Here is an overview of {subject}. A good dinner party can feature {subject} too."
        memory.add(exchange(n, f"Tell me about the history of {subject}.", reply), user_id="ana")
    return memory


def test_a_long_turn_is_shown_as_an_excerpt_with_what_its_pronoun_points_to(talked):
    talked.add(exchange(20, ERRANDS), user_id="ana")
    found = talked.recall("How much did it cost at the flea market?", user_id="ana", max_tokens=50)
    wanted = "My brother gave me an old Pentax camera. It cost him forty euros at a flea market."
    assert f"user: …{wanted}…" in found.context and "landlord" not in found.context
    best = found.hits[0]
    assert best.text == ERRANDS and ERRANDS[best.offset :].startswith(best.passage)
    assert best.score == pytest.approx(sum(best.why.values()), abs=0.01)


def test_sentences_that_touch_are_one_line(talked):
    talked.add(exchange(20, ERRANDS), user_id="ana")
    context = talked.recall("landlord note, Pentax camera", user_id="ana", min_relevance=0).context
    assert f"user: {ERRANDS}" in context.splitlines()


def test_a_short_turn_stays_whole(talked):
    talked.add(exchange(20, short := "Morning! I sold the canoe. Any news?"), user_id="ana")
    assert f"user: {short}" in talked.recall("canoe", user_id="ana", max_tokens=40).context


def test_thanks_take_no_room_but_a_bare_yes_stays(memory):
    turns = ["Is the kiln electric?", "Yes.", "Then fire the kiln overnight.", "Thanks!", "so"]
    roles = ["assistant", "user", "assistant", "user", "user"]
    memory.add([said(text, role=r) for text, r in zip(turns, roles, strict=True)], user_id="ana")
    context = memory.recall("Is my kiln electric?", user_id="ana").context
    assert "user: Yes." in context and "Thanks" not in context and "user: so" not in context


@pytest.mark.parametrize(
    ("told", "request_"),
    [
        ("I can't stand anything spicy.", "Suggest a good dinner for Friday"),
        ("Detesto pimenta e coisas ardidas.", "Sugira um jantar para sexta"),
    ],
)
def test_a_request_brings_what_the_user_is_like_with_no_word_in_common(talked, told, request_):
    talked.add(exchange(20, told), user_id="ana")
    found = talked.recall(request_, user_id="ana", max_tokens=60)
    assert told in found.context
    assert next(hit for hit in found.hits if hit.text == told).why["for_request"] > 0


def test_the_users_words_come_first_unless_the_assistants_are_asked_for(memory):
    talk = exchange(0, "I have a Kona bike.", "For that bike I recommend Schwalbe tyres.")
    memory.add(talk, user_id="ana")
    assert memory.recall("Which bike is it?", user_id="ana").hits[0].role == "user"
    assert memory.recall("What did you say of the bike?", user_id="ana").hits[0].role == "assistant"


@given(st.lists(st.sampled_from([*ERRANDS.split(), "\n", "1.", "Dr.", "。", "  "]), max_size=90))
def test_excerpts_lie_within_their_passage_in_order(pieces):
    found = excerpts(passage := " ".join(pieces))
    assert all(0 <= own.start <= own.stop <= len(passage) for own in found)
    vectors = [row for own in found for row in own.vectors]
    assert vectors == list(range(len(vectors))) != []


class Listening(DeterministicFakeEmbedding):
    model: str = "listening"
    heard: list = []  # noqa: RUF012 - Pydantic copies it

    def embed_documents(self, texts):
        self.heard += texts
        return super().embed_documents(texts)


@pytest.mark.conformance
def test_an_import_embeds_every_users_own_words_before_the_replies(store):
    with Memory(store, embeddings=(embedder := Listening(size=256)), background=False) as memory:
        for user in ("ana", "bram"):
            talk = [exchange(0, f"question {n}", f"reply {len(user)} {n}") for n in range(300)]
            memory.add([message for pair in talk for message in pair], user_id=user)
        assert "embed" not in str(memory.flush().reasons)
        last_asked = max(n for n, text in enumerate(embedder.heard) if text.startswith("question"))
        early = [text for text in embedder.heard[:last_asked] if text.startswith("reply")]
        replies = [text for text in embedder.heard if text.startswith("reply")]
        assert len(early) < 7 and len(replies) == len(set(replies)) == 600
        found = memory.recall("reply 4 7", user_id="bram", mode="vector", k=1)
        assert found.hits[0].text == "reply 4 7" and not found.trace.degraded


def test_a_recall_embeds_a_few_replies_that_were_put_off(store):
    with Memory(store, embeddings=Listening(size=256), background=False) as memory:
        talk = [exchange(0, f"question {n}", f"reply {n}") for n in range(150)]
        memory.add([message for pair in talk for message in pair], user_id="ana")
        found = memory.recall("reply 7", user_id="ana", mode="vector", k=1)
        assert found.hits[0].text == "reply 7" and not found.trace.degraded


def test_a_plain_turn_loads_neither_langgraph_nor_the_chat_stack(store):
    program = """if True:
        import sys
        from memgraph import Memory
        with Memory(sys.argv[1], model="openai:never-called", background=False) as memory:
            memory.add("I keep bees", user_id="ana")
            assert memory.recall("bees", user_id="ana").hits
            assert "I keep bees" in memory.for_turn("How are my bees?", user_id="ana").briefing
        print([name for name in sys.modules if name.startswith(("langgraph", "langchain"))])
    """
    done = subprocess.run([sys.executable, "-c", program, store], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr
