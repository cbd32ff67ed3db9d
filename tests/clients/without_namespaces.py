"""Usage: without_namespaces.py COMMAND... Runs the command with `unshare` refused, as Docker does."""

import ctypes
import os
import platform
import struct
import sys

UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
# Load the call's number; if it is unshare, fail with EPERM; else allow.
STEPS = [(0x20, 0, 0, 0), (0x15, 0, 1, UNSHARE), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
NO_NEW_PRIVS, SET_SECCOMP, FILTER = 38, 22, 2

program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in STEPS))
libc = ctypes.CDLL(None)
assert libc.prctl(NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert libc.prctl(SET_SECCOMP, FILTER, struct.pack("HP", len(STEPS), ctypes.addressof(program)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
