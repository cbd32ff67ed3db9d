python: ">=3.9"
scripts:
  - name: merge
    description: "Merges CSV files that have the same columns, in any order, into one file."
    entry: scripts/merge.py
    preload: [csv, dataclasses, decimal, pathlib, typing, unicodedata]
    parameters:
      properties:
        separator: &separator
          type: string
          description: "What separates the cells. Leave it out; a run that needs it says so. Then ask the user."
          enum: [comma, semicolon, tab, bar]
        header_line: &header_line
          type: integer
          description: "The line that names the columns. Leave it out; a run that needs it says so. Then ask the user."
          minimum: 1
    inputs: { min: 1, max: 1000, extensions: [".csv", ".tsv"], max_mb: 50, text: true }
    outputs: { extensions: [".csv"] }
    timeout_seconds: 300
    network: deny
  - name: keep_rows
    description: "Writes the rows of a CSV file whose cell in one column passes a test."
    entry: scripts/keep_rows.py
    preload: [csv, dataclasses, decimal, pathlib, typing, unicodedata]
    parameters:
      properties:
        column:
          type: string
          description: "The column's heading, or its number counted from 1."
        test:
          type: string
          description: "The first six look at text, in any letter case. The others compare numbers or dates."
          enum: [is, is_not, contains, does_not_contain, is_empty, is_not_empty, less_than, at_most, equal_to, at_least, greater_than]
        value:
          type: string
          description: "What to compare with: a text, a number such as -1234.5, or a date such as 2024-12-31."
        date_order:
          type: string
          description: "How to read a cell such as 01/02/2024. Leave it out; a run that needs it says so. Then ask the user."
          enum: [day-first, month-first]
        decimal_mark:
          type: string
          description: "The mark before the decimals, which decides cells such as 2.000. Leave it out; a run that needs it says so. Then ask the user."
          enum: [dot, comma]
        separator: *separator
        header_line: *header_line
      required: [column, test]
    inputs: { min: 1, max: 1, extensions: [".csv", ".tsv"], max_mb: 50, text: true }
    outputs: { extensions: [".csv"] }
    timeout_seconds: 300
    network: deny
