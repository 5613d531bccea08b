import subprocess
import sys

import pytest

from harness import MOXIE_LIBRARY, ROOT


def read_pages(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.md")}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operators")
    script = ROOT / "scripts/write_operator_docs.py"
    subprocess.run([sys.executable, script, MOXIE_LIBRARY, folder], check=True)
    return read_pages(folder)


def test_the_committed_pages_are_current(pages):
    committed = read_pages(ROOT / "docs/operators")
    stale = sorted(name for name in pages | committed if pages.get(name) != committed.get(name))
    assert not stale, "run `make docs`"


def test_an_operator_is_on_its_page_and_in_the_index(pages):
    assert "[`Dropout`](layers.md#dropout)" in pages["README.md"]
    section = pages["layers.md"].partition("## `Dropout`\n")[2].partition("\n## ")[0]
    assert "| `p` | float from 0 to 1 | `0.5` |" in section
    assert "Hidden: `mask`" in section


def test_what_is_not_implemented_is_left_out(pages):
    assert not [name for name, text in pages.items() if "Not implemented" in text]
