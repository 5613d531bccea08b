package ai.moxie;

import static ai.moxie.Checks.assertFails;
import static ai.moxie.Checks.assertValues;

import ai.moxie.javaapi.Checkpoint;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  @Test
  void modelsPassThroughOnnx(@TempDir Path folder) {
    String file = folder.resolve("net.onnx").toString();
    String prefix = folder.resolve("net").toString();
    Symbol net = Symbol.variable("data").multiply(Symbol.variable("scales"));
    new Checkpoint(net, Map.of("scales", NDArray.of(new float[] {2, 3}, 1, 2)))
        .saveOnnx(file, List.of(new DataDesc("data", Shape.of(1, 2))));
    try (Checkpoint imported = Checkpoint.loadOnnx(file)) {
      imported.save(prefix, 3);
    }
    Checkpoint loaded = Checkpoint.load(prefix, 3);
    Module module = new Module(loaded.symbol()).setParams(loaded.params(), false, false);
    assertValues(module.predict(NDArray.of(new float[] {5, 7}, 1, 2)), 10, 21);
    assertFails(MoxieException.class, "JSON", () -> Checkpoint.loadOnnx(prefix + "-symbol.json"));
  }
}
