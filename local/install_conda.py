"""Install conda-forge packages into a directory, without conda or root."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install_packages(prefix: Path, specs: list[str]) -> None:
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, target_prefix=prefix, show_progress=sys.stderr.isatty())
    (prefix / ".installed").write_text("\n".join(specs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="+")
    asyncio.run(install_packages(**vars(parser.parse_args())))
    # Rattler's threads may call into Python during interpreter shutdown, which crashes it.
    sys.stdout.flush()
    os._exit(0)
