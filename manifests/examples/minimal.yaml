# yaml-language-server: $schema=../manifest.schema.json
python: ">=3.9"
scripts:
  - name: today
    description: Says which day it is
    entry: scripts/today.py
