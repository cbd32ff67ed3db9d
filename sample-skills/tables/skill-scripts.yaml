python: ">=3.11"
scripts:
  - name: describe
    description: "Lists the sheets, row counts and columns (heading, type, empty cells) of CSV, Excel, OpenDocument and Parquet files, and no cell. Call it before query."
    entry: scripts/describe.py
    preload: &preload [_strptime, csv, decimal, duckdb, pathlib, tempfile, typing, unicodedata]
    parameters:
      properties:
        date_order: &date_order
          type: string
          description: "How to read a date such as 01/02/24. Only if a run asks."
          enum: [day-first, month-first, year-first]
        decimal_mark: &decimal_mark
          type: string
          description: "The mark before the decimals, which decides a number such as 2.000. Only if a run asks."
          enum: [dot, comma]
        separator: &separator
          type: string
          description: "What separates the cells of a CSV file. Only if a run asks."
          enum: [comma, semicolon, tab, bar]
        header_line: &header_line
          type: string
          description: "The line that names the columns, or 0 for none: 3 for all tables, or t1=3, t2=0. Only if a run asks."
          pattern: "^(t[0-9_]+ *= *)?[0-9]{1,9}(, *t[0-9_]+ *= *[0-9]{1,9})*$"
        totals_rows: &totals_rows
          type: string
          description: "What to do with rows that may be a total. keep_all also keeps those that surely are. Only if a run asks."
          enum: [skip, keep, keep_all]
        skip_lines: &skip_lines
          type: array
          items: { type: string, pattern: "^(.+:)?[0-9]{1,9}(-[0-9]{1,9})?$" }
          description: "Lines that the user says are no data, such as 5 or 8-12. With several files, such as t2:5."
    inputs: &tables
      min: 1
      max: 100
      extensions: &extensions [".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"]
      text: true
      binary: &binary [".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"]
    reveal: [headings]
    limits: &limits { memory_mb: 2048, disk_mb: 4096 }
    timeout_seconds: 900
    network: deny
  - name: query
    description: "Runs one SQL SELECT (DuckDB) over tables named t1, t2, ... in the order of the inputs, and writes the rows to a file. You get the row count."
    entry: scripts/query.py
    preload: *preload
    parameters:
      properties:
        sql:
          type: string
          description: "One SELECT. Put headings in double quotes. A workbook's further sheets are t1_2, t1_3 and so on. The skill's instructions have a query that matches invoices with a bank export."
        name: &name
          type: string
          description: "The file's name, without its extension."
          pattern: "^[A-Za-z0-9][A-Za-z0-9 _-]{0,79}$"
        format:
          type: string
          description: "csv, the default, is what other scripts take."
          enum: [csv, xlsx]
        date_order: *date_order
        decimal_mark: *decimal_mark
        separator: *separator
        header_line: *header_line
        totals_rows: *totals_rows
        skip_lines: *skip_lines
      required: [sql]
    inputs: *tables
    outputs: { extensions: [".csv", ".xlsx"] }
    reveal: [sql_error]
    limits: *limits
    timeout_seconds: 900
    network: deny
  - name: chart
    description: "Draws a small table, such as a query's result, as a bar, line or pie chart."
    entry: scripts/chart.py
    parameters:
      properties:
        kind: { type: string, enum: [bar, line, pie], default: bar }
        label_column: { type: string, description: "A heading, or a number counted from 1. The default is the first column." }
        value_columns:
          type: array
          items: { type: string }
          description: "Headings or numbers. The default is every other column of numbers."
        title: { type: string }
        name: *name
        format: { type: string, enum: [png, svg], default: png }
        date_order: *date_order
        decimal_mark: *decimal_mark
        separator: *separator
        header_line: *header_line
        totals_rows: *totals_rows
        skip_lines: *skip_lines
    inputs: { min: 1, max: 1, extensions: *extensions, text: true, binary: *binary }
    outputs: { extensions: [".png", ".svg"] }
    limits: *limits
    timeout_seconds: 900
    network: deny
  - name: from_pdf
    description: "Writes the text of PDF files to pages.csv, with the columns file, page and text, for query. Scans have no text."
    entry: scripts/from_pdf.py
    inputs: { min: 1, max: 1000, extensions: [".pdf"] }
    outputs: { extensions: [".csv"] }
    timeout_seconds: 900
    network: deny
