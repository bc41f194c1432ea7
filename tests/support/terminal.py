"""Drive a program through a real pseudo-terminal, and read the screen as a user sees it."""

import re
import signal
import time

import pexpect
import pyte

KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "shift+tab": "\x1b[Z",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "delete": "\x1b[3~",
    "ctrl+c": "\x03",
}

# pyte prints a part of the keyboard-protocol sequences as text; a terminal would not.
_KEYBOARD_PROTOCOL = re.compile(rb"\x1b\[[<>=][\d;]*u")


class Terminal:
    def __init__(self, command, *, env, cwd=None, columns=80, rows=24):
        self.screen = pyte.Screen(columns, rows)
        self.output = bytearray()  # every byte so far, for checks on leaks and escapes
        self._lines = None, []
        self._stream = pyte.ByteStream(self.screen)
        program, *args = map(str, command)
        self.child = pexpect.spawn(program, args, env=env, cwd=cwd, dimensions=(rows, columns))
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def lines(self):
        self._read(0)
        # Reading pyte's screen is slow, and a wait does it twenty times a second.
        state = len(self.output), self.screen.columns, self.screen.lines, self.screen.cursor
        if self._lines[0] != state:
            self._lines = state, [line.rstrip() for line in self.screen.display]
        return list(self._lines[1])

    @property
    def text(self):
        """What is on the screen now. Text that was drawn over does not count."""
        return "\n".join(self.lines)

    def send(self, text):
        self.child.send(text)

    def press(self, *keys):
        """Press single characters, or keys named in KEYS."""
        for key in keys:
            self.send(key if len(key) == 1 else KEYS[key])
            if key == "escape":  # or the next key would read as Alt and that key
                self.pause(0.3)

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def pause(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._read(0.02)

    def wait_for(self, wanted, timeout=60):
        """Wait for a string, a compiled pattern, or a predicate on the screen's text."""
        deadline = time.monotonic() + timeout
        while True:
            alive = self._read(0.05)
            text = self.text
            if _matches(wanted, text):
                return text
            assert alive, f"the program ended before {wanted!r}\n{self.picture()}"
            assert time.monotonic() < deadline, f"no {wanted!r} in {timeout} s\n{self.picture()}"

    def wait_until_gone(self, unwanted, timeout=60):
        return self.wait_for(lambda text: not _matches(unwanted, text), timeout)

    def wait_for_exit(self, timeout=60):
        """The exit status, or minus the signal's number."""
        deadline = time.monotonic() + timeout
        while self.child.isalive():
            self.pause(0.05)
            assert time.monotonic() < deadline, f"no exit in {timeout} s\n{self.picture()}"
        self._read(0)
        return -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus

    def picture(self):
        rule = f"+{'-' * self.screen.columns}+"
        return "\n".join([rule, *(f"|{line}|" for line in self.screen.display), rule])

    def close(self):
        if not self.child.closed and self.child.isalive():
            self.child.kill(signal.SIGKILL)
            self.child.wait()  # pexpect waits only a tenth of a second
        self.child.close(force=True)

    def draw(self, data):
        self.output += data
        self._stream.feed(_KEYBOARD_PROTOCOL.sub(b"", data))

    def _read(self, timeout):
        """Draw what has arrived. False once the program has closed the terminal."""
        if self.child.closed:
            return False
        data, alive = b"", True
        try:
            while len(data) < 2**20:
                data += self.child.read_nonblocking(65536, 0.005 if data else timeout)
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            alive = False
        self.draw(data)
        return alive


def _matches(wanted, text):
    if isinstance(wanted, str):
        return wanted in text
    return wanted.search(text) if isinstance(wanted, re.Pattern) else wanted(text)
