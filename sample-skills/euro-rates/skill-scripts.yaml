python: ">=3.9"
scripts:
  - name: to_euro
    description: "Adds the columns rate and amount_eur to a CSV file of transactions (date, amount, currency), at the European Central Bank's reference rate of each day. Sends nothing from the file."
    entry: scripts/to_euro.py
    parameters:
      properties:
        currency:
          type: string
          description: "Currency code, such as USD, of amounts that have none or only $ or ¥. Only if a run asks."
          pattern: "^[A-Za-z]{3}$"
        date_order:
          type: string
          description: "How to read a date such as 01/02/24. Only if a run asks."
          enum: [day-first, month-first, year-first]
        decimal_mark:
          type: string
          description: "The mark before the decimals, which decides a number such as 2.000. Only if a run asks."
          enum: [dot, comma]
        date_column: { type: string, description: "Like every _column: a heading, or a number counted from 1. Only if a run or the user asks." }
        amount_column: { type: string, description: "The amount." }
        debit_column: { type: string, description: "Money out, where it has its own column." }
        credit_column: { type: string, description: "Money in, where it has its own column." }
        currency_column: { type: string, description: "The currency." }
        balance_column: { type: string, description: "The balance after each row, against which the sum is checked." }
        fee_column: { type: string, description: "A fee that is not yet in the amount." }
        fees:
          type: string
          description: "What fees do to the total. They are added where spending is written as positive."
          enum: [subtracted, added]
        direction_column: { type: string, description: "Says which way the money went." }
        debit_values:
          type: array
          items: { type: string }
          description: "The directions that mean money out. Alone, all others mean money in."
        credit_values:
          type: array
          items: { type: string }
          description: "The directions that mean money in. Alone, all others mean money out."
        status_column: { type: string, description: "Says whether a row was booked." }
        booked_values:
          type: array
          items: { type: string }
          description: "The statuses of the rows that count."
        ignore_columns:
          type: array
          items: { type: string }
          description: "Columns that, as the user says, do not change what an amount means."
        balance_rows:
          type: string
          description: "What to do with rows that may be a balance or a total. Only if a run asks."
          enum: [skip, count]
        pending_rows:
          type: string
          description: "Counts the rows that are not booked yet, which are otherwise left out."
          enum: [count]
        skip_lines:
          type: array
          items: { type: string, pattern: "^(.+:)?[0-9]{1,9}(-[0-9]{1,9})?$" }
          description: "Lines that the user says are no data, such as 5 or 8-12. With several files, such as a.csv:5."
        separator:
          type: string
          description: "What separates the cells. Only if a run asks."
          enum: [comma, semicolon, tab, bar]
        header_line:
          type: integer
          description: "The line that names the columns, or 0 for none. Only if a run asks."
          minimum: 0
    inputs: { min: 1, max: 1, extensions: [".csv", ".tsv", ".txt"], text: true }
    outputs: { extensions: [".csv"] }
    reveal: [total_eur]
    timeout_seconds: 900
    network: allowlist:www.ecb.europa.eu
