"""Tasks, dates that recur and agreed changes, by what the agent's model is sent."""

from datetime import date

import pytest
from icalendar import Calendar

from memgraph import InputError
from tests.agents import through_langchain
from tests.days import sent, tell, under
from tests.scripted import capable, change, item, weak

pytestmark = pytest.mark.usefixtures("on")

ANA = {"user_id": "ana"}
MONDAYS = "FREQ=WEEKLY;BYDAY=MO"


def dated(quote, text, kind, day, **fields):
    return item(quote, text, kind, days={"first": day}, **fields)


REPORT = dated("the report by", "The user must send the report.", "task", "2026-06-03")
RENT = item("rent is 650", "The rent is 650.")
RISE = dated("is 700", "The rent is 700.", "fact", "2026-09-01", changes=change("replaces", "650"))


def task(memory, text="Send the report.", **options):
    return memory.remember(text, kind="task", **options, **ANA)


def facts(memory):
    return [record.text for record in memory.list(kinds=["fact"], **ANA)]


@pytest.mark.parametrize("words", ["Anything late?", "Good morning"])
@pytest.mark.parametrize(
    "model",
    [capable(REPORT), weak(item("send the report", REPORT["text"], "task", when="3 June"))],
)
def test_a_task_past_its_day_is_overdue_in_every_briefing(open_memory, on, words, model):
    memory = open_memory(model=model)
    tell(memory, "I must send the report by 3 June")
    on("2026-06-15")
    prompt = sent(memory, words)
    assert "2026-06-15 Monday" in under("Today", prompt)
    assert "send the report. [overdue: it was due 2026-06-03" in under("Overdue", prompt)
    assert memory.explain(memory.upcoming(**ANA)[0].id, **ANA).outcome == "overdue"


def test_a_task_with_no_date_stays_open_and_is_then_one_to_ask_about(open_memory, on):
    memory = open_memory(model=capable(item("Renew the", "Renew the certificate.", "task")))
    tell(memory, "Renew the certificate; no date, but I must not forget")
    assert "Renew the certificate. [since 2026-06-01]" in sent(memory)
    on("2027-06-01")
    assert "ask whether it still stands" in under("To do, with no date", sent(memory))


@pytest.mark.parametrize(
    ("how", "fields", "reason"),
    [
        ("fulfils", {"kind": "event"}, "done"),
        ("cancels", {"kind": "event"}, "cancelled"),
        ("replaces", {"kind": "task", "days": {"first": "2026-07-20"}}, "postponed"),
        ("replaces", {"kind": "fact", "days": {"first": "2026-07-20"}}, "postponed"),
        ("repeats", {"kind": "task", "days": {"first": "2026-07-20"}}, "postponed"),
    ],
)
def test_what_talk_does_to_a_task_goes_by_its_name(open_memory, on, how, fields, reason):
    news = item("Some news", "There is news of it.", changes=change(how, "report"), **fields)
    memory = open_memory(model=capable(REPORT, news))
    tell(memory, "I must send the report by 3 June")
    (report,) = memory.upcoming(**ANA)
    on("2026-06-10")
    tell(memory, "Some news of that job for the client")

    assert memory.history(report.id, **ANA)[0].reason == reason
    assert memory.explain(report.id, **ANA).outcome == reason
    assert f"[since {reason}]" in memory.recall("send the report", **ANA).context
    prompt = sent(memory)
    assert f"send the report. [{reason}]" in prompt and "overdue" not in prompt
    assert [own.kind for own in memory.upcoming(**ANA)] == ["task"] * (reason == "postponed")
    memory.undo(report.id, **ANA)
    assert memory.upcoming(**ANA)[0].overdue


@pytest.mark.conformance
def test_end_postpones_a_task(memory):
    report = task(memory, due="2026-05-20")
    later = memory.end(report.id, reason="postponed", due="2026-06-05", **ANA)
    assert [own.reason for own in memory.history(later.id, **ANA)] == ["postponed", None]
    assert [(own.due, own.overdue) for own in memory.upcoming(**ANA)] == [(date(2026, 6, 5), False)]
    with pytest.raises(InputError, match="new day"):
        memory.end(later.id, reason="postponed", **ANA)


def test_a_plan_that_nobody_ended_has_run_out(open_memory, on):
    memory = open_memory(model=capable(item("paint the shed", "Paint the shed.", "foresight")))
    tell(memory, "One day I will paint the shed")
    (plan,) = memory.upcoming(**ANA)
    on("2026-12-01")
    assert "Paint the shed. [planned; ran out]" in sent(memory)
    assert "ran out" in memory.explain(plan.id, **ANA).reason


