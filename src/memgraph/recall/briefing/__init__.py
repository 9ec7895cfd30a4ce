"""What an agent is told without asking: standing memory, and what a conversation opens with."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from memgraph.core.kinds import KINDS
from memgraph.core.records import Record, now
from memgraph.recall import review
from memgraph.recall.briefing import agenda, continuity, digest, lessons, shared_lessons, skills
from memgraph.recall.briefing.layout import Entry, Fitted, Layout, Section, entries, in_turn
from memgraph.recall.briefing.present import Present as Present
from memgraph.store.index.importance import IDENTITY, importance, is_defining
from memgraph.store.user import UserStore

# Tokens, by default. The history is condensed to what the other sections leave of the briefing.
BRIEFING_TOKENS = 5000
CONTEXT_TOKENS = 1000

# The most that a section takes of the budget. The history takes all that they leave.
PROFILE_SHARE = 0.15
STATES_SHARE = 0.1
LAST_CONVERSATION_SHARE = 0.35
SKILLS_SHARE = 0.8
LESSONS_SHARE = 0.9  # the larger share is filled first
SHARED_LESSONS_SHARE = 0.3


def standing(users: Sequence[UserStore], present: Present) -> Layout:
    """The digest: what must always apply, who the user is, what is due, and then their history.

    The first owner is the user. Of the others, only instructions and pins are shown.
    """
    user, layout = users[0], always(users, present.scope)
    layout.sections = [
        Section("Profile", entries(user, _defining(user, present.scope)), PROFILE_SHARE),
        Section("For now", entries(user, _states(user, present.scope)), STATES_SHARE),
        *agenda.sections(user, present.scope),
        digest.history(user, present),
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


def opening(user: UserStore, present: Present, share: float, in_full: bool) -> Section:
    """Where the last conversation stopped: in a line, unless the user has asked."""
    last = continuity.last_conversation(user, present.items, present.session_id, present.scope)
    return Section(last.heading, last.entries if in_full else last.gist, share)


def experience(users: Sequence[UserStore], task: str | None, present: Present) -> list[Section]:
    """What like tasks have taught. Lessons quote the user, so the other owners' are left out."""
    if not task:
        return []
    user, task, scope = users[0], task[: skills.LONGEST_TASK], present.scope
    fitting: list[Entry] = []
    for owner, skill in skills.fitting(users, task, scope):
        fitting += entries(owner, [skill])
    like = lessons.like(user, task, scope)
    taught = [lesson.entry() for lesson in lessons.of(user, like, present)]
    shared = shared_lessons.fitting(user, task, like, scope)
    return [
        Section("Skills", fitting, SKILLS_SHARE),
        Section("Lessons from other users", shared, SHARED_LESSONS_SHARE),
        Section("Feedback on like tasks; heed it where it applies", taught, LESSONS_SHARE),
    ]


def briefing(
    users: Sequence[UserStore], task: str | None, budget: int, limit: int, present: Present
) -> Fitted:
    """All of it in one text, for a host that asks once, at the start of a conversation."""
    layout = standing(users, present)
    layout.sections.append(opening(users[0], present, LAST_CONVERSATION_SHARE, in_full=False))
    layout.sections += experience(users, task, present)
    return layout.fit(budget, limit, users[0].settings.token_counter)


def _defining(user: UserStore, scope: str | None) -> Iterator[Record]:
    """Who the user is. It reads no further than the section has room for."""
    with user.index() as index:
        ranked = index.by_importance()
    first = takewhile(lambda own: importance(own)[:2] >= (False, IDENTITY), ranked)
    return (own for own in first if is_defining(own) and own.is_current() and own.applies_in(scope))


def _states(user: UserStore, scope: str | None) -> list[Record]:
    kinds = [name for name, kind in KINDS.items() if kind.profile == "states"]
    with user.index() as index:
        line = index.timeline
        live = line.of_kinds(kinds) & line.applying_in(scope) & (line["ends"] > now().timestamp())
        states = [own for own in index.shown_among(live) if own.is_current() and not own.claimed_by]
    return sorted(states, key=importance, reverse=True)
