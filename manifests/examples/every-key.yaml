# yaml-language-server: $schema=../manifest.schema.json
python: "3.12"
scripts:
  - name: tally
    description: Adds up columns of CSV files and converts the totals to one currency
    entry: scripts/tally.py
    parameters:
      properties:
        columns:
          type: array
          description: The columns to add up
          items: { type: string, pattern: "^[a-z_]+$" }
          minItems: 1
          maxItems: 5
        currency: { type: string, enum: [EUR, USD], default: EUR }
        decimals: { type: integer, minimum: 0, maximum: 4, default: 2 }
        skip_blank: { type: boolean, default: true }
      required: [columns]
    inputs: { min: 1, max: 12, extensions: [".csv", ".xlsx"], max_mb: 5, text: true, binary: [".xlsx"] }
    outputs: { extensions: [".xlsx"] }
    reveal: [total]
    timeout_seconds: 120
    network: allowlist:rates.example.com
    credentials: [{ env: RATES_KEY, host: rates.example.com }]
    state: true
    limits: { memory_mb: 512, processes: 4, disk_mb: 100, cpu_seconds: 60 }

  - name: count_lines
    description: Counts the lines of any file
    entry: scripts/count.sh
    inputs: { max: 1 }

  - name: tidy_bib
    description: Sorts and cleans a BibTeX file
    entry: scripts/tidy.py
    preload: [re]
    programs: [pandoc]
    packages: [bibtexparser]
    parameters:
      properties:
        source: { type: file, extensions: [".bib"], max_mb: 5, text: true }
        styles: { type: folder }
        target: { type: output, default: tidy.bib }
        drop: { type: array, items: { type: string, pattern: "^[a-z]+$" } }
        dedupe: { type: boolean }
        header: { type: string }
        more: { type: array, items: { type: word } }
      required: [source]
    args:
      - --quiet
      - { param: source }
      - { param: styles, flag: --styles }
      - { param: target, flag: -o }
      - { param: drop, flag: --drop=, repeat: true }
      - { param: dedupe, flag: --deduplicate }
      - { param: more }
    start_in: files
    caveats: [It cannot see the styles in the home folder.]
    stdin: header
    stdout: masked
    stdout_extension: .log
    exit_messages: { 1: The file is not valid }
    outputs: { extensions: [".bib"], whole_folders: true }
    hidden: [.latexmkrc]
