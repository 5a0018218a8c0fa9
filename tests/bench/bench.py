# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the benchmarks that the arguments name, or all. The machine must be otherwise idle."""
import os
import sys
import tempfile

import counting  # noqa: F401
import recording  # noqa: F401
import reporting  # noqa: F401
import running  # noqa: F401
import servers  # noqa: F401
from measure import SECTIONS


def main() -> None:
    unknown = set(sys.argv[1:]) - set(SECTIONS)
    if unknown:
        sys.exit(f"no such benchmark: {' '.join(unknown)}; there are: {' '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or SECTIONS:
            print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name]()


if __name__ == "__main__":
    main()
