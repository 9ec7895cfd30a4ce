"""What an agent is told without asking: standing memory, and what a conversation opens with."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from memgraph.core.kinds import KINDS
from memgraph.core.records import Record, now
from memgraph.recall import review
from memgraph.recall.briefing import continuity, skills
from memgraph.recall.briefing.layout import Entry, Layout, Section, entries, in_turn
from memgraph.store.user import UserStore

DUE_WITHIN = timedelta(days=7)

# The most that a section takes of the budget. The profile takes all that they leave.
STATES_SHARE = 0.1
DUE_SHARE = 0.2
LAST_CONVERSATION_SHARE = 0.35
RECENT_SHARE = 0.2
SKILLS_SHARE = 0.8


@dataclass(frozen=True)
class Present:
    """Where the conversation takes place, and what its prompt has already."""

    items: Sequence[str] = ()  # ids and texts
    session_id: str | None = None
    scope: str | None = None


def standing(users: Sequence[UserStore], present: Present) -> Layout:
    """What holds from turn to turn: instructions, pins, the profile, states and what is due.

    The first owner is the user. Of the others, only instructions and pins are shown.
    """
    user, in_prompt = users[0], set(present.items)
    layout = always(users, present.scope)

    def is_shown_already(record: Record) -> bool:
        sources_in_prompt = bool(record.sources) and in_prompt.issuperset(record.sources)
        return record.pinned or sources_in_prompt

    def section(heading: str, records: list[Record], share: float | None) -> Section:
        fresh = [record for record in records if not is_shown_already(record)]
        return Section(heading, entries(user, fresh), share)

    traits, states = review.traits_and_states(user, present.scope)
    horizon = str(_today(user) + DUE_WITHIN)
    plans = review.upcoming(user, present.scope)
    due = [plan for plan in plans if review.begins(plan) <= horizon]
    layout.sections = [
        section("Profile", traits, share=None),
        section("For now", states, STATES_SHARE),
        section("Coming up", due, DUE_SHARE),
    ]
    return layout


def always(users: Sequence[UserStore], scope: str | None) -> Layout:
    """Every owner's instructions and pins. A mark tells them from the same record shown as any."""
    instructions: list[list[Entry]] = []  # a list for each owner
    pinned: list[list[Entry]] = []
    for owner in users:
        whose = None if owner is users[0] else owner.id
        records = review.always(owner, scope)
        for found, is_order in ((instructions, True), (pinned, False)):
            own = [record for record in records if KINDS[record.kind].order == is_order]
            found.append(
                [line._replace(mark=f"!{line.mark}") for line in entries(owner, own, whose)]
            )
    return Layout(in_turn(instructions), in_turn(pinned))


def opening(user: UserStore, present: Present, share: float) -> list[Section]:
    """Where the last conversation stopped, and what else happened today and yesterday."""
    today = _today(user)
    last = continuity.last_conversation(user, present.items, present.session_id, present.scope)
    told = set(present.items) | {entry.mark for entry in last.entries}
    episodes = [
        record
        for record in reversed(user.shown(present.scope))
        if record.kind == "episode"
        and (today - record.timestamp.date()).days in (0, 1)
        and record.is_current()
        and not (record.id in told or told.issuperset(record.sources))
    ]
    return [
        Section(last.heading, last.entries, share),
        Section("Today and yesterday", entries(user, episodes), RECENT_SHARE),
    ]


def skills_for(users: Sequence[UserStore], task: str | None, scope: str | None) -> Section:
    fitting = skills.fitting(users, task, scope) if task else []
    lines: list[Entry] = []
    for owner, skill in fitting:
        lines += entries(owner, [skill])
    return Section("Skills", lines, SKILLS_SHARE)


def briefing(users: Sequence[UserStore], task: str | None, budget: int, present: Present) -> str:
    """All of it in one text, for a host that asks once, at the start of a conversation."""
    layout = standing(users, present)
    layout.sections += opening(users[0], present, LAST_CONVERSATION_SHARE)
    layout.sections.append(skills_for(users, task, present.scope))
    return layout.fit(budget, budget, users[0].settings.token_counter).text


def _today(user: UserStore) -> date:
    return now().astimezone(user.settings.timezone).date()
