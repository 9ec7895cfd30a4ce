from evals.quality import behaviour
from tests.scripted import Scripted, item


def test_the_set_tells_a_right_memory_from_a_wrong_one_and_from_none(open_memory):
    scenarios = behaviour.load()
    assert len(scenarios) >= 60 and {s.language for s in scenarios} == {"en", "pt"}
    assert all(s.holds or s.lacks for s in scenarios)
    scenario = next(s for s in scenarios if "pharmacist" in s.talk[0])

    def faults(user_id, *texts):
        memory = open_memory(
            model=Scripted(extract={"memories": [item("pharmacist", text) for text in texts]})
        )
        memory.add(scenario.messages(), user_id=user_id)
        memory.flush()
        return len(list(scenario.faults(scenario.memories(memory, user_id))))

    assert faults("right", "The user is a pharmacist.") == 0
    assert faults("wrong", "The user is a pharmacist and a doctor.") == faults("silent") == 1
