"""An invented office's files for one month, with the right answers about them."""

import random
from collections import Counter
from decimal import Decimal

import openpyxl
from reportlab.pdfgen.canvas import Canvas

ACCOUNT = "DE89370400440532013000"
HOLDER = "Quarzwerk Lindauer GmbH"
SUPPLIERS = ["Bäckerei Sonnenkorn", "Druckhaus Vogler", "Kranich Logistik", "Pfeiffer Bürobedarf", "Zellweger Energie"]
STAFF = ["Jürgen Weißhaupt", "Aylin Öztürk", "Marta Nowakowska", "Ingrid Okafor", "Tomasz Bianchi"]


def german(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


def iban(number):
    account = f"37040044{number:010}"
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


class Office:
    def __init__(self, folder):
        self.folder, self._random = folder, random.Random(14)
        self.spent, self.unpaid, self.wages = Counter(), set(), {}
        # Every private value but the suppliers' names, in the spellings that the files have.
        self.cells = {ACCOUNT, HOLDER}
        self._write_invoices_and_export()
        self._write_payroll()

    def _amount(self):
        amount = Decimal(self._random.randrange(100_000, 400_000)) / 100
        self.cells |= {f"{amount:.2f}", german(amount)}
        return amount

    def _write_invoices_and_export(self):
        (self.folder / "rechnungen").mkdir()
        bookings, amount = [("Kunde Wendelstein", "Abschlag", Decimal("90000.00"))], None
        for number in range(20):
            supplier, code, name = SUPPLIERS[number % 5], f"RE-2026-{4100 + number * 7}", f"beleg-{number + 1}.pdf"
            # Two invoices in a row have one amount, so that an amount alone proves nothing.
            amount = amount if number % 2 else self._amount()
            net = (amount / Decimal("1.19")).quantize(Decimal("0.01"))
            canvas = Canvas(str(self.folder / "rechnungen" / name))
            lines = [supplier, f"Kundennummer {7700 + number % 5}", f"Rechnung Nr. {code} vom 02.12.2026"]
            lines += [f"Netto {german(net)} €", f"USt. 19 % {german(amount - net)} €", f"Gesamt {german(amount)} €"]
            for position, line in enumerate(lines):
                canvas.drawString(60, 760 - 20 * position, line)
            canvas.save()
            self.cells.add(code)
            if number % 6 == 3:
                self.unpaid.add(name)
            else:
                bookings.append((supplier, f"Kd. {7700 + number % 5} {code}", -amount))
                self.spent[supplier] += amount
        lines = ["Umsatzanzeige;Datei erstellt am: 31.12.2026", "", f"IBAN;{ACCOUNT}", f"Kunde;{HOLDER}", ""]
        lines.append("Buchung;Auftraggeber/Empfänger;Verwendungszweck;Betrag;Währung")
        lines += [
            f"{day:02}.12.2026;{who};{text};{german(sum_)};EUR" for day, (who, text, sum_) in enumerate(bookings, 3)
        ]
        (self.folder / "umsaetze.csv").write_bytes("\r\n".join(lines).encode("windows-1252"))

    def _write_payroll(self):
        book = openpyxl.Workbook()
        for row in [["Lohnliste Dezember 2026"], [], ["Pers.-Nr.", "Wer", "Wohin", "Brutto", "Überweisung", "Text"]]:
            book.active.append(row)
        for number, name in enumerate(STAFF, 1):
            account, wage = iban(self._random.randrange(10**9)), self._amount()
            book.active.append([f"{number:04}", name, account, float(wage + 900), float(wage), "Gehalt 12/2026"])
            self.wages[account] = wage
            self.cells |= {account, *name.split()}
        book.active.append([None, "Summe", None, None, float(sum(self.wages.values()))])
        book.save(self.folder / "lohn.xlsx")
