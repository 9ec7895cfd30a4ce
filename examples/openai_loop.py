"""Memory for a plain OpenAI loop. Set OPENAI_API_KEY."""

from openai import OpenAI

from memgraph import Memory

TALK = {"monday": ["My cat is Miso."], "friday": ["What is my cat called?", "Are you sure?"]}

with OpenAI() as client, Memory(":memory:") as memory:
    for session, lines in TALK.items():
        thread = [{"role": "system", "content": "Be brief."}]
        for line in lines:
            thread.append({"role": "user", "content": line})
            turn = memory.for_turn(thread, user_id="ana", session_id=session)
            reply = client.chat.completions.create(model="gpt-4.1-mini", messages=turn.messages)
            thread.append(reply.choices[0].message)
            memory.add(thread[1:], user_id="ana", session_id=session)  # stores only what is new
            print(thread[-1].content)
