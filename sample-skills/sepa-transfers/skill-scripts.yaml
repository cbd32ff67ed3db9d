python: ">=3.9"
scripts:
  - name: sepa_from_csv
    description: "Turns a CSV payment list (name, iban, amount; optionally purpose, bic) into a SEPA bulk transfer file (pain.001.001.09) for upload to a bank. Sends no money."
    entry: scripts/sepa_from_csv.py
    preload: [csv, dataclasses, datetime, decimal, hashlib, pathlib, secrets, typing, unicodedata]
    parameters:
      properties:
        execution_date:
          type: string
          description: "The day on which the bank should pay, as YYYY-MM-DD. Ask the user."
          pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
        debtor_account:
          type: string
          description: "IBAN of the account that pays: two letters, then 13 to 32 letters and digits. Spaces and lower case are fine. Ask the user."
          # Loose on purpose: pasted IBANs bring odd spaces, and the script names what is wrong.
          pattern: "^[^A-Za-z0-9]*[A-Za-z]{2}.{13,60}$"
        debtor_name:
          type: string
          description: "Holder of the account that pays, in Latin letters; cut at 70 characters. Ask the user."
        debtor_bic:
          type: string
          description: "BIC of the bank that pays: 8 or 11 letters and digits. Leave it out unless the user gives one."
        debtor_town: { type: string, description: "The payer's town. Banks want it where an account is outside the EEA." }
        debtor_country: { type: string, description: "The payer's country, as a code such as CH. Goes with debtor_town." }
        name_column: { type: string, description: "The payee's name or surname. Like every _column: a heading, or a number counted from 1. Only if a run or the user asks." }
        first_name_column: { type: string, description: "The first name, where it stands apart." }
        iban_column: { type: string, description: "The payee's IBAN." }
        amount_column: { type: string, description: "The amount to pay." }
        purpose_column: { type: string, description: "The text for the payee." }
        reference_column: { type: string, description: "A structured reference (RF or Belgian)." }
        bic_column: { type: string, description: "The payee's BIC." }
        currency_column: { type: string, description: "The currency." }
        town_column: { type: string, description: "The payee's town." }
        country_column: { type: string, description: "The payee's country." }
        ignore_columns:
          type: array
          items: { type: string }
          description: "Columns to treat as absent. Only if a run asks."
        amounts_are_euros: { type: boolean, description: "Overrules a title or heading that names another currency. Only if a run asks." }
        decimal_mark:
          type: string
          description: "The mark before the decimals, which decides a number such as 2.000. Only if a run asks."
          enum: [dot, comma]
        separator:
          type: string
          description: "What separates the cells. Only if a run asks."
          enum: [comma, semicolon, tab, bar]
        header_line:
          type: integer
          description: "The line that names the columns, or 0 for none. Only if a run asks."
          minimum: 0
        skip_lines:
          type: array
          items: { type: string, pattern: "^(.+:)?[0-9]{1,9}(-[0-9]{1,9})?$" }
          description: "Lines that the user says are no data, such as 5 or 8-12."
      required: [execution_date, debtor_account, debtor_name]
    inputs: { min: 1, max: 1, extensions: [".csv", ".tsv", ".txt"], text: true }
    outputs: { extensions: [".xml"] }
    reveal: [total_eur]
    timeout_seconds: 60
    network: deny
