"""Runs the sepa-transfers sample from outside. Every file it writes here also passes a bank's checks."""

from importlib.resources import files
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import xmlschema
from bank import NS, check_like_a_bank, texts
from payment_lists import PARAMETERS

ENTRY = "sepa-transfers/scripts/sepa_from_csv.py"


class Outcome(NamedTuple):
    result: dict
    stdout: str
    root: ElementTree.Element

    @property
    def payments(self):
        paths = ("Cdtr/Nm", "CdtrAcct/Id/IBAN", "Amt/InstdAmt", "RmtInf/Ustrd")
        transfers = self.root.findall(".//CdtTrfTxInf", NS)
        return [tuple(each.findtext(path, None, NS) for path in paths) for each in transfers]

    @property
    def warnings(self):
        return self.result["warnings"]

    def texts(self, path):
        return texts(self.root, path)

    def warned(self, start, cause):
        return any(warning.startswith(start) and cause in warning for warning in self.warnings)


@pytest.fixture(scope="session")
def schema():
    return xmlschema.XMLSchema(str(files("sepaxml") / "schemas" / "pain.001.001.09.xsd"))


@pytest.fixture
def run(run_sample):
    def run(content, **parameters):
        data = content.encode() if isinstance(content, str) else content
        return run_sample(ENTRY, {**PARAMETERS, **parameters}, {"list.csv": data})

    return run


@pytest.fixture
def convert(run, schema):
    def convert(content, **parameters):
        done = run(content, **parameters)
        assert "error" not in done.result
        (data,) = done.files.values()
        schema.validate(data.decode())
        return Outcome(done.result, done.stdout, check_like_a_bank(data, done.result["metrics"]))

    return convert


@pytest.fixture
def error(run):
    return lambda content, **parameters: run(content, **parameters).result["error"]
