"""Commits what consolidation has decided, in one transaction with the reading's progress."""

import logging
from collections import Counter
from dataclasses import replace

from memgraph.core.errors import StaleWriteError
from memgraph.core.kinds import MERGING, OnConflict
from memgraph.core.payloads import Details
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import hiding
from memgraph.write.consolidation.state import Decision
from memgraph.write.learning import feedback

logger = logging.getLogger("memgraph")

JUDGE_ATTEMPTS = 2  # while other writes keep getting in first; then the verdict is put off


def attempt(user: UserStore, decided: Decision, policy: OnConflict, changes: Changes) -> bool:
    """False if another write got in first, so that consolidation has to decide again.

    Raises:
        StaleWriteError: Somebody else has taken over the talk that was read.
    """
    if error := decided["model_error"]:
        logger.warning(
            "New memories are stored, and will be checked for conflicts later. %s", error
        )
        for record in decided["added"]:
            if record.kind in MERGING:
                Details(record).unjudged = policy
    whole = replace(
        changes,
        added=decided["added"],
        updated=decided["updated"],
        based_on=decided["based_on"],
        follow_up="judge" if error else None,
        tally=Counter(changes.tally) + Counter(dict(decided["cost"])),
    )
    try:
        user.commit(hiding.with_hiding(user, feedback.with_learning(whole)))
    except StaleWriteError:
        if _is_taken_over(user, changes):
            raise
        return False
    return True


def _is_taken_over(user: UserStore, changes: Changes) -> bool:
    if changes.progress:
        return not user.storage.jobs.renew(changes.progress.job, user.settings.lease_seconds)
    waiting = {(stretch.session_id, stretch.cursor) for stretch in user.unread()}
    return any((own.session_id, own.cursor) not in waiting for own in changes.taken)
