"""Data sets on the Hugging Face Hub, fetched into huggingface_hub's own cache."""

from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import check_input_size, check_size
from cotgraph.ingest.read.folders import sort_out

PREFIX = "hf://"
_FORM = "hf://datasets/OWNER/NAME[@REVISION][/PATH]"


class HubFiles(NamedTuple):
    name: str
    """The data set's name, without its owner."""
    files: dict[str, Path]
    """By its address, where each file now lies."""


def fetch(address: str) -> HubFiles:
    """The files of rollouts at an address, whose path is a file, a folder or a pattern with `*`."""
    import httpx2
    from huggingface_hub import HfApi, parse_hf_uri
    from huggingface_hub.hf_api import RepoFile

    try:
        uri = parse_hf_uri(address)
    except ValueError:
        uri = None
    if uri is None or uri.type != "dataset":
        raise InputError(f"{address[:200]} names no data set. Write it as {_FORM}.")
    api = HfApi()
    try:
        tree = api.list_repo_tree(
            uri.id, recursive=True, revision=uri.revision, repo_type="dataset"
        )
        sizes = {each.path: each.size for each in tree if isinstance(each, RepoFile)}
        paths = _chosen(list(sizes), uri.path_in_repo.strip("/"), address)
        for path in paths:
            check_size(sizes[path], path)
        check_input_size(0, sum(sizes[path] for path in paths))
        files = {
            f"{PREFIX}datasets/{uri.id}/{path}": Path(
                api.hf_hub_download(uri.id, path, revision=uri.revision, repo_type="dataset")
            )
            for path in paths
        }
    except (httpx2.HTTPError, OSError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{address} could not be fetched ({cause}). Check its spelling and the connection. "
            "A private or gated data set needs a token in HF_TOKEN."
        ) from None
    return HubFiles(uri.id.partition("/")[2], files)


def _chosen(paths: list[str], wanted: str, address: str) -> list[str]:
    if wanted in paths:
        return [wanted]
    patterns = (wanted, f"{wanted}/*") if wanted else ("*",)
    found = [path for path in paths if any(fnmatchcase(path, each) for each in patterns)]
    chosen, _ = sort_out([PurePosixPath(path) for path in found], address)
    return [str(path) for path in chosen]
