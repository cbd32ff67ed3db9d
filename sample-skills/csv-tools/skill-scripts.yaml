python: ">=3.9"
scripts:
  - name: merge
    description: "Merges CSV files that have the same columns, in any order, into one file."
    entry: scripts/merge.py
    preload: [csv, decimal, pathlib, typing, unicodedata]
    parameters:
      properties:
        separator: &separator
          type: string
          description: "What separates the cells. Only if a run asks."
          enum: [comma, semicolon, tab, bar]
        header_line: &header_line
          type: integer
          description: "The line that names the columns, or 0 for none. Only if a run asks."
          minimum: 0
        skip_lines: &skip_lines
          type: array
          items: { type: string, pattern: "^(.+:)?[0-9]{1,9}(-[0-9]{1,9})?$" }
          description: "Lines that the user says are no data, such as 5 or 8-12. With several files, such as a.csv:5."
        match_columns:
          type: string
          description: "by_position takes the same columns under other headings. Only if a run asks."
          enum: [by_heading, by_position]
    inputs: { min: 1, max: 1000, extensions: [".csv", ".tsv", ".txt"], text: true }
    outputs: { extensions: [".csv"] }
    timeout_seconds: 300
    network: deny
  - name: keep_rows
    description: "Writes the rows of a CSV file whose cell in one column passes a test."
    entry: scripts/keep_rows.py
    preload: [csv, decimal, pathlib, typing, unicodedata]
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
          description: "How to read a date such as 01/02/24. Only if a run asks."
          enum: [day-first, month-first, year-first]
        decimal_mark:
          type: string
          description: "The mark before the decimals, which decides a number such as 2.000. Only if a run asks."
          enum: [dot, comma]
        separator: *separator
        header_line: *header_line
        skip_lines: *skip_lines
      required: [column, test]
    inputs: { min: 1, max: 1, extensions: [".csv", ".tsv", ".txt"], text: true }
    outputs: { extensions: [".csv"] }
    timeout_seconds: 300
    network: deny
