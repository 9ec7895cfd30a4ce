"""Memory for the OpenAI Agents SDK. Set OPENAI_API_KEY."""

import asyncio

from agents import Agent, Runner

from memgraph import Memory

TALK = {"monday": ["My cat is Miso."], "friday": ["What is my cat called?", "Are you sure?"]}


async def main() -> None:
    agent = Agent("Assistant", instructions="Be brief.")
    with Memory(":memory:") as memory:
        for session, lines in TALK.items():
            thread = []
            for line in lines:
                thread.append({"role": "user", "content": line})
                turn = await memory.afor_turn(thread, user_id="ana", session_id=session)
                result = await Runner.run(agent, turn.messages)
                thread += [item.to_input_item() for item in result.new_items]
                await memory.aadd(thread, user_id="ana", session_id=session)
                print(result.final_output)


asyncio.run(main())
