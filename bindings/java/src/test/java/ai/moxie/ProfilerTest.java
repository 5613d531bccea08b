package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Profiler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfilerTest {
  @Test
  void eachRunHasItsOwnTablesAndTrace(@TempDir Path folder) throws IOException {
    Path trace = folder.resolve("trace.json");
    NDArray x = NDArray.ones(4);
    assertTrue(Profiler.profile(trace.toString(), () -> Ops.tanh(x).get()).contains("tanh"));
    assertTrue(Files.readString(trace).contains("tanh"));
    assertFalse(Profiler.profile(trace.toString(), () -> Ops.exp(x).get()).contains("tanh"));
    assertFalse(Files.readString(trace).contains("tanh"));
  }
}
