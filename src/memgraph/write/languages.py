"""Moves a store with no embedder named to the multilingual one, once its talk calls for that."""

import logging
import math
import time

from memgraph.core.errors import ModelError
from memgraph.core.language.identifying import is_foreign
from memgraph.store.protocol import Changes, Job, Progress
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore

logger = logging.getLogger("memgraph")

JOB = "reembed"
SAMPLE = 100  # a user's latest records
GLANCE = 10  # of those; all that is read after a write, unless one is in another language
# Of the sample. A few quotations or greetings are not worth a download.
FEWEST, LEAST_SHARE = 10, 0.2
MOST_USERS = 10  # that a flush looks at
RETRY_SECONDS = 600
_OBSTACLE = "embedder_move_obstacle"  # a property of the store


def notice(user: UserStore) -> None:
    """After a write: queue the move, if this user's latest talk calls for it."""
    if _may_queue(user) and any(map(is_foreign, _latest(user, GLANCE))):
        _queue_if_foreign(user)


def survey(users: list[UserStore]) -> None:
    """The same for talk of any age, such as an older release stored."""
    for user in users[:: math.ceil(len(users) / MOST_USERS) or 1]:
        if _may_queue(user):
            _queue_if_foreign(user)


def move(user: UserStore, job: Job) -> None:
    """One step of the move. A model that cannot be had is waited for: the old one still serves."""
    obstacle = None
    try:
        progress = Progress(job, job.cursor, done=user.vectorizer.move_on())
    except ModelError as error:
        obstacle = str(error)
        logger.warning("The move to the multilingual embedder will be tried again. %s", error)
        progress = Progress(job, job.cursor, done=False, resume_at=time.time() + RETRY_SECONDS)
    user.storage.properties.set(_OBSTACLE, obstacle)
    user.commit(Changes(progress=progress))


def warnings(store: TenantStore) -> list[str]:
    obstacle = store.storage.properties.get(_OBSTACLE)
    if obstacle and store.vectorizer.may_move():
        return [f"The move to the multilingual embedder is waiting. {obstacle}"]
    return []


def _may_queue(user: UserStore) -> bool:
    if not user.vectorizer.may_move():
        return False
    return not user.storage.jobs.any_due(user.owner.tenant, None, JOB, math.inf)


def _queue_if_foreign(user: UserStore) -> None:
    texts = _latest(user, SAMPLE)
    if len(texts) < FEWEST:
        return
    if sum(map(is_foreign, texts)) >= max(FEWEST, LEAST_SHARE * len(texts)):
        logger.warning(
            "This store has talk that is not in English, so it is moving to the multilingual "
            "embedder, which is downloaded once. Recall goes on meanwhile."
        )
        user.storage.jobs.queue(user.owner, JOB)


def _latest(user: UserStore, count: int) -> list[str]:
    """What was said or given, and not what a tool returned or a model made of it."""
    latest = user.storage.records.scan(user.owner, None, after=None, limit=-count)
    return [own.text for _, own in latest if own.role != "tool" and not own.sources]
