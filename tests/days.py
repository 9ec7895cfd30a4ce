"""What an agent with memory is sent."""

from langchain.agents import create_agent

from memgraph.langchain import MemoryMiddleware
from tests.scripted import AgentModel


def sent(memory, words="Good morning"):
    """What memory puts into the prompt of a new thread, with no option set."""
    model = AgentModel()
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, user_id="ana")])
    agent.invoke({"messages": [("user", words)]})
    return model.injected


def under(heading, prompt):
    """The lines of one section."""
    return prompt.partition(f"# {heading}\n")[2].partition("\n#")[0].partition("\n</")[0]


def tell(memory, *messages, **options):
    memory.add(list(messages), user_id="ana", **options)
    assert not memory.flush().failed
