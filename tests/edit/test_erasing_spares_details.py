"""A phrase is looked for in people's words, and not in what memory notes for its own use."""

import pytest

from memgraph.formats import sync
from tests.helpers import texts


@pytest.fixture
def note(memory, tmp_path):
    (folder := tmp_path / "mariana" / "notes").mkdir(parents=True)
    (folder / "garden.md").write_text("The quince is pruned in February.\n\nMariana gave me seeds.")
    sync(memory, folder, user_id="ana")
    return next(iter(memory.list(user_id="ana")))


def test_a_phrase_in_the_folders_path_does_not_take_every_note(memory, note):
    memory.forget(user_id="ana", matching="Mariana")
    assert texts(memory.list(user_id="ana")) == [note.text]


@pytest.mark.parametrize("detail", ["digest", "version"])
def test_a_number_that_happens_to_be_in_a_hash_or_a_time_takes_nothing(memory, note, detail):
    assert memory.forget(user_id="ana", matching=note.details[detail][:4]).erased == {}


def test_a_files_own_name_takes_its_notes(memory, note):
    assert memory.forget(user_id="ana", matching="garden").erased == {"note": 2}
