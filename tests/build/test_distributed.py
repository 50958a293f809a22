from distributed import LocalCluster

from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.store.checks import contents


def test_two_worker_processes_build_the_graphs_that_one_machine_does(workspace):
    rows = [{**row, "problem": f"p{at % 4}"} for at, row in enumerate(made_up.goats())]
    options = {"embedder": SMALL_EMBEDDER, "judge": "none", "cues": made_up.CUES, "themes": 3}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        counts = workspace.ingest_all(rows, "far", scheduler=cluster.scheduler_address, **options)
        with cluster.get_client() as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert (sum(done.values()), min(done.values()) > 0) == (4, True)
    local = workspace.ingest_all(rows, "near", **options)
    for far, near in zip(counts["graph"], local["graph"], strict=True):
        assert contents(workspace.graph(far)) == contents(workspace.graph(near))
