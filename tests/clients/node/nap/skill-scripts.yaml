python: ">=3.9"
scripts:
  - name: nap
    description: Sleeps for five seconds
    entry: scripts/nap.py
