"""What Streamlit runs, once for each change on the page."""

from cotgraph.dashboard.app import main

if __name__ == "__main__":
    main()
