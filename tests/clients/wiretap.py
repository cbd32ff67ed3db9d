"""Usage: wiretap.py LOG COMMAND... Runs the command, and copies all three of its streams into LOG."""

import subprocess
import sys
import threading


def pump(source, target, log):
    with target:
        for line in source:
            log.write(line)
            target.write(line)
            target.flush()


with open(sys.argv[1], "ab", buffering=0) as log:
    server = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
    threading.Thread(target=pump, args=(sys.stdin.buffer, server.stdin, log), daemon=True).start()
    pump(server.stdout, sys.stdout.buffer, log)
    server.wait()
