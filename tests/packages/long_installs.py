"""Runs the commands of docs/installing.md, and then trains with what they installed."""

import re
import shutil
import tarfile
import zipfile

import pytest
from new_user import DEPS, DIST, NewUser, publish

from harness import MOXIE_LIBRARY, ROOT
from harness.packages import VERSION, guide_blocks
from java.java_support import POM, write_stripes
from scala.scala_support import PLUGIN

PREFIX = f"moxie-{VERSION}-linux-x86_64"
ARGUMENTS = ". lenet 3"
MAVEN = """mvn --quiet {} org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath \
    -Dmdep.outputFile=classpath >&2
java -cp "$(<classpath):target/classes" TrainLeNet """
SCRIPTS = {
    "R": ("Rscript", "r/lenet.R", """Rscript -e 'cat(format(packageVersion("moxie")))'"""),
    "Perl": ("perl", "perl/train_lenet.pl", "perl -MAI::Moxie -e 'print AI::Moxie->VERSION'"),
    "Julia": ("julia", "julia/lenet.jl", "julia -e 'using Moxie; print(pkgversion(Moxie))'"),
}
SOURCES = ["packages", "git"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("repository"))


@pytest.fixture
def user(tmp_path, url):
    user = NewUser(write_stripes(tmp_path))
    user.environment["URL"] = url
    yield user
    shutil.rmtree(tmp_path)


def install(user, language, source):
    guide = (ROOT / "docs/installing.md").read_text()
    section = guide[guide.index(f"## From {source}") :]
    command = re.search(rf"^\| {re.escape(language)} \| `(.*)` \|$", section, re.M)[1]
    user.run(command, shares_environments=source == "git")
    shutil.rmtree(user.folder / "moxie", ignore_errors=True)


def assert_learns(report):
    assert float(report.split()[-1]) > 0.95, report


def write_cmake_project(folder, finding):
    shutil.copy(ROOT / "examples/cpp/train_lenet.cc", folder / "program.cc")
    project = guide_blocks("cpp.md", "cmake")[0]
    (folder / "CMakeLists.txt").write_text(project.replace("find_package(Moxie REQUIRED)", finding))


def write_maven_project(folder, language, plugin=""):
    sources = folder / "src/main" / language
    sources.mkdir(parents=True)
    shutil.copy(ROOT / f"examples/{language}/TrainLeNet.{language}", sources)
    (folder / "pom.xml").write_text(POM.format(guide_blocks(f"{language}.md", "xml")[0], plugin))


def test_the_user_sees_nothing_of_the_checkout(user):
    for path in (ROOT / "VERSION", MOXIE_LIBRARY, DEPS / "build"):
        assert path.exists()
        user.run(f"test ! -e '{path}'")


def test_the_c_archive_is_small_and_has_no_plugin():
    archive = DIST / f"{PREFIX}.tar.gz"
    assert archive.stat().st_size <= 35e6
    with tarfile.open(archive) as files:
        names = files.getnames()
    assert {name.split("/")[0] for name in names} == {PREFIX}
    assert not [name for name in names if re.search(r"_(cuda|mpi|jni)\.so", name)]


def test_every_package_has_the_licences_of_what_it_holds():
    with zipfile.ZipFile(DIST / f"maven/ai/moxie/moxie/{VERSION}/moxie-{VERSION}.jar") as jar:
        texts = {"jar": jar.read("META-INF/THIRD-PARTY-LICENSES")}
    for archive in DIST.glob("*.tar.gz"):
        with tarfile.open(archive) as files:
            (member,) = [each for each in files if each.name.endswith("/THIRD-PARTY-LICENSES")]
            texts[archive.name] = files.extractfile(member).read()
    assert len(texts) == 7
    for name, text in texts.items():
        owners = [b"Victor Zverovich"]
        if not name.startswith(f"{PREFIX}-"):
            owners += [b"Intel Corporation", b"The OpenBLAS Project", b"Independent JPEG Group"]
        assert all(owner in text for owner in owners), name


def test_the_c_archive_serves_the_program_c_and_cpp(user):
    install(user, "C and C++", "packages")
    assert user.run(f"{PREFIX}/bin/moxie --version").split() == ["moxie", VERSION]
    user.run(f"{PREFIX}/bin/moxie train lenet --data . --epochs 3 --batch-size 32 -o cli")
    report = user.run(f"{PREFIX}/bin/moxie predict cli --data . 2>&1 >/dev/null")
    assert_learns(report.partition("(")[0])

    shutil.copy(ROOT / "examples/c/train.c", user.folder)
    flags = f"$(PKG_CONFIG_PATH=$PWD/{PREFIX}/lib/pkgconfig pkg-config --cflags --libs moxie)"
    assert float(user.run(f"cc train.c {flags} -o train && ./train ring").split()[-1]) > 0.9

    write_cmake_project(user.folder, f"find_package(Moxie {VERSION} EXACT REQUIRED)")
    user.run(f"cmake -B out -DCMAKE_PREFIX_PATH=$PWD/{PREFIX} && cmake --build out")
    assert_learns(user.run(f"out/program {ARGUMENTS}"))


def test_fetch_content(user):
    write_cmake_project(user.folder, *guide_blocks("installing.md", "cmake"))
    user.run("cmake -B out && cmake --build out", shares_environments=True)
    assert_learns(user.run(f"out/program {ARGUMENTS}"))


@pytest.mark.parametrize("source", SOURCES)
def test_java_and_scala(user, source):
    install(user, "Java and Scala", source)
    write_maven_project(user.folder, "java")
    assert_learns(user.run(MAVEN.format("compiler:compile") + ARGUMENTS))
    user.run("rm -r src target")
    write_maven_project(user.folder, "scala", PLUGIN.format("2.13.18"))
    assert_learns(user.run(MAVEN.format("scala:compile") + ARGUMENTS))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("language", SCRIPTS)
def test_scripts(user, language, source):
    interpreter, example, version = SCRIPTS[language]
    install(user, language, source)
    assert user.run(version) == VERSION
    script = shutil.copy(ROOT / "examples" / example, user.folder)
    assert_learns(user.run(f"{interpreter} {script} {ARGUMENTS}"))


def test_the_mpi_plugin_serves_the_c_archive_and_a_languages_own_library(user):
    install(user, "C and C++", "packages")
    install(user, "Perl", "packages")
    workers = """perl -e 'use AI::Moxie qw(mx); print mx->kv->create("dist_sync")->num_workers'"""
    assert "MOXIE_PLUGIN_DIR" in user.run(f"! {workers} 2>&1")

    user.run(f'tar -xzf "$DIST"/{PREFIX}-mpi.tar.gz && ln -s {DEPS}/mpi {PREFIX}/mpi')
    launch = f"{PREFIX}/mpi/bin/mpiexec -n 2"
    assert user.run(f"MOXIE_PLUGIN_DIR=$PWD/{PREFIX}/lib {launch} {workers}") == "22"
    user.run(
        f"{launch} {PREFIX}/bin/moxie train mlp --data . --epochs 1 --kvstore dist_sync -o net"
    )
    assert (user.folder / "net-0001.params").exists()
