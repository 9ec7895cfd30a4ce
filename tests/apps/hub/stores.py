"""The stores that the hub is tried on, and a server for them in this process."""

import socket
import threading
import zlib
from contextlib import contextmanager
from datetime import datetime, timedelta

import uvicorn
from langchain_core.embeddings import Embeddings

from memgraph.apps import web
from memgraph.apps.web.access import Access, Options
from tests.helpers import eventually, said
from tests.scripted import capable, item

VIEWS = ["search", "digest", "threads", "timeline", "profile", "tasks", "lessons", "skills"]
VIEWS += ["graph", "forget", "jobs"]
USERS = 300
MESSAGES = 3000
FAILING = ["user-007", "user-150", "user-298"]
TOPICS = ["kiln", "bees", "sourdough", "tram", "oboe", "tax return", "allotment"]


class Words(Embeddings):
    """A fake embedder, to which texts are close if they share words."""

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        vector = [0.01] + [0.0] * 63
        for word in text.lower().split():
            vector[zlib.crc32(word.strip(".,?!").encode()) % len(vector)] += 1
        return vector


@contextmanager
def serving(memory):
    """Yields the URL. The server closes the memory."""
    access = Access(memory, Options("default", None, (), 10 << 20, 1_000_000, keyless=True))
    server = uvicorn.Server(uvicorn.Config(web.create_app(access), log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def fact(memory, user, day, subject, predicate, value, **options):
    text = f"{subject} {predicate.replace('_', ' ')} {value}."
    triple = {"subject": subject, "predicate": predicate, "object": value}
    return memory.remember(text, user_id=user, timestamp=day, **triple, **options)


# In the page's pixels. An edge's line runs from one end, through its corners, to the other.
_DRAWN = """() => {
    const frame = document.querySelector(".graph");
    const cy = frame?._cyreg?.cy;
    if (!cy || document.querySelector("[aria-busy]")) return null;
    const { left, top } = frame.getBoundingClientRect();
    const at = ({ x, y }) => [left + cy.pan().x + x * cy.zoom(), top + cy.pan().y + y * cy.zoom()];
    const box = ({ x, y }, width, height) =>
        [-1, 1].flatMap((side) => at({ x: x + (side * width) / 2, y: y + (side * height) / 2 }));
    const node = (own) =>
        [own.data("name"), box(own.position(), own.outerWidth(), own.outerHeight())];
    const edge = (own) => ({
        ends: [own.source().data("name"), own.target().data("name")],
        label: own.data("label"),
        box: box(own.midpoint(), own.data("width"), 12),
        line: [own.sourceEndpoint(), ...(own.segmentPoints() ?? []), own.targetEndpoint()].map(at),
        colour: own.style("line-color"),
    });
    return { nodes: Object.fromEntries(cy.nodes().map(node)), edges: cy.edges().map(edge) };
}"""


def drawn(page):
    """What the graph's canvas has: each node's box by its name, and the edges."""
    eventually(lambda: page.evaluate(_DRAWN))
    return page.evaluate(_DRAWN)


def converse(memory, user, session, *requests, after=(), **options):
    """As a host does that calls `for_turn`, and gives no ids. It returns the thread."""
    thread, whose = list(after), {"user_id": user, "session_id": session}
    for request in requests:
        thread.append({"role": "user", "content": request})
        memory.for_turn(thread, **whose, **options)
        thread.append({"role": "assistant", "content": f"Noted, in turn {len(thread) // 2 + 1}."})
        memory.add(thread, **whose)
    return thread


def complain(memory, user, request, feedback):
    call = {"name": "export_report", "args": {"basis": "accrual"}}
    task = [
        {"role": "user", "content": request},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "Exported"},
    ]
    return memory.add_case(task, user_id=user, outcome=False, feedback=feedback)


def long_history(open_memory, user):
    """More than a briefing has room for, so that some of it is condensed."""
    work = "for the survey, the drawings, the permits and two long visits to the site"
    lines = [f"I billed client {n} {1000 + 37 * n} euros {work}" for n in range(240)]
    items = (item(line, line.replace("I", "The user"), "event") for line in lines)
    memory = open_memory(model=capable(*items), embeddings=Words())
    start = datetime.fromisoformat("2025-01-01T09:00")
    talk = [said(line, str(start + timedelta(days=n // 8 * 7))) for n, line in enumerate(lines)]
    memory.add(talk, user_id=user, session_id="billing")
    memory.flush()


def unreliable():
    """A model that cannot read "gibberish"."""

    def extract(data):
        return "no JSON" if "gibberish" in str(data["messages"]) else {"memories": []}

    return capable(extract=extract)


def year_of_talk(year, count, days):
    start, step = datetime.fromisoformat(f"{year}-01-01T08:00"), timedelta(days=days) / count
    return [
        said(f"Entry {year}/{n} is about the {TOPICS[n % len(TOPICS)]}.", str(start + n * step))
        for n in range(count)
    ]


def crowd(memory):
    """300 users, of whom three have a failed job. Ana's talk of 2025 arrives after that of 2026."""
    memory.add(year_of_talk(2026, MESSAGES * 2 // 5, 180), user_id="ana")
    memory.add(year_of_talk(2025, MESSAGES * 3 // 5, 364), user_id="ana")
    for number in range(1, USERS):
        user = f"user-{number:03}"
        memory.add("Some gibberish." if user in FAILING else "I keep bees.", user_id=user)
    for user in [*FAILING, "user-001"]:  # the last costs tokens, and succeeds
        memory.flush(user_id=user)


def well_connected(memory, user):
    """Over 100 edges, of which the oldest say where she lived."""
    fact(memory, user, "2025-02-01", "Ana", "lives_in", "São Paulo")
    fact(memory, user, "2026-01-15", "Ana", "lives_in", "Olinda")
    fact(memory, user, "2025-02-02", "São Paulo", "also_known_as", "Sampa")
    fact(memory, user, "2025-02-03", "São Paulo", "lies_on", "the Tietê")
    fact(memory, user, "2025-03-01", "Ana", "has_sister", "Lia Moreira")
    fact(memory, user, "2025-03-02", "Lia Moreira", "is_allergic_to", "peanuts")
    fact(memory, user, "2025-03-03", "Ana", "has_cousin", "Rui Moreira")
    for number in range(100):
        day = f"2026-{2 + number // 25:02}-{1 + number % 25:02}"
        fact(memory, user, day, "Ana", "watched", f"Film {number}")
