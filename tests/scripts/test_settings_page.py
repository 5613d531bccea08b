import re

from harness import ROOT

NAME = r"MOXIE_[A-Z0-9_]+"


def test_the_page_has_every_variable_that_the_product_reads():
    read = set()
    for folder in ("core", "capi", "cli", "bindings"):
        for path in (ROOT / folder).rglob("*"):
            is_test = {"t", "test", "tests"} & set(path.relative_to(ROOT).parts)
            if path.is_file() and not is_test:
                read.update(re.findall(f'"({NAME})"', path.read_text(errors="replace")))
    assert "MOXIE_NUM_THREADS" in read
    assert read - set(re.findall(NAME, (ROOT / "docs/settings.md").read_text())) == set()
