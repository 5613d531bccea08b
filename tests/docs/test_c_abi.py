import re

from harness.packages import command_for, guide_blocks, output_of


def test_the_first_program_prints_what_it_says(tmp_path):
    (program,) = guide_blocks("c-abi.md", "c")
    source = tmp_path / "program.c"
    source.write_text(program)
    said = re.findall(r"printf.*// (.*)", program)
    assert output_of(*command_for(source, tmp_path)).splitlines() == said == ["1 4 9"]
