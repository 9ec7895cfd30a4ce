"""The manual is short and complete, its examples run as written, and its links lead somewhere."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import typer.main

from memgraph import Memory
from memgraph.apps.cli import app
from memgraph.core.kinds import KINDS
from memgraph.core.settings import Settings
from memgraph.memory.tools import STANDALONE
from memgraph.recall.search.signals import weights_with
from tests.apps.hub.stores import serving
from tests.commands import in_this_process, shell_words
from tests.conftest import ROOT
from tests.docs.test_names_agree import CALLS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
POSTGRES = "postgresql://memgraph:PASSWORD@db.example.com/app"
SERVER = "http://127.0.0.1:8377"


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def commands(page):
    """Those that use memgraph. Installing, and the benchmarks, take minutes."""
    lines = blocks(page, "sh").splitlines()
    return [line for line in lines if line.startswith(("memgraph ", "export ", "curl "))]


def each(pages):
    def case(page):
        marks = [pytest.mark.postgres] if POSTGRES in page.read_text("utf-8") else []
        return pytest.param(page, id=page.stem, marks=marks)

    return pytest.mark.parametrize("page", list(map(case, pages)))


@pytest.fixture
def local(request, tmp_path, monkeypatch):
    """Moves to an empty folder, and gives a function that points an example at our own database."""
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    Path("docs").mkdir()  # an example syncs it, and the whole manual would take long to embed
    Path("docs/page.md").write_text("# Garden\n\nThe quince is pruned in February.\n")

    def point(text):
        url = request.getfixturevalue("postgres").empty_store() if POSTGRES in text else ""
        return text.replace(POSTGRES, url)

    return point


# The tutorial has a test of its own, which also compares its output.
@each(page for page in PAGES if blocks(page, "python") and page.stem != "tutorial")
def test_the_python_runs(page, local, hosted, capsys):
    names = {"client": object()}  # the reader's own, in Agent Framework
    program = local(blocks(page, "python"))  # this skips a page that needs a missing server
    try:
        # Nothing is downloaded until it is embedded, and the example does not go that far.
        exec(program, names)
    finally:
        if "memory" in names:
            names["memory"].close()
    if page.stem == "README":
        assert "a cat called Miso" in capsys.readouterr().out


@each(page for page in PAGES if commands(page))
def test_the_commands_run(page, local, home):
    Memory("memory.db", background=False).close()
    environment = {"CLAUDE_CONFIG_DIR": ""}  # it would outrank HOME

    def memgraph(*arguments):
        done = in_this_process(arguments, "", environment)
        assert done.returncode == 0, (arguments, done.stderr)
        return done.stdout

    for line in local("\n".join(commands(page))).splitlines():
        if " ID " in line:  # the reader takes it from the list
            (key,) = json.loads(memgraph("key", "list", "--tenant", "acme", "--json"))
            line = line.replace(" ID ", f" {key['id']} ")
        if (shown := "$(memgraph key show)") in line:
            line = line.replace(shown, memgraph("key", "show").strip())
        program, *arguments = shell_words(line)
        if program == "export":
            environment |= (setting.split("=", 1) for setting in arguments)
        elif program == "curl":
            with Memory("memory.db", background=False) as memory, serving(memory) as url:
                curl = ["curl", "--fail", *(own.replace(SERVER, url) for own in arguments)]
                subprocess.run(curl, check=True, timeout=60)
        elif arguments[:2] == ["key", "link"]:
            with Memory("memory.db", background=False) as memory, serving(memory) as url:
                memgraph(*arguments, "--url", url)
        elif arguments[0] in ("serve", "studio"):  # these never end, so they are only parsed
            name, *options = arguments
            typer.main.get_command(app).commands[name].make_context(name, options)
        else:
            memgraph(*arguments)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            slugs = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
            assert anchor in slugs


def test_the_manual_is_short():
    """Code and the rules of tables count too, as they do for `wc -w`."""
    assert len(PAGES) <= 15
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= 20_000


def test_the_readme_links_every_page():
    readme, *others = PAGES
    assert [
        own.name for own in others if f"(docs/{own.name})" not in readme.read_text("utf-8")
    ] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api", CALLS),
        ("concepts", KINDS),
        ("configuration", Settings.model_fields),
        ("recall", weights_with({})),
        ("serving", [tool.name for tool in STANDALONE]),
    ],
)
def test_a_page_names_all_that_it_lists(page, names):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert [name for name in names if not re.search(rf"`{name}[`=]", text)] == []
