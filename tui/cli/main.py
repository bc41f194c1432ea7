"""The entry point. It imports a command only to run it, since start-up time counts."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from core.model.errors import as_failure
from core.tools import report_downloads_to
from tui.cli import output
from tui.cli.commands import module_of
from tui.cli.parser import parse
from tui.cli.signals import Interrupted, ending_on_signals


def main(arguments: Sequence[str] | None = None) -> int:
    # Builds make millions of small objects and few cycles; the default would scan them often.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)  # or Python searches them all for cycles as it exits
    words = sys.argv[1:] if arguments is None else arguments
    output.prepare(lambda: importlib.import_module("tui.cli.discover").hints(args, words))
    report_downloads_to(output.status)
    args = parse(words)
    try:
        with ending_on_signals(), contextlib.ExitStack() as stack:
            if args.debug:
                from tui.cli.debug_log import start_logging

                output.notice(f"logging to {start_logging()}")
            if getattr(args, "sandbox", False):
                from tui.cli.sandbox import rehearsal

                stack.enter_context(rehearsal(args))
            command = importlib.import_module(module_of(args.command))
            code: int = command.run(args)
            return code
    except KeyboardInterrupt as interrupt:
        return interrupt.exit_code if isinstance(interrupt, Interrupted) else 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        output.failure(failure := as_failure(error))
        if getattr(args, "output", None) == "json":
            with contextlib.suppress(OSError):
                output.failure_json(failure)
        return output.failure_code(error)


if __name__ == "__main__":
    sys.exit(main())
