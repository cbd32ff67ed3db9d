"""The European Central Bank's reference rates, in units of a currency for one euro."""

from __future__ import annotations

import csv
import io
import re
import zipfile
import zlib
from bisect import bisect_right
from datetime import date, timedelta
from decimal import Decimal
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from outcome import Refusal, Unusable

HOST = "www.ecb.europa.eu"
# Always the whole history, so that the request says nothing about the user's dates or currencies.
URL = f"https://{HOST}/stats/eurofxref/eurofxref-hist.zip"
_MAX_BYTES = 32 * 2**20
_RATE = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?")


def download() -> bytes:
    try:
        with urlopen(URL, timeout=30) as response:
            return bytes(response.read(_MAX_BYTES))
    except (OSError, HTTPException) as error:
        cause = f"HTTP status {error.code}" if isinstance(error, HTTPError) else "no working connection"
        raise Refusal(f"The rates could not be downloaded from {HOST} ({cause}). Try again later.") from None


class Rates:
    def __init__(self, archive: bytes) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(archive)) as opened, opened.open("eurofxref-hist.csv") as member:
                header, *rows = filter(None, csv.reader(member.read(_MAX_BYTES).decode().splitlines()))
            self._by_day = {date.fromisoformat(row[0]): dict(zip(header[1:], row[1:])) for row in rows}
            self._days = sorted(self._by_day)
            self.latest = max(self._days)
        except (zipfile.BadZipFile, zlib.error, csv.Error, EOFError, KeyError, RuntimeError, ValueError):
            raise Refusal(f"What {HOST} sent is not its table of rates. Try again later.") from None

    def on(self, day: date, currency: str) -> Decimal:
        """The rate of that day, or of the last working day before it."""
        if currency == "EUR":
            return Decimal(1)
        # Past the table's end, only a weekend is sure never to get a rate of its own.
        if day - timedelta(days=max(day.weekday() - 4, 0)) > self.latest:
            raise Unusable(f"no rate is published for that day yet; the latest is of {self.latest}")
        index = bisect_right(self._days, day)
        if not index:
            raise Unusable(f"the rates start on {self._days[0]}")
        # A suspended currency reads N/A, and its last rate may be years old.
        rate = self._by_day[self._days[index - 1]].get(currency, "")
        if not _RATE.fullmatch(rate) or not Decimal(rate):
            raise Unusable("the ECB has no rate for that currency on that day")
        return Decimal(rate)
