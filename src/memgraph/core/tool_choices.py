"""The words in which a lesson may pass from one user to another. All are the application's own."""

from collections.abc import Iterable, Mapping, Sequence

ToolChoices = Mapping[str, Mapping[str, Sequence[str | bool]]]  # values, by tool and parameter


def choices(declared: ToolChoices, tools: Iterable[str]) -> dict[str, str]:
    """Each choice that those tools offer, such as "export(basis=cash)", and its tool."""
    return {
        f"{tool}({parameter}={str(value).lower() if isinstance(value, bool) else value})": tool
        for tool in tools
        for parameter, values in declared.get(tool, {}).items()
        for value in values
    }


def tally_name(tool: str) -> str:
    """The count by which the users with a lesson on a tool are found, without reading them all."""
    return f"lessons on {tool}"
