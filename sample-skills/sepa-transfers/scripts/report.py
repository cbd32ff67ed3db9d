"""What the model is told: counts, the total, and lines grouped by cause. Its size is bounded."""

from __future__ import annotations

from collections import Counter

from amounts import format_cents

_LINES_SHOWN = 25


class Findings:
    """Lines by cause. Causes are fixed sentences, so there are only so many."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = {}

    def add(self, line: int, cause: str) -> None:
        self._counts[cause] += 1
        if self._counts[cause] <= _LINES_SHOWN:
            self._lines.setdefault(cause, []).append(line)

    @property
    def count(self) -> int:
        return sum(self._counts.values())

    def sentences(self, lead: str = "", shown: int = _LINES_SHOWN) -> list[str]:
        sentences = []
        for cause, lines in self._lines.items():
            count = self._counts[cause]
            numbers = ", ".join(map(str, sorted(lines)[:shown]))
            more = f" and {count - shown} more" if count > shown else ""
            sentences.append(f"{lead}line{'s' if count > 1 else ''} {numbers}{more}: {cause}.")
        return sentences


def success(
    file_name: str, payments: int, cents: int, left_out: Findings, remarks: Findings, general: list[str]
) -> dict[str, object]:
    total = format_cents(cents)
    if left_out.count:
        rest = f"{_counted(left_out.count, 'row')} left out and will not be paid; see the warnings."
    else:
        rest = "0 rows left out."
    return {
        "summary": f"Wrote {file_name} with {_counted(payments, 'payment')}, total {total} EUR. {rest}",
        "warnings": [*left_out.sentences("Left out "), *general, *remarks.sentences("Check ")],
        "metrics": {"payments": payments, "total_eur": total, "rows_left_out": left_out.count},
        "files": [file_name],
    }


def nothing_to_pay(left_out: Findings) -> str:
    if not left_out.count:
        return "The file has a header but no payments, so no file was written."
    message = f"No row can be paid, so no file was written ({_counted(left_out.count, 'row')} left out)."
    for sentence in left_out.sentences("See ", shown=5):
        # An error is cut at 500 characters, and has no warnings beside it.
        if len(message) + len(sentence) > 470:
            return f"{message} There are more causes."
        message += f" {sentence}"
    return message


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
