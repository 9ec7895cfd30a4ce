"""Score the answers from what an agent is given: python -m evals.quality.answers

With --model, models read, answer and mark. Without it, the run writes sheets for others to answer
and then to mark, and takes up their replies when it is run again.
"""

import argparse
import random
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from evals.quality.answers import report
from evals.quality.answers.examiners import Files, Models
from evals.quality.answers.sheets import Item, Trial, fingerprint
from evals.quality.answers.stores import Stores
from evals.quality.answers.systems import SYSTEMS, USUAL, WITH_A_MODEL
from evals.support import corpora
from evals.support.corpora.talk import Conversation
from evals.support.models import RESULTS, chat_model
from memgraph.core.settings import estimate_tokens

CORPORA = ("locomo", "beam", "beam-500k", "longmemeval", "longmemeval-s")
STORE_PREFIXES = {"beam-500k": "big-"}  # its chats have the same ids as the smaller ones


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--corpus", choices=CORPORA, default="locomo")
    corpora.add_data_option(parser)
    add("--conversations", nargs="+", metavar="ID", help="only these, such as conv-30 or beam-5")
    add("--without", nargs="+", default=[], metavar="KIND", help="such as single-hop, unanswerable")
    add("--sample", type=int, help="this many questions of each conversation, drawn at random")
    add("--systems", nargs="+", choices=SYSTEMS, default=list(USUAL))
    add("--stores", type=Path, help="a folder with an ID.db that a model has read, for each")
    add("--model", help="provider:name")
    add("--judge", help="the model that marks, if not --model")
    add("--embeddings")
    add("--concurrency", type=int, default=4, help="calls at a time")
    add("--reply-tokens", type=int, default=8000, help="the longest reply")
    add("--yes", action="store_true", help="spend without asking")
    add("--out", type=Path, default=RESULTS, help="for the report, the sheets and the caches")
    args = parser.parse_args(arguments)
    args.systems = list(dict.fromkeys(args.systems))
    if not args.model and (args.judge or WITH_A_MODEL.keys() & args.systems):
        parser.error("--judge, and the systems auto and agentic, need --model")
    return args


def chosen(args: argparse.Namespace) -> list[Conversation]:
    talks = {talk.id: talk for talk in corpora.load(args.corpus, args.data)}
    kinds = {question.category for talk in talks.values() for question in talk.questions}
    for given, known in ((args.conversations, talks), (args.without, {*kinds, "unanswerable"})):
        if unknown := set(given or ()).difference(known):
            raise SystemExit(f"There is no {min(unknown)}. Use: {', '.join(sorted(known))}.")
    found = []
    for talk in map(talks.__getitem__, dict.fromkeys(args.conversations or talks)):
        asked = [
            question
            for question in talk.questions
            if question.category not in args.without
            and (question.answerable or "unanswerable" not in args.without)
        ]
        random.Random(0).shuffle(asked)  # a corpus lists them by kind, which would be a hint
        found += [replace(talk, questions=asked[: args.sample])] if asked else []
    return found


def confirm(args: argparse.Namespace, talks: Sequence[Conversation]) -> None:
    questions = sum(len(talk.questions) for talk in talks)
    size = read = 0
    for talk in talks:
        size += (own := sum(estimate_tokens(turn.text) for turn in talk.turns))
        read += len(talk.questions) * sum(own if s == "whole" else 6000 for s in args.systems)
    print(
        f"Up to {questions * (len(args.systems) + 1):,} calls to answer and mark, with about "
        f"{read:,} tokens of context, besides any reading of {size:,} tokens of talk.",
        flush=True,
    )
    if not (args.yes or (sys.stdin.isatty() and input("Go on? [y/N] ").lower() in ("y", "yes"))):
        raise SystemExit("Nothing was spent. Pass --yes to run it.")


def stores_of(talk: Conversation, args: argparse.Namespace) -> Stores:
    name = f"{STORE_PREFIXES.get(args.corpus, '')}{talk.id}.db"
    extracted, plain = (
        args.out / "stores" / fingerprint(f"{args.embeddings} {reader}")
        for reader in (args.model or "", None)
    )
    options = {"embeddings": args.embeddings, "concurrency": args.concurrency}
    return Stores(talk, (args.stores or extracted) / name, plain / name, options)


def trials_of(stores: Stores, systems: Sequence[str], model: BaseChatModel | None) -> list[Trial]:
    talk, needed = stores.talk, {SYSTEMS[name].store for name in systems}
    with ExitStack() as stack:
        memories = {}
        if "extracted" in needed:
            if model and not stores.extracted.exists():
                stores.extract(model)
            memories["extracted"] = stack.enter_context(stores.open_extracted(model))
        if "plain" in needed:
            memories["plain"] = stack.enter_context(stores.open_plain())
        return [
            Trial(talk.id, name, question, give(memories.get(store), talk, question))
            for name in systems
            for store, give in [SYSTEMS[name]]
            for question in talk.questions
        ]


def main(arguments: list[str] | None = None) -> None:
    args = parse(arguments)
    talks, folder, model = chosen(args), args.out / args.corpus, None
    examiner: Files | Models = Files(folder)
    if args.model:
        confirm(args, talks)
        model, judge = (
            chat_model(name, args.out / "replies", args.reply_tokens)
            for name in (args.model, args.judge or args.model)
        )
        examiner = Models(model, judge, args.concurrency)

    trials, readings = [], {}
    for talk in talks:
        stores = stores_of(talk, args)
        examiner.answer(own := trials_of(stores, args.systems, model))
        if all(trial.answer is not None for trial in own):
            count = len(talk.questions)
            examiner.mark([Item(own[n::count]) for n in range(count)])
        trials += own
        if reading := stores.reading:
            readings[talk.id] = reading
    print(report.write(folder, trials, readings))
    if examiner.lacking:
        lacking = "\n".join(dict.fromkeys(examiner.lacking))
        raise SystemExit(f"{lacking}\nThe marks are not complete. Run it again to go on.")


if __name__ == "__main__":
    main()
