"""A private X display, and a person's hands on the dialog that it shows.

There is no window manager, and xdotool can neither ask a window to close nor read a selection. Xlib does those.
"""

import ctypes
import os
import subprocess
import time
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_long, c_ulong, c_void_p

CLIENT_MESSAGE, SELECTION_NOTIFY = 33, 31


class Event(ctypes.Structure):
    """XClientMessageEvent, padded to hold any event."""

    _fields_ = (
        *(("type", c_int), ("serial", c_ulong), ("send_event", c_int), ("display", c_void_p)),
        *(("window", c_ulong), ("message_type", c_ulong), ("format", c_int), ("data", c_long * 24)),
    )


def eventually(probe):
    """The probe's first true result. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextmanager
def desktop():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield Desktop(f":{number}")
        finally:
            server.terminate()


class Desktop:
    def __init__(self, display):
        self.variables = {"DISPLAY": display, "GDK_BACKEND": "x11", "LANG": "C.UTF-8", "NO_AT_BRIDGE": "1"}

    def xdotool(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        env = os.environ | self.variables
        return subprocess.run(command, env=env, capture_output=True, text=True, check=check, timeout=120).stdout

    def dialogs(self):
        return self.xdotool("search", "--onlyvisible", "--name", "^skillgate$", check=False).split()

    def wait_for_dialog(self):
        (self.window,) = map(int, eventually(self.dialogs))
        self.xdotool("windowfocus", "--sync", self.window)

    def press(self, *keys):
        self.xdotool("key", *keys)

    def close(self):
        """What a window manager sends when the close button is clicked."""
        with self._xlib() as (x, display, atom):
            event = Event(CLIENT_MESSAGE, window=self.window, message_type=atom("WM_PROTOCOLS"), format=32)
            event.data[0] = atom("WM_DELETE_WINDOW").value
            x.XSendEvent(display, c_ulong(self.window), False, c_long(0), byref(event))

    def text(self):
        """What the dialog shows: all of its text is selected, and the selection read."""
        with self._xlib() as (x, display, atom):
            primary, utf8, now = atom("PRIMARY"), atom("UTF8_STRING"), c_ulong(0)
            eventually(lambda: self.press("ctrl+a") or x.XGetSelectionOwner(display, primary))
            root = c_ulong(x.XDefaultRootWindow(display))
            inbox = c_ulong(x.XCreateSimpleWindow(display, root, 0, 0, 1, 1, 0, c_ulong(0), c_ulong(0)))
            x.XConvertSelection(display, primary, utf8, primary, inbox, now)
            eventually(lambda: x.XCheckTypedEvent(display, SELECTION_NOTIFY, byref(Event())))
            text, unused = c_char_p(), [byref(c_ulong()) for _ in range(4)]
            x.XGetWindowProperty(display, inbox, primary, c_long(0), c_long(1 << 16), False, utf8, *unused, byref(text))
            return text.value.decode()

    @contextmanager
    def _xlib(self):
        x = ctypes.CDLL("libX11.so.6")
        x.XOpenDisplay.restype = c_void_p
        display = c_void_p(x.XOpenDisplay(self.variables["DISPLAY"].encode()))
        assert display, "the display cannot be opened"
        try:
            yield x, display, lambda name: c_ulong(x.XInternAtom(display, name.encode(), False))
        finally:
            x.XCloseDisplay(display)
