"""SQL functions for matching texts, such as an invoice with the purpose of a booking."""

# "2 578,11" is one number after the label of a total. Elsewhere it is more often a quantity and a price.
_SPACED_TOTAL = r"(?i)((?:total|gesamt|summe|betrag|ttc|due|payer)[^0-9\n]{0,30}[0-9]{1,3}) ([0-9]{3}[.,][-0-9])"
_INVOICE_LABEL = r"(?:RECHNUNG|INVOICE|FACTURE|FACTUUR|FACTURA|FATTURA|BELEG|\bRE\b)"
_NUMBER_LABEL = r"(?:S?[-. ]*(?:NUMMER|NUMBER|NR|NO|N°|Nº|#)\.?)"
_CODE = r"[\pL0-9]+(?:[-/_.][\pL0-9]+|,[0-9][0-9]\b)*"
_AMOUNT_OR_DATE = r"[0-9.]+[.,][0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}|[0-9]{4}-[0-9]{2}-[0-9]{2}"

MACROS = {
    # Each number with two decimals or a dash for them, whichever mark it has. The day and month of a date are none.
    "amounts_in": rf"""(words) AS list_transform(
        list_filter(
            regexp_extract_all(
                regexp_replace(regexp_replace(coalesce(words, ''), '{_SPACED_TOTAL}', '\1\2', 'g'),
                    '([0-9][.,])[-\x{{2013}}]', '\100', 'g'),
                '[0-9]+(?:[.,''\x{{2019}}\x{{a0}}\x{{202f}}][0-9]+)*'),
            lambda n: regexp_full_match(n, '(?:[0-9]{{1,13}}|[0-9]{{1,3}}(?:\D[0-9]{{3}}){{1,3}})[.,][0-9]{{2}}')),
        lambda n: CAST(regexp_replace(n, '\D', '', 'g') AS DECIMAL(16,0)) * 0.01)""",
    # Each word with three digits or more that is no date or amount, without the signs inside it.
    "codes_in": rf"""(words) AS list_distinct(list_transform(
        list_filter(
            regexp_extract_all(upper(coalesce(words, '')), '{_CODE}'),
            lambda c: regexp_matches(c, '[0-9].*[0-9].*[0-9]') AND NOT regexp_full_match(c, '{_AMOUNT_OR_DATE}')),
        lambda c: regexp_replace(regexp_replace(c, '^(\pL+[-.])*NR\.', ''), '[-/_.]', '', 'g')))""",
    # The first code that follows a label such as "Invoice no.", or NULL.
    "invoice_number": rf"""(words) AS flatten(list_transform(
        regexp_extract_all(upper(words), '{_INVOICE_LABEL}{_NUMBER_LABEL}?[: ]+(?:\pL{{1,3}} )?({_CODE})', 1),
        lambda found: codes_in(found)))[1]""",
    # Whether a text has the code, with any signs inside it, and not as a part of a longer number.
    "mentions": r"""(words, code) AS CASE WHEN contains(regexp_replace(upper(words), '[-/_. ]', '', 'g'), code)
        THEN regexp_matches(upper(words),
            '(^|\D)' || array_to_string(string_split(code, ''), '[-/_. ]{0,2}') || '($|\D)')
        ELSE false END""",
}
