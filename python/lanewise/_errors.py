"""Lanewise's own exceptions and warnings."""

import os
import sys
import warnings
from types import FrameType

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class Cancelled(Exception):
    """The work was cancelled before it finished."""

    __module__ = "lanewise"


class QueueClosed(Exception):
    """The queue has been closed: it takes no more records, or has no more to give."""

    __module__ = "lanewise"


class DeviceError(RuntimeError):
    """A GPU or its driver is missing, unsuitable, or has failed."""

    __module__ = "lanewise"


class LinAlgWarning(RuntimeWarning):
    """Some matrices of a batch failed. Pass `with_status=True` to get their statuses instead."""

    __module__ = "lanewise"


def warn(message: bytes, is_linalg: bool) -> None:
    """Give a warning of the C library's at the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    category = LinAlgWarning if is_linalg else RuntimeWarning
    warnings.warn(message.decode(errors="replace"), category, stacklevel=level)
