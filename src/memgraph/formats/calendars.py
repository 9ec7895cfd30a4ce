"""What lies ahead for a user, as iCalendar."""

from collections.abc import Iterable
from datetime import date

from icalendar import Calendar, Component, Event, Todo, vRecur

from memgraph.core import recurrence
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Statement
from memgraph.core.results import Upcoming
from memgraph.core.text.dates import DAY


def icalendar(found: Iterable[Upcoming]) -> str:
    """Each task as a to-do, and whatever else has a day as an event of whole days."""
    calendar = Calendar()
    calendar.add("prodid", "-//memgraph//upcoming//EN")
    calendar.add("version", "2.0")
    for own in found:
        if own.due or KINDS[own.kind].owed:
            calendar.add_component(_component(own))
    return bytes(calendar.to_ical()).decode()


def _component(own: Upcoming) -> Component:
    noted, is_task = Statement(own), KINDS[own.kind].owed
    component: Component = Todo() if is_task else Event()
    component.add("uid", f"{own.id}@memgraph")
    component.add("dtstamp", own.recorded_at)
    component.add("summary", own.text)
    if is_task:
        component.add("status", "NEEDS-ACTION")
    if not own.due:
        return component
    if noted.repeats:
        _add_series(component, own)
    elif is_task:
        component.add("due", own.due)
    else:
        component.add("dtstart", own.due)
        last = date.fromisoformat(noted.until) if noted.until else own.due
        component.add("dtend", last + DAY)
    return component


def _add_series(component: Component, own: Upcoming) -> None:
    """It starts at its next time, so a count from its first has to become a last day."""
    noted = Statement(own)
    rule = vRecur.from_ical(recurrence.plain(noted.repeats) or "")
    if last := recurrence.last(noted.repeats, date.fromisoformat(noted.from_)):
        rule.pop("COUNT", None)
        rule["UNTIL"] = [last]
    component.add("dtstart", own.due)
    component.add("rrule", rule)
    for day in noted.settled:
        if day > str(own.due):
            component.add("exdate", date.fromisoformat(day))
