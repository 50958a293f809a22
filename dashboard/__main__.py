"""Serve the app, with Streamlit's options. It gets ready while the server and the browser start."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

from streamlit.web import cli

from cotgraph.errors import CotgraphError


def _get_ready() -> None:
    from cotgraph.dashboard import app

    with suppress(CotgraphError):  # The first page meets the same error, and shows it.
        app.connect_early()


if __name__ == "__main__":
    threading.Thread(target=_get_ready, daemon=True).start()
    script = Path(__file__).with_name("script.py")
    cli.main(["run", str(script), *sys.argv[1:]], prog_name="streamlit")
