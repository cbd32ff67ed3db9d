"""The pain.001.001.09 document. Every value is already in the SEPA character set, which has no markup."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from datetime import datetime

from accounts import Reference
from addresses import Address
from amounts import format_cents
from order import Order
from payments import Payment


def document(order: Order, payments: list[Payment]) -> Iterator[str]:
    now = datetime.now().astimezone()
    # 25 characters, which leaves room for a line number within an id's 35.
    message_id = f"{now:%Y%m%d}-{secrets.token_hex(8).upper()}"
    total = format_cents(sum(payment.cents for payment in payments))
    bank = f"<BICFI>{order.debtor_bic}</BICFI>" if order.debtor_bic else "<Othr><Id>NOTPROVIDED</Id></Othr>"
    yield f"""\
<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>{message_id}</MsgId>
      <CreDtTm>{now.isoformat(timespec="seconds")}</CreDtTm>
      <NbOfTxs>{len(payments)}</NbOfTxs>
      <CtrlSum>{total}</CtrlSum>
      <InitgPty><Nm>{order.debtor_name}</Nm></InitgPty>
    </GrpHdr>
    <PmtInf>
      <PmtInfId>{message_id}-B</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>{len(payments)}</NbOfTxs>
      <CtrlSum>{total}</CtrlSum>
      <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
      <ReqdExctnDt><Dt>{order.execution_date}</Dt></ReqdExctnDt>
      <Dbtr><Nm>{order.debtor_name}</Nm>{_postal(order.debtor_address)}</Dbtr>
      <DbtrAcct><Id><IBAN>{order.debtor_iban}</IBAN></Id></DbtrAcct>
      <DbtrAgt><FinInstnId>{bank}</FinInstnId></DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
"""
    for payment in payments:
        yield from _transfer(payment, message_id)
    yield "    </PmtInf>\n  </CstmrCdtTrfInitn>\n</Document>\n"


def _transfer(payment: Payment, message_id: str) -> Iterator[str]:
    yield "      <CdtTrfTxInf>\n"
    # The line number leads from a bank's rejection back to the row.
    yield f"        <PmtId><EndToEndId>{message_id}-L{payment.line}</EndToEndId></PmtId>\n"
    yield f'        <Amt><InstdAmt Ccy="EUR">{format_cents(payment.cents)}</InstdAmt></Amt>\n'
    if payment.bic:
        yield f"        <CdtrAgt><FinInstnId><BICFI>{payment.bic}</BICFI></FinInstnId></CdtrAgt>\n"
    yield f"        <Cdtr><Nm>{payment.name}</Nm>{_postal(payment.address)}</Cdtr>\n"
    yield f"        <CdtrAcct><Id><IBAN>{payment.iban}</IBAN></Id></CdtrAcct>\n"
    if isinstance(payment.purpose, Reference):
        kind = f"<Tp><CdOrPrtry><Cd>SCOR</Cd></CdOrPrtry><Issr>{payment.purpose.issuer}</Issr></Tp>"
        reference = f"<CdtrRefInf>{kind}<Ref>{payment.purpose.code}</Ref></CdtrRefInf>"
        yield f"        <RmtInf><Strd>{reference}</Strd></RmtInf>\n"
    elif payment.purpose:
        yield f"        <RmtInf><Ustrd>{payment.purpose}</Ustrd></RmtInf>\n"
    yield "      </CdtTrfTxInf>\n"


def _postal(address: Address | None) -> str:
    return f"<PstlAdr><TwnNm>{address.town}</TwnNm><Ctry>{address.country}</Ctry></PstlAdr>" if address else ""
