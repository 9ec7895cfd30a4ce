"""For Hermes's own Python: runs the program on standard input, with only loopback in reach."""

import sys


def only_loopback(event, arguments):
    """Hermes looks models up in public catalogues, and has no one switch for that."""
    looks_up = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if looks_up or (event == "socket.connect" and arguments[1][0] != "127.0.0.1"):
        raise OSError("The tests reach no other host.")


def manager(session, **context):
    """The provider, found and run by Hermes's own classes."""
    from agent.memory_manager import MemoryManager
    from hermes_cli.config import load_config
    from plugins.memory import load_memory_provider

    provider = load_memory_provider(load_config()["memory"]["provider"])
    assert provider.is_available()
    (memory := MemoryManager()).add_provider(provider)
    memory.initialize_all(session, **{"platform": "cli"} | context)
    return memory


sys.addaudithook(only_loopback)
exec(sys.stdin.read())
