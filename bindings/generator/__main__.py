import argparse
import importlib
from pathlib import Path

from generator import registry


def write(folder: Path, sources: dict[str, str]) -> None:
    """Leaves unchanged files alone, so that nothing is compiled again without need."""
    wanted = {folder / name: text for name, text in sources.items()}
    for stale in [path for path in folder.rglob("*") if path.is_file() and path not in wanted]:
        stale.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator")
    parser.add_argument("library", type=Path, help="libmoxie.so")
    parser.add_argument("folder", type=Path, help="gets a subfolder for each language")
    parser.add_argument("languages", nargs="+", help="modules of this package, such as java")
    options = parser.parse_args()
    described = registry.load(options.library)
    for language in options.languages:
        back_end = importlib.import_module(f"generator.{language}")
        write(options.folder / language, back_end.sources(described))


main()
