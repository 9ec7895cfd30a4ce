"""A coding agent's memory across two repositories whose rules contradict each other.

Set MEMGRAPH_MODEL=openai:gpt-4.1-mini, say.
"""

import os

from memgraph import Memory

SESSIONS = {
    "blog": (
        "2026-03-09T10:00",
        [
            ("user", "Fix the broken link in the footer and ship it."),
            ("assistant", "Fixed in layouts/footer.html. Shall I open a pull request?"),
            (
                "user",
                "No need, in this repo we push straight to main and Netlify deploys it. "
                "Just run `hugo --minify` first to check that it builds.",
            ),
            ("assistant", "It builds, and it is pushed. The old link is red in the diff."),
            (
                "user",
                "I'm red-green colour-blind, so whatever we're working on, never tell me "
                "things by colour alone.",
            ),
            ("assistant", "Understood. The old link is the line that starts with a minus."),
        ],
    ),
    "payments": (
        "2026-03-10T14:00",
        [
            ("user", "Add a retry to the refund webhook."),
            ("assistant", "Added in webhooks/refund.py, with three attempts. Shall I push it?"),
            (
                "user",
                "Never push to main here. Every change needs a pull request that Priya reviews. "
                "Run the tests with `make check`, since plain pytest skips the ledger suite.",
            ),
            ("assistant", "`make check` passes. I opened pull request 212 for Priya."),
            ("user", "Thanks. By the way, I've moved to Porto, so I'm on Lisbon time now."),
            ("assistant", "Noted."),
        ],
    ),
}


def main(model):
    with Memory(":memory:", model=model, background=False) as memory:
        for repository, (time, messages) in SESSIONS.items():
            # The repository's name is the scope.
            memory.add(messages, user_id="ana", session_id=time, timestamp=time, scope=repository)
            if reasons := memory.flush().reasons:
                raise SystemExit("\n".join(reasons))

        # What the agent's model is told when a later session opens in each repository.
        for repository in SESSIONS:
            turn = memory.for_turn("Commit this and push it.", user_id="ana", scope=repository)
            print(f"== {repository}", *turn.messages, sep="\n")


if __name__ == "__main__":
    main(os.environ["MEMGRAPH_MODEL"])
