"""Memory for Pydantic AI. Set OPENAI_API_KEY."""

from pydantic_ai import Agent, ModelRequest

from memgraph import Memory

TALK = {"monday": ["My cat is Miso."], "friday": ["What is my cat called?", "Are you sure?"]}

agent = Agent("openai:gpt-4.1-mini", instructions="Be brief.")

with Memory(":memory:") as memory:
    for session, lines in TALK.items():
        thread = []
        for line in lines:
            thread.append(ModelRequest.user_text_prompt(line))
            turn = memory.for_turn(thread, user_id="ana", session_id=session)
            result = agent.run_sync(message_history=turn.messages)
            thread += result.new_messages()
            memory.add(thread, user_id="ana", session_id=session)
            print(result.output)
