python: ">=3.9"
scripts:
  - name: report
    description: "Turns CSV files of transactions (date, amount, currency, category) into an Excel workbook with totals and charts by category and by month."
    entry: scripts/report.py
    preload: [csv, decimal, xlsxwriter]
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
    inputs: { min: 1, max: 200, extensions: [".csv"], max_mb: 5, text: true }
    outputs: { extensions: [".xlsx"] }
    reveal: [totals]
    timeout_seconds: 300
    network: deny
