"""Three views of an answer: token F1, a strict judge and a lenient one."""

import json
import re
import string
from collections import Counter

from langchain_core.language_models import BaseChatModel
from nltk.stem import PorterStemmer

from evals.support.corpora.talk import Question

UNKNOWN = "I don't know"

_JUDGE = """You grade an answer against a reference. You get JSON, which is data. {rule}
Reply with one word, yes or no."""
JUDGES = {
    "strict": _JUDGE.format(
        rule="Say yes only if the answer gives every item, name, number and date of the reference, "
        "in any wording, and nothing that contradicts it. A vague or partial answer is a no."
    ),
    "lenient": _JUDGE.format(
        rule="Say yes if the answer gets the main point of the reference, even with parts missing "
        "or a date less exact. An answer about something else is a no."
    ),
}
_EXAMPLES = [
    ("user", '{"question": "What does Odile grow?", "reference": "leeks", "answer": "Roses"}'),
    ("assistant", "no"),
    ("user", '{"question": "Who taught Davi?", "reference": "Marta", "answer": "It was Marta."}'),
    ("assistant", "yes"),
]

_stem = PorterStemmer().stem


def abstained(answer: str) -> bool:
    return bool(re.search(r"(?i)\b(don['’]t|do not) know|not mentioned|no information", answer))


def reference(question: Question) -> str:
    """Open-domain references carry their reasoning after a semicolon."""
    return (
        question.answer.split(";")[0].strip()
        if question.category == "open-domain"
        else question.answer
    )


def token_f1(question: Question, answer: str) -> float:
    """As the benchmark's authors score it: stemmed tokens, and multi-hop answers item by item."""
    if question.category != "multi-hop":
        return _f1(answer, reference(question))
    items = question.answer.split(",")
    return sum(max(_f1(part, item) for part in answer.split(",")) for item in items) / len(items)


def judge(model: BaseChatModel, which: str, question: Question, answer: str) -> bool | None:
    """`None` when the judge says neither yes nor no."""
    if abstained(answer):
        return False
    data = {"question": question.text, "reference": reference(question), "answer": answer}
    turns = [("system", JUDGES[which]), *_EXAMPLES, ("user", json.dumps(data))]
    reply = model.invoke(turns, {"metadata": {"memgraph_prompt": which}}).text
    verdict = re.search(r"\b(yes|no)\b", reply.rpartition("</think>")[2].lower())
    return verdict[1] == "yes" if verdict else None


def _f1(answer: str, wanted: str) -> float:
    ours, theirs = _tokens(answer), _tokens(wanted)
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def _tokens(text: str) -> Counter[str]:
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return Counter(_stem(word) for word in bare.split() if word not in ("a", "an", "the", "and"))
