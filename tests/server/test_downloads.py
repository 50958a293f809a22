"""Downloads that fail, and caches that are damaged."""

import re
from pathlib import Path

import pytest

from cotgraph.errors import DatabaseError
from cotgraph.server import jars

KERNEL = next(jar for jar in jars.listed() if jar.artifact == "neo4j-kernel")


def test_the_list_has_the_versions_of_the_pom_and_a_sum_for_each_jar():
    pom = (Path(__file__).parents[2] / "scripts" / "server" / "pom.xml").read_text()
    versions = {(jar.group, jar.artifact): jar.version for jar in jars.listed()}
    assert f"<neo4j.version>{versions['org.neo4j', 'neo4j']}<" in pom
    assert f"<gds.version>{versions['org.neo4j.gds', 'proc']}<" in pom
    assert all(re.fullmatch("[0-9a-f]{64}", jar.sha256) for jar in jars.listed())
    assert len({jar.place for jar in jars.listed()}) == len(jars.listed())


def test_only_a_damaged_jar_is_downloaded_again(copied_jars, real_jars, site):
    original = (real_jars / KERNEL.place).read_bytes()
    (copied_jars / KERNEL.place).write_bytes(original[:-1] + b"!")
    jars.install()
    assert (copied_jars / KERNEL.place).read_bytes() == original
    assert len(site.served) == 1


def test_what_a_killed_download_left_is_not_used(copied_jars, real_jars):
    (copied_jars / KERNEL.place).unlink()
    scratch = copied_jars / "unchecked"
    scratch.mkdir()
    (scratch / KERNEL.name).write_bytes(b"half")
    jars.install()
    assert (copied_jars / KERNEL.place).read_bytes() == (real_jars / KERNEL.place).read_bytes()
    assert not scratch.exists()


@pytest.mark.parametrize(("fault", "cause"), [("cut", "IncompleteRead"), ("altered", "SHA-256")])
def test_a_bad_download_is_named_and_never_installed(copied_jars, site, fault, cause):
    (copied_jars / KERNEL.place).unlink()
    site.fault = fault
    with pytest.raises(DatabaseError, match=f"neo4j-kernel.*{cause}.*\n.*run the command again"):
        jars.install()
    assert not list(copied_jars.rglob(f"*{KERNEL.artifact}-{KERNEL.version}*"))
    site.fault = None
    assert KERNEL.matches(jars.install() / KERNEL.place)


def test_a_mirror_without_the_jar_ends_the_command_with_its_password_unshown(
    copied_jars, site, home, cli, monkeypatch
):
    (copied_jars / KERNEL.place).unlink()
    monkeypatch.setenv("COTGRAPH_MAVEN_URL", site.url.replace("//", "//me:hush@") + "/nothing")
    outcome = cli("server", "start")
    assert outcome.status == 2
    assert "Cannot download" in outcome.err
    assert "hush" not in outcome.err
