def in_turn(memory, *statements):
    """Remembers them for "ana", a month apart."""
    return [
        memory.remember(text, user_id="ana", timestamp=f"2026-0{n}-01")
        for n, text in enumerate(statements, 1)
    ]
