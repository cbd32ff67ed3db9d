"""What a bank checks beyond the schema."""

import re
from decimal import Decimal
from xml.etree import ElementTree

NS = {"": "urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"}


def texts(root, path):
    return [element.text for element in root.findall(f".//{path}", NS)]


def check_like_a_bank(data, metrics):
    assert data.startswith(b'<?xml version="1.0" encoding="UTF-8"?>\n<Document xmlns="')
    root = ElementTree.fromstring(data)
    amounts = texts(root, "InstdAmt")
    assert all(re.fullmatch(r"[0-9]{1,9}\.[0-9]{2}", amount) and Decimal(amount) > 0 for amount in amounts)
    assert {element.get("Ccy") for element in root.findall(".//InstdAmt", NS)} == {"EUR"}
    total = str(sum(map(Decimal, amounts)))
    assert texts(root, "CtrlSum") == [total, total]
    assert texts(root, "NbOfTxs") == [str(len(amounts))] * 2
    assert (metrics["payments"], metrics["total_eur"]) == (len(amounts), total)
    assert texts(root, "PmtMtd") + texts(root, "SvcLvl/Cd") + texts(root, "ChrgBr") == ["TRF", "SEPA", "SLEV"]
    for tag, length in {"Nm": 70, "Ustrd": 140, "MsgId": 35, "PmtInfId": 35, "EndToEndId": 35}.items():
        for text in texts(root, tag):
            assert re.fullmatch(rf"[a-zA-Z0-9 /?:().,'+-]{{1,{length}}}", text)
            assert text == text.strip()
    ids = texts(root, "MsgId") + texts(root, "PmtInfId") + texts(root, "EndToEndId")
    assert len(set(ids)) == len(amounts) + 2
    assert not any("/" in each for each in ids)
    for iban in set(texts(root, "IBAN")):
        assert int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1
    return root
