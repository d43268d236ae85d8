"""Where the commands print."""

import logging
import sys

from rich.console import Console

PIPE_WIDTH = 200


def console(stderr: bool = False) -> Console:
    """A console that prints text as it is: users' names are never read as markup."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else PIPE_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True, width=width)


class _Notices(logging.Handler):
    def __init__(self, to: Console) -> None:
        super().__init__()
        self.to, self.last = to, ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() != self.last:  # several workers may have the same to say
            self.last = record.getMessage()
            self.to.print(self.last)


def notices() -> Console:
    """The standard error's console, with the library's log messages sent to it."""
    errors, logger = console(stderr=True), logging.getLogger("evoloom")
    logger.handlers, logger.propagate = [_Notices(errors)], False
    logger.setLevel(logging.INFO)
    return errors
