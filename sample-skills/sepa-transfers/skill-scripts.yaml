python: ">=3.9"
scripts:
  - name: sepa_from_csv
    description: "Turns a CSV payment list (name, iban, amount; optionally purpose, bic) into a SEPA bulk transfer file (pain.001.001.09) for upload to a bank. Sends no money."
    entry: scripts/sepa_from_csv.py
    preload: [csv, datetime, decimal, hashlib, pathlib, secrets, typing, unicodedata]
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
        encoding:
          type: string
          description: "Text encoding of the CSV file, such as windows-1252 or utf-16. Leave it out for UTF-8; a run that needs it says so."
      required: [execution_date, debtor_account, debtor_name]
    inputs: { min: 1, max: 1, extensions: [".csv"], max_mb: 5 }
    outputs: { extensions: [".xml"] }
    reveal: [total_eur]
    timeout_seconds: 60
    network: deny
