"""Four months of talk between one person and an assistant, and what memory makes of them.

`make demo` runs this on recorded replies. For a live model, set MEMGRAPH_MODEL and run this file.
"""

import os

from memgraph import Memory

CONVERSATIONS = {
    "2026-02-09T08:40": [
        ("user", "I start at Brindle today, as a backend engineer. Any first-day advice?"),
        ("assistant", "Ask lots of questions, write down names, and go to lunch with the team."),
        ("user", "Thanks. And from now on, please keep your answers under three sentences."),
    ],
    "2026-03-14T19:15": [
        ("user", "Had to send back a curry last night, I'm allergic to peanuts. So awkward."),
        ("assistant", "Better awkward than ill. How was the rest of the evening?"),
        ("user", "Boa! Liguei para a minha avó Célia, que mora em Olinda."),
    ],
    "2026-04-20T21:30": [
        ("user", "I owe my cousin Davi 900 euros. How do I bring it up with him?"),
        ("assistant", "Raise it before he does, and offer a date for each payment."),
    ],
    "2026-06-02T12:10": [
        ("user", "Second week at Quoll, and my new boss already wants a talk from me. Help!"),
        ("assistant", "Pick one problem that you solved, and tell it as a story."),
    ],
}
ANA = {"user_id": "ana"}


def main(model):
    with Memory(":memory:", model=model, background=False) as memory:
        for step in (extraction, briefing, change, explanation, portuguese, forgetting, commitment):
            step(memory)


def heading(text):
    print(f"\n== {text}\n")


def talk(memory, time, messages):
    """Stores a conversation, and has the model read it now instead of after five idle minutes."""
    memory.add(messages, session_id=time, timestamp=time, **ANA)
    if reasons := memory.flush().reasons:
        raise SystemExit("\n".join(reasons))
    for role, text in messages:
        if role == "user":
            print(f"{time[:10]} Ana: {text}")


def ask(memory, question, k=2):
    print(f"recall({question!r}, k={k})")
    print(memory.recall(question, k=k, **ANA).context)


def extraction(memory):
    heading("What Ana told her assistant, and what the model drew from it")
    for time, messages in CONVERSATIONS.items():
        talk(memory, time, messages)
        statements = ["fact", "instruction", "event", "state", "foresight", "task"]
        for record in memory.list(kinds=statements, filter={"session_id": time}, **ANA):
            print(f"    + {record.kind}{', pinned' if record.pinned else ''}: {record.text}")


def briefing(memory):
    heading("Her instruction and her allergy reach the assistant, whatever she asks")
    request = "Plan a weekend in Madrid for me."
    print(f"for_turn({request!r}).briefing")
    print(memory.for_turn(request, **ANA).briefing)


def change(memory):
    heading("She never said that she had left Brindle, but memory has kept up")
    job = {"filter": {"predicate": "works_at"}, **ANA}
    (current,) = memory.list(**job)
    (earlier,) = memory.list(as_of="2026-03-01", **job)
    print(f"now:              {current.text}\nas of 2026-03-01: {earlier.text}\nhistory:")
    for record in memory.history(current.id, **ANA):
        end = f"until {record.valid_until.date()}" if record.valid_until else "current"
        print(f"    from {record.timestamp.date()}, {end}: {record.text}")
    print()
    ask(memory, "Where do I work?", k=3)


def explanation(memory):
    heading("Memory can say what became of a message, and why a fact was closed")
    (old_job,) = memory.list(as_of="2026-03-01", filter={"predicate": "works_at"}, **ANA)
    message = next(own for own in memory.list(kinds=["message"], **ANA) if "curry" in own.text)
    for record in (message, old_job):
        told = memory.explain(record.id, **ANA)
        print(f"explain({record.text!r})\n    {told.outcome}: {told.reason}")


def portuguese(memory):
    heading("What was said in Portuguese is kept, and found, in Portuguese")
    ask(memory, "Onde mora a minha avó?")


def forgetting(memory):
    heading("A request to forget hides its subject at once, and `forget` erases it")
    question = "How much do I owe Davi?"
    ask(memory, question)
    print()
    talk(memory, "2026-06-10T09:00", [("user", "Please forget what I said about owing Davi.")])
    print()
    ask(memory, question)
    requests = [record.id for record in memory.list(kinds=["forget_request"], **ANA)]
    print(f"\nforget(ids=[the request]) erased: {memory.forget(ids=requests, **ANA).erased}")
    left = [r for r in memory.list(include_ended=True, **ANA) if "900" in r.text]
    print(f"Records that still mention the debt: {len(left)}")


def commitment(memory):
    heading("A task stays open past its day, and the assistant is told so unasked")
    task = {"kind": "task", "timestamp": "2026-06-02T12:15", "due": "2026-06-09", "scope": "work"}
    slides = memory.remember("Ana must send her boss the slides.", **task, **ANA)
    print("for_turn('Good morning!').briefing, in part")
    for line in memory.for_turn("Good morning!", **ANA).briefing.splitlines():
        if "overdue" in line.lower():
            print(line)
    print(f"\nend(id, reason='done'): {memory.end(slides.id, reason='done', **ANA).reason}")


if __name__ == "__main__":
    main(os.environ["MEMGRAPH_MODEL"])