def test_the_assistant_makes_a_promise_and_keeps_it(open_memory, on):
    text = "The assistant will send the user a draft."
    promise = dated("send you a draft", text, "task", "2026-06-02", owed_by="assistant")
    done = change("fulfils", "draft")
    kept = item("Here is the draft", "The assistant gave the user it.", "event", changes=done)
    memory = open_memory(model=capable(promise, kept))
    tell(memory, "I need a cover letter for Quoll", ("assistant", "I'll send you a draft tomorrow"))
    on("2026-06-04")
    assert "the assistant's promise" in under("Overdue", sent(memory))
    tell(memory, "Where is my cover letter?", ("assistant", "Here is the draft: Dear Quoll"))
    assert memory.upcoming(**ANA) == []


def test_the_assistant_neither_gives_the_user_a_task_nor_ends_one(open_memory):
    order = item("must pay", "The user must pay Bram.", "task")
    claim = item("is sent", "The report went out.", "event", changes=change("fulfils", "report"))
    memory = open_memory(model=capable(REPORT, order, claim))
    tell(memory, "I must send the report by 3 June")
    tell(
        memory, "What else is on my desk?", ("assistant", "You must pay Bram. The report is sent.")
    )
    assert [own.text for own in memory.upcoming(**ANA)] == [REPORT["text"]]


def test_what_another_owes_says_who(open_memory, on):
    debt = dated("pay me", "Bram must pay the user 90.", "task", "2026-06-02", owed_by="Bram")
    memory = open_memory(model=capable(debt))
    tell(memory, "Bram will pay me the 90 by tomorrow")
    on("2026-06-04")
    assert "owed by Bram" in under("Overdue", sent(memory))


def test_a_birthday_comes_up_each_year(open_memory, on):
    text = "Célia's birthday is 4 June."
    birthday = dated("birthday", text, "fact", "2026-06-04", repeats="FREQ=YEARLY")
    memory = open_memory(model=capable(birthday))
    tell(memory, "Célia's birthday is in three days")
    assert facts(memory) == [text]
    for today, coming in [("2026-06-01", "2026-06-04"), ("2028-06-02", "2028-06-04")]:
        on(today)
        assert f"next on {coming}" in under("Coming up", sent(memory))
    on("2028-06-05")
    assert "Coming up" not in sent(memory)


def test_doing_a_recurring_task_once_does_not_end_it(open_memory, on):
    ferns = dated("every Monday", "Water the ferns.", "task", "2026-06-08", repeats=MONDAYS)
    done = item("Watered", "The user watered them.", "event", changes=change("fulfils", "ferns"))
    memory = open_memory(model=capable(ferns, done))
    tell(memory, "I have to water the ferns every Monday")
    on("2026-06-08")
    assert "ferns. [due 2026-06-08 Monday]" in under("Coming up", sent(memory))
    tell(memory, "Watered the ferns just now")
    assert "ferns. [due 2026-06-15 Monday]" in under("Coming up", sent(memory))

    (series,) = memory.upcoming(**ANA)
    memory.end(series.id, reason="done", **ANA)
    assert memory.upcoming(**ANA)[0].due == date(2026, 6, 22)
    memory.undo(series.id, **ANA)
    assert memory.upcoming(**ANA)[0].due == date(2026, 6, 15)
    memory.end(series.id, reason="cancelled", **ANA)
    assert memory.upcoming(**ANA) == []


@pytest.mark.parametrize(
    "rule",
    [
        "weekly",
        "FREQ=SECONDLY",
        "FREQ=DAILY;INTERVAL=0",
        "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=WEEKLY;UNTIL=20200101",
    ],
)
def test_a_bad_rule_is_refused_from_a_caller_and_passed_over_from_a_model(open_memory, rule):
    memory = open_memory(model=capable(REPORT | {"repeats": rule}))
    with pytest.raises(InputError, match="iCalendar rule"):
        task(memory, repeats=rule)
    tell(memory, "I must send the report by 3 June")
    assert [own.due for own in memory.upcoming(**ANA)] == [date(2026, 6, 3)]


def test_an_agreed_change_takes_effect_on_its_day(open_memory, on):
    memory = open_memory(model=capable(RENT, RISE))
    tell(memory, "My rent is 650")
    on("2026-07-10")
    tell(memory, "From 1 September the rent is 700")
    on("2026-08-28")
    assert facts(memory) == ["The rent is 650."]
    assert "700. [not yet: from 2026-09-01]" in under("Coming up", sent(memory))
    on("2026-12-01")
    assert facts(memory) == ["The rent is 700."]
    prompt = sent(memory)
    assert "not yet" not in prompt and "until 2026-09-01; since changed" in prompt


