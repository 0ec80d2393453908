"""Install conda-forge packages into a directory, without conda or root. Usage: install_conda.py PREFIX SPEC..."""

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
    asyncio.run(install_packages(Path(sys.argv[1]), sys.argv[2:]))
    # Rattler's threads may call into Python during interpreter shutdown, which crashes it.
    sys.stdout.flush()
    os._exit(0)
