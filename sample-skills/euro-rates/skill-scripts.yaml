python: ">=3.9"
scripts:
  - name: to_euro
    description: "Adds the columns rate and amount_eur to a CSV file of transactions (date, amount, currency), at the European Central Bank's reference rate of each day. Sends nothing from the file."
    entry: scripts/to_euro.py
    parameters:
      properties:
        currency:
          type: string
          description: "Currency code, such as USD, of amounts that have none or only $ or ¥. Leave it out; a run that needs it says so."
          pattern: "^[A-Za-z]{3}$"
        date_order:
          type: string
          description: "How to read a date such as 01/02/2024. Leave it out; a run that needs it says so. Then ask the user."
          enum: [day-first, month-first]
        decimal_mark:
          type: string
          description: "The mark before the decimals, which decides amounts such as 2.000. Leave it out; a run that needs it says so. Then ask the user."
          enum: [dot, comma]
    inputs: { min: 1, max: 1, extensions: [".csv"], max_mb: 10, text: true }
    outputs: { extensions: [".csv"] }
    reveal: [total_eur]
    timeout_seconds: 120
    network: allowlist:www.ecb.europa.eu