@pytest.mark.parametrize(
    ("news", "in_december"),
    [
        (item("Good news", "The rise is off.", "event", changes=change("cancels", "700")), "650"),
        (RISE | item("Good news", "The rent is 680.", changes=change("replaces", "700")), "680"),
    ],
)
def test_an_agreed_change_can_be_called_off_or_altered(open_memory, on, news, in_december):
    memory = open_memory(model=capable(RENT, RISE, news))
    for day, words in [
        (1, "My rent is 650"),
        (2, "From September it is 700"),
        (3, "Good news: no"),
    ]:
        on(f"2026-07-0{day}")
        tell(memory, f"{words}, says the landlord")
    assert facts(memory) == ["The rent is 650."]
    on("2026-12-01")
    assert facts(memory) == [f"The rent is {in_december}."]


@pytest.mark.conformance
def test_what_is_remembered_or_corrected_passes_as_what_is_extracted_does(memory):
    for kind in ("state", "foresight"):
        memory.remember(f"An old {kind}.", kind=kind, timestamp="2024-06-01", **ANA)
    plan = memory.remember("See the dentist.", kind="foresight", due="2026-06-20", **ANA)
    assert [own.id for own in memory.list(**ANA)] == [plan.id]
    memory.correct(plan.id, plan.text, when="2026-05-20", **ANA)
    assert list(memory.list(**ANA)) == []


def test_no_overdue_task_is_cut_and_no_other_in_silence(memory):
    for number in range(60):
        task(memory, f"File claim {number}: {'with all of its papers, ' * 15}", due="2026-05-20")
        task(memory, f"Mend fence {number}: {'with all of its posts, ' * 5}")
    prompt = sent(memory)
    assert under("Overdue", prompt).count("File claim") == 60
    assert "did not fit" in under("To do, with no date", prompt)
    assert "Overdue tasks: 60" in memory.briefing(max_tokens=60, **ANA)


def test_a_new_day_and_what_it_brings_arrive_once_and_the_prompt_only_grows(memory, on):
    task(memory, due="2026-06-01")
    task(memory, "Pay the plumber.", due="2026-06-02")
    thread, prompts = [], []
    for time in ("2026-06-01T23:00", "2026-06-01T23:30", "2026-06-02T00:30", "2026-06-02T01:00"):
        on(time)
        thread.append({"role": "user", "content": f"Hello at {time[11:]}"})
        prompts.append(memory.for_turn(thread, session_id="s", **ANA).messages)
        thread.append({"role": "assistant", "content": "Hello."})
    assert all(prompts[-1][: len(earlier)] == earlier for earlier in prompts)
    _, same_day, new_day, later = (prompt[-1]["content"] for prompt in prompts)
    assert "<memory" not in same_day + later
    assert "2026-06-02 Tuesday" in under("Today", new_day)
    assert "report" in under("Overdue", new_day) and "plumber" in under("Coming up", new_day)


def test_a_host_that_keeps_its_transcript_is_told_each_thing_once(memory, on):
    task(memory, due="2026-06-01")
    told, texts = [], []
    for day in ("2026-06-01", "2026-06-01", "2026-06-02", "2026-06-02"):
        on(day)
        turn = memory.for_turn("Hello", exclude=told, **ANA)
        told, texts = [*told, *turn.told], [*texts, turn.briefing + turn.context]
    assert [bool(text) for text in texts] == [True, False, True, False]
    assert "report" in under("Overdue", texts[2])


def test_a_user_with_no_memories_is_told_the_date_and_stays_a_stranger(memory):
    assert under("Today", memory.for_turn("Hello", **ANA).briefing) == "- 2026-06-01 Monday"
    assert memory.users() == []


def test_the_command_lists_the_overdue_first_and_exports_icalendar(cli):
    cli("remember", "Ferns, and moss", "--kind", "task", "--repeats", "FREQ=DAILY;COUNT=3")
    cli("remember", "Trip", "--kind", "foresight", "--due", "2026-08-03..2026-08-17")
    cli("remember", "Report", "--kind", "task", "--due", "2026-05-20")
    assert "Report [overdue 2026-05-20]" in cli("upcoming").stdout.splitlines()[0]
    report, ferns, trip = Calendar.from_ical(cli("upcoming", "--ics").stdout).subcomponents
    assert (report.name, report["due"].dt) == ("VTODO", date(2026, 5, 20))
    assert ferns["rrule"]["UNTIL"] == [date(2026, 6, 3)]
    assert (trip.name, trip["dtend"].dt) == ("VEVENT", date(2026, 8, 18))


def test_an_agent_adds_lists_and_ends_a_task(memory):
    through_langchain(memory, "memory_add_task", text="Send the report.", due="2026-05-20")
    (report,) = memory.upcoming(**ANA)
    assert report.id in str(through_langchain(memory, "memory_upcoming"))
    through_langchain(memory, "memory_end", id=report.id, reason="postponed", due="2026-06-09")
    assert memory.upcoming(**ANA)[0].due == date(2026, 6, 9)
