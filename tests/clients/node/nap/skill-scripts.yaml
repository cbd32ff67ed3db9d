scripts:
  - name: nap
    description: Sleeps for five seconds
    entry: scripts/nap.sh
