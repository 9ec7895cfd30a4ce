"""Several similar tasks become one skill, which the next such task is told about."""

from memgraph import Memory


def emailed(request: str) -> list[dict]:
    calls = [
        {"name": "find_contact", "args": {"name": "…"}},
        {"name": "send_email", "args": {"to": "…"}},
    ]
    return [{"role": "user", "content": request}, {"role": "assistant", "tool_calls": calls}]


with Memory(":memory:") as memory:
    for request in (
        "Email Bram the report",
        "Email Ines the agenda",
        "Send Noor an email with the minutes",
    ):
        memory.add_case(emailed(request), user_id="ana", outcome="success")
    memory.flush()
    print(memory.briefing(user_id="ana", task="Email Priya the budget"))
