"""The folder of an application's own prompts."""

import pytest

from memgraph import InputError


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("extraction.md", "Rename it extract.md"),
        ("Extract.MD", "Rename it extract.md"),
        ("extract-plain.md", "Rename it extract_plain.md"),
        ("extract.md.txt", "Rename it extract.md"),
        ("judge.txt", "Rename it judge.md"),
        ("mine.md", "one of these names: answer.md"),
        ("scene.md", "digest.md"),
    ],
)
def test_a_misnamed_prompt_is_an_error_that_names_it(open_memory, tmp_path, name, advice):
    (tmp_path / name).write_text("Only diets.")
    with pytest.raises(InputError, match=f"{name} has no prompt's name.*{advice}"):
        open_memory(prompts=tmp_path)


def test_other_files_may_lie_beside_the_prompts(open_memory, tmp_path):
    for name in ("extract.md", "extract.md~", "._extract.md", "README.md", "judge.py", "todo.txt"):
        (tmp_path / name).write_text("Only diets.")
    open_memory(prompts=tmp_path)
