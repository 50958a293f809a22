"""A level that is only declared and labelled is stored, read and compared, in graphs and studies."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cotgraph

DECLARATION = """
MOOD = Level(
    name="mood", plural="moods", predicate="sound {text}", label="Mood", edge="SOUNDS",
    span_fields=("mood_path", "mood_starts"),
)
LEVELS["mood"] = MOOD
"""
PROGRAM = """
import json
import numpy as np, pandas as pd
from cotgraph.data.spans import make_level, runs
from cotgraph.ingest import build

def with_moods(steps, *others, usual=build.shared_levels):
    sure = np.array(["all alike" in text for text in steps.texts], np.int64)
    nodes = pd.DataFrame({"id": ["calm", "sure"], "description": ["calm", "sure"], "ordinal": [0, 1]})
    spans = runs(steps.wordings.map(sure))
    return [*usual(steps, *others), make_level("mood", nodes, spans, steps.wordings.lengths)]

build.shared_levels = with_moods

import cotgraph
from tests import made_up

workspace = cotgraph.connect()
rows = [row for pens in range(3, 12) for row in made_up.pens(pens)]
workspace.ingest_all(rows[::2], "moody")
workspace.ingest_all(rows[1::2], "moody", append=True)
study = workspace.study("moody")
sure = "MATCH (:Step)-[:SOUNDS]->(mood:Mood {id: 'sure'}) RETURN count(*), count(DISTINCT mood)"
found = {
    "edges": study.query(sure).iloc[0].tolist(),
    "steps": int(study.traces().labels("mood").items.sum()),
    "compared": study.compare("model").query("significant and level == 'mood'")["item"].tolist(),
}
workspace.remove("moody")
found["left"] = len(workspace.database.driver.execute_query("MATCH (n:Mood) RETURN n").records)
print(json.dumps(found))
"""


def test_a_declared_level_needs_no_other_change(workspace, tmp_path):
    package = Path(cotgraph.__file__).parent
    (tmp_path / "cotgraph").mkdir()
    for entry in package.iterdir():
        if entry.name not in ("levels.py", "__pycache__"):
            (tmp_path / "cotgraph" / entry.name).symlink_to(entry)
    levels = (package / "levels.py").read_text("utf-8")
    (tmp_path / "cotgraph/levels.py").write_text(
        levels.replace("\nSPAN_LEVELS =", f"{DECLARATION}SPAN_LEVELS ="), "utf-8"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    found = json.loads(
        subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment)
    )
    assert (found["edges"], found["steps"], found["left"]) == ([180, 9], 180, 0)
    assert "sure" in found["compared"]
