package ai.moxie.javaapi;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/** Loads the native libraries: from the folder that MOXIE_LIBRARY_DIR names, or from the jar. */
final class NativeLoader {
  private static final String LIBRARY = "libmoxie_jni.so";

  private NativeLoader() {}

  static void load() {
    String folder = System.getenv("MOXIE_LIBRARY_DIR");
    try {
      if (folder == null) {
        loadFromJar();
      } else {
        System.load(Path.of(folder, LIBRARY).toAbsolutePath().toString());
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot unpack Moxie's libraries into java.io.tmpdir", error);
    }
  }

  private static void loadFromJar() throws IOException {
    String names;
    try (InputStream list = open("libraries.txt")) {
      names = new String(list.readAllBytes(), StandardCharsets.UTF_8);
    }
    Path folder = Files.createTempDirectory("moxie").toAbsolutePath();
    Deque<Path> made = new ArrayDeque<>();
    made.push(folder);
    try {
      for (String name : names.split("\n")) {
        made.push(folder.resolve(name));
        try (InputStream library = open(name)) {
          Files.copy(library, made.peek());
        }
      }
      System.load(folder.resolve(LIBRARY).toString());
    } finally {
      // A loaded library needs its file no longer, so nothing is left even if the JVM is killed.
      for (Path path : made) {
        Files.deleteIfExists(path);
      }
    }
  }

  private static InputStream open(String name) {
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    InputStream stream = NativeLoader.class.getResourceAsStream(platform + "/" + name);
    if (stream == null) {
      throw new UnsatisfiedLinkError("Moxie's jar has no " + name + " for " + platform);
    }
    return stream;
  }
}
