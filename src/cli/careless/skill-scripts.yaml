python: ">=3.9"
scripts:
  - name: check
    description: Checks the accounts in a payment list
    entry: check.py
    inputs: { extensions: [".csv"], text: true }
