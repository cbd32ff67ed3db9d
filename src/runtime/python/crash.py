"""Notes an uncaught exception for skillgate: its class, and where it passed through. Never its message.

It imports only `sys`, since a skill's own file could stand in for any other module.
"""

import sys


def note(path: str) -> None:
    """Writes the class's name, and then the line and file of each frame, the innermost first."""
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        error, step, places = sys.last_value, sys.last_traceback, []
        while step:
            places.append((step.tb_lineno, step.tb_frame.f_code.co_filename))
            step = step.tb_next
        if isinstance(error, SyntaxError):
            places.append((error.lineno or 0, error.filename or ""))
        file.write(f"{type(error).__name__}\n")
        file.writelines(f"{line} {name}\n" for line, name in reversed(places))
