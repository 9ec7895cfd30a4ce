"""An import may leave out the details that `kinds` calls optional, and learning must go on."""

import json

from memgraph.formats import export, import_
from tests.write.test_skills import learn, skills


def test_learning_goes_on_after_an_import_without_the_optional_details(open_memory, tmp_path):
    learn(source := open_memory(), 3)
    export(source, path := tmp_path / "all.jsonl")
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for line in lines:
        for name in ("tasks", "basis", "unreviewed"):
            line.get("record", {}).get("details", {}).pop(name, None)
    path.write_text("\n".join(map(json.dumps, lines)), "utf-8")

    import_(memory := open_memory(tmp_path / "other.db"), path)
    (case,) = learn(memory, 1)
    assert memory.status().reasons == []
    assert any(case.id in skill.sources for skill in skills(memory))
