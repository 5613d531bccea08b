"""Someone who has the languages, but cannot see the checkout or what it has installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, ROOT
from julia.julia_support import write_empty_registry

DEPS = (ROOT / ".deps").resolve()
DIST = ROOT / "dist"
INSTALLERS = DEPS / "installers/usr"
# These stand in for what such a user has installed already.
HOSTS = ["installers", "julia", "jvm", "mpi", "perl-debian", "r"]
MAVEN_REPOSITORY = Path.home() / ".m2/repository"
# Installing from git takes a cold build, unless ccache has seen the files.
TIMEOUT = 2 * 3600


def search_path(*folders: object) -> str:
    return ":".join(map(str, folders))


def git(*words: object, cwd: Path) -> str:
    return subprocess.check_output(["git", *map(str, words)], cwd=cwd, text=True)


def publish(folder: Path) -> str:
    """Makes a repository of the checkout as it is now, and returns its URL."""
    git("init", "--quiet", "--bare", "--initial-branch=main", folder, cwd=ROOT)
    here = [f"--git-dir={folder}", f"--work-tree={ROOT}"]
    git(*here, "add", "--all", cwd=ROOT)
    # Clones then share the environments as the checkout does, or ccache would see other paths.
    if (ROOT / ".deps").is_symlink():
        git(*here, "add", "--force", ".deps", cwd=ROOT)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    git(*here, *author, "commit", "--quiet", "--message=Snapshot", cwd=ROOT)
    return folder.as_uri()


class NewUser:
    def __init__(self, folder: Path):
        self.folder = folder
        for name in ("r", "m2"):
            (folder / name).mkdir()
        write_empty_registry(folder / "julia")
        shutil.copy(ROOT / "bindings/r/offline.R", folder)
        # Maven 3.9, which has repositories with a tail, runs on the system's JDK if there is one.
        (folder / "bin").mkdir()
        (folder / "bin/mvn").symlink_to(DEPS / "jvm/bin/mvn")
        tools = [DEPS / name / "bin" for name in ("julia", "r", "jvm")]
        perl = DEPS / "perl-debian/usr"
        modules = [folder / "perl/lib/perl5", INSTALLERS / "share/perl5", perl / "share/perl5"]
        warnings = re.search("^MOXIE_WERROR.*", (BUILD / "CMakeCache.txt").read_text(), re.M)
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MOXIE_BUILD"))},
            "PATH": search_path(folder / "bin", os.environ["PATH"], *tools, INSTALLERS / "bin"),
            # As in the checkout, so that ccache hits.
            "CMAKE_FLAGS": f"-D{warnings[0]}",
            "DIST": str(folder / "dist"),
            "JULIA_DEPOT_PATH": f"{folder}/julia:",
            "JULIA_PKG_SERVER": "",
            "MAVEN_OPTS": f"-Dmaven.repo.local.tail={folder}/tail",
            "PERL5LIB": search_path(*modules, *perl.glob("lib/*/perl5/5.*")),
            "PERL_CPANM_HOME": str(folder / "cpanm"),
            "PERL_CPANM_OPT": f"--verbose --local-lib {folder}/perl --from file://{folder}/no-cpan",
            "R_LIBS": f"{folder}/r:{INSTALLERS}/lib/R/site-library",
            "R_PROFILE_USER": str(folder / "offline.R"),
        }

    def run(self, script: str, *, shares_environments: bool = False) -> str:
        """What a shell script prints, which must succeed."""
        shown = [DEPS] if shares_environments else [DEPS / name for name in HOSTS]
        mounts = [
            ("--dev-bind", "/", "/"),
            *[("--tmpfs", hidden) for hidden in (ROOT, BUILD, DEPS)],
            *[("--bind", path, path) for path in shown],
            ("--ro-bind", DIST, self.folder / "dist"),
            # Maven reads its plugins from the real repository, but finds no Moxie there.
            ("--ro-bind", MAVEN_REPOSITORY, self.folder / "tail"),
            ("--tmpfs", self.folder / "tail/ai/moxie"),
            ("--bind", self.folder / "m2", MAVEN_REPOSITORY),
        ]
        namespace = [INSTALLERS / "bin/bwrap", *(word for mount in mounts for word in mount)]
        result = subprocess.run(
            [*namespace, "bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
        return result.stdout
