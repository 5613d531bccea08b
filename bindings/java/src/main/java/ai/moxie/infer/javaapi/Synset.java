package ai.moxie.infer.javaapi;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The names of a model's classes, one on each line of a file. */
final class Synset {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  final Path file;
  final List<String> names;

  /** Reads the PREFIX-synset.txt that `moxie train` writes, or else the folder's synset.txt. */
  Synset(String prefix) {
    Path own = Path.of(prefix + "-synset.txt");
    file = Files.exists(own) ? own : own.resolveSibling("synset.txt");
    try {
      String text = Files.readString(file).replace(BYTE_ORDER_MARK, "").stripTrailing();
      names = text.lines().map(String::strip).collect(Collectors.toUnmodifiableList());
    } catch (IOException error) {
      throw new UncheckedIOException(
          "expected the class names in " + file + ", one on each line, in UTF-8", error);
    }
    // An empty line may or may not stand for a class, and a wrong guess renames all later ones.
    if (names.isEmpty() || names.contains("")) {
      int line = Math.max(0, names.indexOf("")) + 1;
      throw new IllegalArgumentException(file + ": expected a class name on line " + line);
    }
  }

  String name(int index) {
    if (index >= names.size()) {
      throw new IllegalArgumentException(
          file + " names " + names.size() + " classes, but the model gave class " + index);
    }
    return names.get(index);
  }
}
