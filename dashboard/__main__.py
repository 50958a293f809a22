"""Serve the app with Streamlit's options. Its modules load while the server and the browser start."""

import sys
import threading
from importlib import import_module
from pathlib import Path

from streamlit.web import cli

if __name__ == "__main__":
    threading.Thread(target=import_module, args=("cotgraph.dashboard.app",), daemon=True).start()
    cli.main(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]], prog_name="streamlit")
