"""With no option set, memory fits itself to the language of the talk."""

import subprocess
import sys
import threading
import time

import pytest

from memgraph import Memory
from memgraph.models import local
from tests.helpers import texts

KITTEN = "Ontem eu adotei um gatinho no abrigo."
PORTUGUESE = [
    KITTEN,
    "A fatura do cartão está atrasada de novo.",
    "Minha irmã trabalha num hospital em Recife.",
    "Não gosto de café sem açúcar.",
    "Vou correr a maratona em setembro.",
    "O carro quebrou na estrada ontem à noite.",
    "Estou aprendendo a tocar violão.",
    "Nós pintamos a cozinha de amarelo.",
    "A reunião com o chefe foi adiada.",
    "Meu avô nasceu numa aldeia perto do mar.",
    "Preciso renovar o passaporte antes da viagem.",
    "Choveu a semana inteira aqui na cidade.",
]


def model_of(memory):
    return memory._store.storage.index.embedder()[0]


def is_moving(status):
    return any(reason.startswith("reembed") for reason in status.reasons)


def best(memory, query="Do I have a pet?", user_id="ana"):
    found = memory.recall(query, user_id=user_id, mode="vector", k=1)
    assert not found.trace.degraded
    return texts(found)


@pytest.mark.conformance
def test_a_store_moves_by_itself_and_others_follow(open_memory, caplog):
    memory, other = open_memory(), open_memory(tenant="other")
    other.add(["I adopted a kitten", "The invoice is overdue"], user_id="bo")
    assert best(other, user_id="bo") == ["I adopted a kitten"]
    memory.add(PORTUGUESE, user_id="ana")
    assert not is_moving(memory.flush())
    assert model_of(memory) == local.MULTILINGUAL and "multilingual" in caplog.text
    assert best(memory) == best(open_memory()) == [KITTEN]
    assert best(other, "Tenho um bicho de estimação?", "bo") == ["I adopted a kitten"]


def test_recall_goes_on_while_the_model_is_fetched_and_the_store_moves(open_memory, monkeypatch):
    fetching, arrived, fetch = threading.Event(), threading.Event(), local._multilingual

    def slowly(folder):
        fetching.set()
        assert arrived.wait(60)
        return fetch(folder)

    monkeypatch.setattr(local, "_multilingual", slowly)
    memory = open_memory(background=True)
    memory.add(PORTUGUESE, user_id="ana")
    assert fetching.wait(60)
    assert best(memory, KITTEN) == [KITTEN]
    arrived.set()
    deadline = time.monotonic() + 600
    while model_of(memory) != local.MULTILINGUAL and time.monotonic() < deadline:
        assert best(memory, KITTEN) == [KITTEN]
    assert best(memory) == [KITTEN]


def test_the_move_waits_for_a_download_that_fails(memory, monkeypatch):
    def offline(folder):
        raise ConnectionError("no route to the hub")

    memory.add(PORTUGUESE, user_id="ana")
    with monkeypatch.context() as patch:
        patch.setattr(local, "_multilingual", offline)
        status = memory.flush()
        assert is_moving(status) and not status.failed and "no route" in status.warnings[0]
        assert best(memory, KITTEN) == [KITTEN]
    assert memory.flush().warnings == [] and model_of(memory) == local.MULTILINGUAL


def test_a_named_embedder_stays_even_when_another_process_names_none(open_memory):
    named = open_memory(embeddings="local")
    for memory in (named, open_memory()):
        memory.add(PORTUGUESE, user_id="ana")
        assert not is_moving(memory.flush()) and model_of(memory) == local.DEFAULT


def test_a_flush_moves_a_store_whose_talk_is_already_embedded(memory, monkeypatch):
    memory.add(PORTUGUESE, user_id="ana")
    with monkeypatch.context() as patch:
        patch.setattr("memgraph.write.languages.FEWEST", 1000)
        memory.flush()
    memory.flush()
    assert model_of(memory) == local.MULTILINGUAL


@pytest.mark.parametrize(
    "talk",
    [
        [*PORTUGUESE[:4], *(f"I have been to the office {n} times." for n in range(20))],
        [f"def load_{n}(path): return json.loads(path.read_text())" for n in range(20)],
        [f"ERR_{n} 0x{n}f /var/log/app.log 500 GET /api/v{n}" for n in range(20)],
    ],
    ids=["a few sentences", "code", "logs"],
)
def test_english_talk_stays_on_the_english_model(memory, talk):
    memory.add(talk, user_id="ana")
    assert not is_moving(memory.flush()) and model_of(memory) == local.DEFAULT


INFLECTED = [
    ("اشتريت الكتب من المكتبة أمس", "مكتبة"),
    ("Vi har købt to hunde til børnene i går", "hunden"),
    ("Wir haben die alten Häuser am Fluss verkauft", "Haus"),
    ("Χθες περπάτησα στους παλιούς δρόμους", "δρόμος"),
    ("Ayer compramos unas canciones nuevas para la fiesta", "canción"),
    ("Asun nykyään isossa talossa järven rannalla", "talo"),
    ("Nous avons vendu les chevaux de la ferme", "cheval"),
    ("Tegnap a kertben olvastam egy könyvet", "kert"),
    ("Ieri ho comprato due biciclette nuove", "bicicletta"),
    ("Gisteren hebben we twee nieuwe boeken gekocht", "boek"),
    ("Jeg kjøpte noen nye biler i fjor", "bilen"),
    ("Am vizitat orașele din nordul țării", "oraș"),
    ("Вчера я купила красную машину", "машина"),
    ("Igår köpte vi två nya stolar till köket", "stolen"),
    ("நான் நேற்று புத்தகங்கள் வாங்கினேன்", "புத்தகம்"),
    ("Dün okuldan yeni kitaplar aldım", "kitap"),
    ("Ontem eu fiz um bolo", "fez"),
]


@pytest.mark.conformance
def test_one_word_finds_its_other_forms_in_every_language(memory):
    memory.add([said for said, _ in INFLECTED], user_id="ana")
    found = {
        query: texts(memory.recall(query, user_id="ana", mode="keyword", k=1))
        for _, query in INFLECTED
    }
    assert found == {query: [said] for said, query in INFLECTED}


def test_an_older_store_gets_its_stems(store, monkeypatch):
    from memgraph.store.sql.refiling import add_stems

    said = "Wir haben die alten Häuser am Fluss verkauft"
    with monkeypatch.context() as patch, Memory(store, background=False) as memory:
        patch.setattr("memgraph.store.encoding.filed_stems", lambda text: [])
        memory.add(said, user_id="ana")
        assert texts(memory.recall("Häuser", user_id="ana", mode="keyword")) == [said]
    with Memory(store, background=False) as memory:
        with memory._store.storage.index._db.write() as sql:
            add_stems(sql)
        assert texts(memory.recall("Haus", user_id="ana", mode="keyword")) == [said]


def test_a_recall_does_not_load_the_language_identifier(memory, store):
    memory.add([said for said, _ in INFLECTED[:4]], user_id="ana")
    program = """if True:
        import sys
        from memgraph import Memory
        with Memory(sys.argv[1], background=False) as memory:
            memory.add("I have sold the house.", user_id="ana")
            assert memory.recall("Wer hat das Haus verkauft?", user_id="ana").hits
        assert not {"py3langid", "onnx"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program, store], check=True)
