"""Memory's graphs as nodes of your own, with an approval before any memory is stored."""

from langchain.chat_models import init_chat_model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from memgraph import Memory, Recall

MODEL = "openai:gpt-4.1-mini"
memory = Memory("memory.db", model=MODEL)
model = init_chat_model(MODEL)


class State(MessagesState):
    user_id: str
    session_id: str
    query: str  # for `retrieval`, which gives `result`
    result: Recall | None
    commit: str  # for `ingestion`, which takes the messages too


def question(state: State) -> dict:
    return {"query": state["messages"][-1].text, "commit": "ask"}


def reply(state: State) -> dict:
    answer = model.invoke([("system", state["result"].context), *state["messages"]])
    return {"messages": [answer], "result": None}


builder = StateGraph(State).add_edge(START, "question")
builder.add_sequence(
    [
        question,
        ("retrieval", memory.graphs.retrieval),
        reply,
        ("ingestion", memory.graphs.ingestion),
    ]
)
graph = builder.compile(InMemorySaver())

for thread, text in enumerate(["My cat is called Miso.", "What is my cat called?"]):
    config = {"configurable": {"thread_id": str(thread)}}
    state = graph.invoke({"messages": [text], "user_id": "ana", "session_id": str(thread)}, config)
    print(state["messages"][-1].text)
    while waiting := state.get("__interrupt__"):
        for record in waiting[0].value["added"]:
            print(f"Approved: {record['text']}")  # ask a person here
        state = graph.invoke(Command(resume=True), config)
