package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Symbol;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.function.Executable;

final class Checks {
  private Checks() {}

  static void assertValues(NDArray array, float... expected) {
    assertArrayEquals(expected, array.toArray(), 1e-6f);
  }

  static void assertFails(Class<? extends Exception> type, String part, Executable code) {
    String message = assertThrows(type, code).getMessage();
    assertTrue(message.contains(part), message);
  }

  /** Writes a checkpoint of epoch 0, and returns its prefix. */
  static String save(Path folder, Symbol symbol, Map<String, NDArray> parameters) {
    String prefix = folder.resolve("net").toString();
    symbol.save(prefix + "-symbol.json");
    NDArray.save(prefix + "-0000.params", parameters);
    return prefix;
  }

  /** Earlier tests' garbage can only lower the count. */
  static void assertLeavesNothing(Runnable code) {
    long before = Moxie.liveHandles();
    code.run();
    assertTrue(Moxie.liveHandles() <= before, Moxie.liveHandles() - before + " handles are left");
  }
}
