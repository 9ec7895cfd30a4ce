"""How good are the answers from what an agent is given? `stores` reads the talk, `systems` makes
the contexts, `sheets` words the tasks, `examiners` get them done, and `report` adds up the marks.
"""
