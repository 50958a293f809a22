"""A program that installs one conda-forge package: `conda_forge.py SPEC FOLDER`.

The package lands in FOLDER/env. After a failure, the last line printed is the cause.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def install(spec: str, folder: Path) -> None:
    downloads = folder / "downloads"
    records = await rattler.solve(
        [os.environ.get("COTGRAPH_CONDA_URL") or "conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, folder / "env", cache_dir=downloads / "packages", show_progress=False
    )
    shutil.rmtree(downloads, ignore_errors=True)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # rattler's errors have no common root.
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
