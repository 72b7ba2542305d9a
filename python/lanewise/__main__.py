"""The `lanewise` command. It is written in C, and asks `_doctor` for what only Python knows."""

import os
import shutil
import signal
import sys
import sysconfig

from . import _core, _doctor


def _script() -> str:
    """The command that was installed with this package, if any."""
    if os.path.basename(sys.argv[0]) == "lanewise":
        return sys.argv[0]
    for_user = sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    folders = os.pathsep.join([sysconfig.get_path("scripts"), for_user])
    return shutil.which("lanewise", path=folders) or ""


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = tuple(map(os.fsencode, sys.argv[1:]))
    return _core.run_command(arguments, os.fsencode(_script()), _doctor.examine)


if __name__ == "__main__":
    sys.exit(main())
