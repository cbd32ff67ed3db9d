"""What masking costs. Each script prints a fixed result, so that nearly all of its time is skillgate's."""

import json
import random

from bench_home import ROOT, Home
from timing import calling, copying_and_hashing, race


def payments(chance: random.Random, first: int, count: int) -> str:
    def row(number: int) -> str:
        day = f"{chance.randrange(2020, 2026)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}"
        return (
            f"{number},Payee {chance.random():.6},DE{chance.getrandbits(66):020},{day},{chance.uniform(1, 9999):.2f}\n"
        )

    return "".join(map(row, range(first, first + count)))


def install(home: Home, name: str, result: object, keys: str = "") -> None:
    """The skill has the code of a sample too, and so as many words as a real one."""
    library = {f"library_{path.name}": path.read_text() for path in ROOT.glob("sample-skills/sepa-transfers/*/*.py")}
    code = '# Its words: done, odd, due.\nimport os\nprint(open(os.path.dirname(__file__) + "/result.json").read())\n'
    home.install(name, code, f"inputs: {{}}, {keys}", {**library, "result.json": json.dumps(result)})


def masked_call(home: Home) -> None:
    rows = payments(random.Random(1), 1, 50)
    (home.work / "list.csv").write_text(rows)
    _, _, account, day, amount = rows.splitlines()[-1].split(",")
    honest = {
        "summary": "done: 50 rows, total 251234.56 EUR.",
        "warnings": ["line 7: no name"],
        "metrics": {"rows": 50},
    }
    careless = {**honest, "warnings": [f"cannot pay {amount} to Ingrid Okafor at {account} on {day}"]}
    install(home, "off", honest, "reveal: all")
    install(home, "honest", honest)
    install(home, "careless", careless)
    client = home.serve()
    titles = {"off": "repeat call, masking off", "honest": "an honest result", "careless": "a careless result"}
    race(150, 0.06, {title: calling(client, f"{name}__main", inputs=["list.csv"]) for name, title in titles.items()})
    client.close()


def masked_large_input(home: Home) -> None:
    """None of the numbers is in the file, so all of it has to be searched."""
    source, chance, count = home.work / "list.csv", random.Random(1), 0
    with source.open("w") as file:
        while file.tell() < 199 << 20:
            file.write(payments(chance, count + 1, 10_000))
            count += 10_000
    total = f"done: {count} rows, total 15123456789.12 EUR."
    amounts = [f"odd amount {chance.uniform(10_000, 99_999):.2f}" for _ in range(50)]
    results = {
        "total": {"summary": total},
        "date": {"summary": f"{total} Due on 2031-05-17."},
        "amounts": {"summary": total, "warnings": amounts},
    }
    for name, result in results.items():
        install(home, name, result)
    (home.work / "small.csv").write_text("1")
    client = home.serve()
    client.call("total__main", inputs=["small.csv"])
    before = client.mebibytes("VmHWM")
    runners = {"copy and hash 200 MB": copying_and_hashing(source, home.root / "copy")}
    titles = {"total": "a count and a total", "date": "those and a date", "amounts": "those and 50 amounts"}
    runners.update({title: calling(client, f"{name}__main", inputs=[source.name]) for name, title in titles.items()})
    race(9, 0.2, runners)
    print(f"more memory at the peak: {client.mebibytes('VmHWM') - before:.1f} MiB\n")
    client.close()
