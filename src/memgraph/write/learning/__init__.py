"""Procedural memory: the job that reviews each new case and updates the skill it belongs to."""

from typing import Literal

from pydantic import BaseModel, Field

from memgraph.core.errors import ModelError, NotFoundError
from memgraph.core.payloads import Case, Skill, SkillWording
from memgraph.core.records import Record, close
from memgraph.core.results import Usage
from memgraph.models.chat import Chat
from memgraph.store.protocol import Changes, Job, Progress
from memgraph.store.user import UserStore
from memgraph.write.learning import cases, skills

NEIGHBOURS = 20  # the closest cases, which are weighed for a new one's cluster
ALIKE = 0.58  # the mean of the intents' closeness and the share of tools in common
WITHOUT_TOOLS = 0.5  # stands for that share where a case has none: it counts neither way


class Review(BaseModel):
    """The reply that prompts/case.md asks for."""

    outcome: Literal["success", "partial", "failure"]
    quality: float = Field(ge=0, le=1)


def revise(user: UserStore, id: str, outcome: object, feedback: object) -> Record:
    """Feedback makes a new version of the case, whichever version the id names."""

    def plan() -> Changes:
        known = [record for record in user.memories() if record.kind == "case"]
        task = next((Case(case).task for case in known if case.id == id), None)
        if task is None:
            raise NotFoundError(
                f"This user has no case with the id {id!r}. `list` shows the ids.", "id"
            )
        versions = [case for case in known if Case(case).task == task]
        # A later one rests on feedback that has been withdrawn.
        *_, latest = list(filter(cases.is_open, versions)) or versions
        new = cases.graded(latest, outcome, feedback)
        if new.reason == "revised":  # by a version that has been erased
            new.valid_until = new.closed_at = new.superseded_by = new.reason = None
        return _revision(latest, new)

    _, (revised,) = user.change(plan)
    return revised


def learn(user: UserStore, chat: Chat | None, job: Job) -> None:
    """Take the job's next case: have its feedback weighed, or else update its skill."""
    user.catch_up_vectors()
    with user.index() as index:
        version = index.version.memories
        waiting = {
            number: record
            for number, record in index.shown().items()
            if number > job.cursor and cases.is_open(record)
        }
    number = min(waiting, default=job.cursor)
    case, usage, fault = waiting.get(number), Usage(), None
    if case is None:
        changes = Changes()
    elif Case(case).unreviewed and chat:
        # The revision is a new case, which this job comes to in its turn.
        review = chat.ask("case", cases.for_prompt(case), Review, usage)
        changes = _revision(case, cases.graded(case, review.outcome, None, quality=review.quality))
    else:
        changes, fault = _update_skill(user, chat, case, usage)
    changes.based_on, changes.tally = version, dict(usage)
    # After a fault the skill is stored in plain words, and the job stays queued to word it again.
    if not fault:
        changes.progress = Progress(job, number, done=len(waiting) <= 1 and not changes.follow_up)
    user.commit(changes)
    if fault:
        raise fault


def _revision(old: Record, new: Record) -> Changes:
    new, closed = cases.revision(old, new)
    return Changes(added=[new], updated=[closed], follow_up="learn")


def _cluster(user: UserStore, case: Record) -> tuple[list[Record], list[Record]]:
    """The cases of its kind of task, oldest first, and the skills that they have made so far."""
    embedder = user.vectorizer.embedder
    vector, closeness = embedder.documents([Case(case).intent])[0], embedder.scale()
    with user.index() as index:
        found = index.nearest(
            vector, index.peers(case, ["case"]) & ~index.hidden, NEIGHBOURS, current=True
        )
        near = [(index.memories[number], cosine) for number, cosine in found.items()]
        known = list(index.shown().values())
    tasks = {Case(case).task}
    for other, cosine in near:
        if (closeness(cosine) + _shared_tools(case, other)) / 2 >= ALIKE:
            tasks.add(Case(other).task)

    # A retired skill counts, since a success revives it.
    latest = [own for own in known if own.kind == "skill" and own.reason in (None, "retired")]
    earlier_skills = [skill for skill in latest if not tasks.isdisjoint(Skill(skill).tasks)]
    for skill in earlier_skills:
        tasks.update(Skill(skill).tasks)
    cluster = [own for own in known if cases.is_open(own) and Case(own).task in tasks]
    cluster.sort(key=lambda record: record.timestamp)
    return skills.latest(cluster), earlier_skills


def _shared_tools(case: Record, other: Record) -> float:
    ours, theirs = skills.tools(case), skills.tools(other)
    if not (ours and theirs):
        return WITHOUT_TOOLS
    return len(ours & theirs) / min(len(ours), len(theirs))


def _update_skill(
    user: UserStore, chat: Chat | None, case: Record, usage: Usage
) -> tuple[Changes, ModelError | None]:
    """The skill's next version, if it needs one, and the model's fault, if it could not word it."""
    cluster, earlier = _cluster(user, case)
    if not (earlier or skills.enough(cluster)):
        return Changes(), None
    previous = Skill(earlier[-1] if earlier else None)
    outline = skills.outline(cluster)
    wording = plain = outline.wording
    basis, fault = None, None  # the basis is the plain wording that the model has reworded
    # The model is asked again only when the route or the pitfalls have changed.
    if previous.basis == plain:
        wording, basis = previous.wording, plain
    elif chat and not skills.worn_out(cluster):
        try:
            wording, basis = skills.reword(chat, cluster, outline, usage), plain
        except ModelError as error:
            fault = error
    same_cases = len(earlier) == 1 and earlier[0].sources == [member.id for member in cluster]
    if same_cases and previous.basis == basis:
        return Changes(), fault

    skill = _next_version(case, cluster, earlier, wording)
    Skill(skill).basis = basis
    if chat and basis:
        skill.made_by = chat.signature("skill")
    if skills.worn_out(cluster):
        close(skill, skill.timestamp, None, "retired")
    closed = [
        close(old.model_copy(), old.valid_until or skill.timestamp, skill, "revised")
        for old in earlier
    ]
    return Changes(added=[skill], updated=closed), fault


def _next_version(
    case: Record, cluster: list[Record], earlier: list[Record], wording: SkillWording
) -> Record:
    of_one_agent = all(member.agent_id == case.agent_id for member in cluster)
    return Record(
        kind="skill",
        text=skills.text(wording),
        user_id=case.user_id,
        scope=case.scope,
        timestamp=max(record.timestamp for record in cluster + earlier),
        sources=[member.id for member in cluster],
        agent_id=case.agent_id if of_one_agent else None,
        details={
            **wording,
            "version": 1 + max((Skill(old).version for old in earlier), default=0),
            "maturity": skills.maturity(cluster),
            "tasks": [Case(member).task for member in cluster],
        },
    )
