"""Having a language model propose cues."""

import streamlit as st

from cotgraph.dashboard.components import page
from cotgraph.errors import CotgraphError
from cotgraph.graph import Graph
from cotgraph.llm.endpoint import Endpoint, PlannedStop


def discover(graph: Graph) -> dict[str, dict[str, object]] | None:
    """The form, and the proposed dictionary once it has been sent."""
    with st.form("discover"):
        model = st.text_input("Language model")
        url = st.text_input(
            "Its OpenAI-compatible address", placeholder="OpenAI, or OPENAI_BASE_URL"
        )
        st.caption(
            "The key is read from the provider's usual variable, where the dashboard was started."
        )
        with st.container(horizontal=True):
            counting = st.form_submit_button("Count the cost")
            sending = st.form_submit_button("Propose cues")
    if not (counting or sending):
        return None
    if not model.strip():
        page.say("Name a language model.", "problem")
        return None
    try:
        return graph.discover(
            model.strip(), endpoint=Endpoint(base_url=url.strip() or None, dry_run=counting)
        )
    except PlannedStop as stop:
        page.say(stop, "quote")
    except CotgraphError as error:
        page.say(error, "problem")
    return None
