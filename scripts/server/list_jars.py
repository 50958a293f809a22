"""Resolve pom.xml with Maven, and write the list of jars that ships in the package.

Run `python scripts/server/list_jars.py` after a change to pom.xml. It needs `mvn` on PATH.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
LIST = Path(__file__).parents[2] / "cotgraph" / "server" / "jars.txt"
HEADER = "# SHA-256 group:artifact:version[:classifier], from scripts/server/list_jars.py\n"
RESOLVED = re.compile(
    r"(?P<project>[\w.-]+:[\w.-]+):jar(?P<classifier>:[\w-]+|)(?P<version>:[\w.-]+)"
    r":(?:compile|runtime):(?P<path>.+?\.jar)(?= |$)",
    re.MULTILINE,
)


def resolve() -> str:
    """Maven's report of every jar that the server needs, with its place on this machine."""
    if not (maven := shutil.which("mvn")):
        sys.exit("Install Maven: mvn is not on PATH.")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.txt")
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:list"
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename=true"]
        command = [maven, "-q", "-B", "--strict-checksums", "-f", str(POM), goal, *options]
        subprocess.run([*command, f"-DoutputFile={report}"], check=True)
        return report.read_text()


def main() -> None:
    lines = []
    for jar in RESOLVED.finditer(resolve()):
        digest = hashlib.sha256(Path(jar["path"]).read_bytes()).hexdigest()
        lines.append(f"{digest} {jar['project']}{jar['version']}{jar['classifier']}\n")
    LIST.write_text(HEADER + "".join(lines), newline="\n")
    print(f"Wrote {len(lines)} jars to {LIST}")


if __name__ == "__main__":
    main()
