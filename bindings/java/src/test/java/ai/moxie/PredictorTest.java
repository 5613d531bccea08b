package ai.moxie;

import static ai.moxie.Checks.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.moxie.infer.javaapi.Predictor;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Layout;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PredictorTest {
  private static final int THREADS = 16;
  private static final DataDesc PAIR = new DataDesc("data", Shape.of(1, 2));

  @TempDir private Path folder;

  /** Gives x + 2y + 10 and 3x + 4y + 20, and has a label that no caller gives. */
  private String linear() {
    Symbol layer = Ops.fullyConnected(Symbol.variable("data"), 2).name("fc").get();
    return Checks.save(
        folder,
        Ops.linearRegressionOutput(layer).get(),
        Map.of(
            "arg:fc_weight", NDArray.of(new float[] {1, 2, 3, 4}, 2, 2),
            "arg:fc_bias", NDArray.of(new float[] {10, 20})));
  }

  @Test
  void takesEveryKindOfInputInAnyBatchSize() {
    Predictor predictor = new Predictor(linear(), List.of(PAIR), List.of(Context.cpu()), 0);
    assertEquals(List.of(Shape.of(1, 2)), predictor.outputShapes());
    assertArrayEquals(new float[][] {{13, 27}}, predictor.predict(new float[][] {{1, 1}}));
    assertArrayEquals(
        new double[][] {{11, 23, 12, 24}}, predictor.predict(new double[][] {{1, 0, 0, 1}}));
    assertEquals(List.of(List.of(13f, 27f)), predictor.predict(List.of(List.of(1f, 1f))));
    assertEquals(List.of(List.of(13d, 27d)), predictor.predict(List.of(List.of(1d, 1d))));
    NDArray first = predictor.predictWithNDArray(List.of(NDArray.ones(3, 2))).get(0);
    predictor.predictWithNDArray(List.of(NDArray.of(new int[6], 3, 2)));
    assertEquals(NDArray.of(new float[] {13, 27, 13, 27, 13, 27}, 3, 2), first);
  }

  @Test
  void inputsHaveTheirOwnTypesAndBatchAxes() {
    Symbol tokens = Ops.cast(Symbol.variable("tokens"), DType.FLOAT64).get();
    Symbol sums = Ops.sum(tokens).axis(0).get().multiply(Symbol.variable("scale"));
    Predictor predictor =
        new Predictor(
            Checks.save(
                folder, Symbol.group(List.of(sums, Symbol.variable("shift").add(1))), Map.of()),
            0,
            new DataDesc("tokens", Shape.of(2, 1), DType.INT32, "TN"),
            new DataDesc("scale", Shape.of(1), DType.FLOAT64, Layout.N()),
            new DataDesc("shift", Shape.of(1), DType.FLOAT16, "C"));
    assertArrayEquals(
        new double[][] {{0.4, 6e-300}, {3}},
        predictor.predict(new double[][] {{1, 2, 3, 4}, {0.1, 1e-300}, {2}}));
    assertArrayEquals(
        new float[][] {{6}, {1}}, predictor.predict(new float[][] {{1, 2}, {2}, {0}}));
    assertFails(
        IllegalArgumentException.class,
        "shift: expected (1)",
        () -> predictor.predict(new float[][] {{1, 2}, {2}, {0, 0}}));
  }

  @Test
  void mistakesNameTheirCause() throws IOException {
    String prefix = linear();
    Predictor predictor = new Predictor(prefix, 0, PAIR);
    Class<IllegalArgumentException> refusal = IllegalArgumentException.class;
    assertFails(refusal, "found 3 numbers", () -> predictor.predict(new float[1][3]));
    assertFails(refusal, "found 0 numbers", () -> predictor.predict(new float[1][0]));
    assertFails(refusal, "[data], found 2", () -> predictor.predict(new float[2][2]));
    assertFails(refusal, "(2,1)", () -> predictor.predictWithNDArray(List.of(NDArray.ones(2, 1))));
    assertFails(refusal, "found x", () -> new Predictor(prefix, 0, new DataDesc("x", Shape.of(1))));
    assertFails(
        MoxieException.class,
        "fc",
        () -> new Predictor(prefix, 0, new DataDesc("data", Shape.of(1, 3))));
    assertFails(MoxieException.class, "net-0007.params", () -> new Predictor(prefix, 7, PAIR));
    assertFails(MoxieException.class, "x-symbol.json", () -> new Predictor(prefix + "x", 0, PAIR));
    NDArray.save(prefix + "-0001.params", Map.of("arg:fc_bias", NDArray.ones(2)));
    assertFails(MoxieException.class, "fc_weight", () -> new Predictor(prefix, 1, PAIR));
    for (String contents : List.of("", "no weights")) {
      Files.writeString(folder.resolve("net-0002.params"), contents);
      assertFails(MoxieException.class, "net-0002.params", () -> new Predictor(prefix, 2, PAIR));
    }
    predictor.close();
    assertFails(IllegalStateException.class, "closed", () -> predictor.predict(new float[1][2]));
  }

  @Test
  void outlivesTheScopesThatItIsUsedInAndHoldsFewBindings() {
    String prefix = linear();
    Checks.assertLeavesNothing(
        () -> {
          long before = Moxie.liveHandles();
          try (Predictor predictor = new Predictor(prefix, 0, PAIR)) {
            for (int i = 0; i < 200; i++) {
              try (ResourceScope scope = new ResourceScope()) {
                assertEquals(10, predictor.predict(new float[1][2 * (i / 2 + 1)])[0][0]);
              }
            }
            assertTrue(Moxie.liveHandles() < before + 10);
          }
        });
  }

  private static void assertThreadsAgree(Predictor predictor, int rounds) throws Exception {
    Shape row = predictor.inputs().get(0).shape();
    CyclicBarrier start = new CyclicBarrier(THREADS);
    List<Callable<Void>> jobs = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      float[][] input = {Ops.randomUniform().shape(1 + i % 3, row.count()).get().toArray()};
      float[][] expected = predictor.predict(input);
      jobs.add(
          () -> {
            start.await();
            for (int round = 0; round < rounds; round++) {
              assertArrayEquals(expected, predictor.predict(input));
            }
            return null;
          });
    }
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Void> job : pool.invokeAll(jobs)) {
        job.get();
      }
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void threadsShareOneCopyOfTheWeights() throws Exception {
    Symbol layer = Ops.fullyConnected(Symbol.variable("data"), 2000).noBias(true).name("fc").get();
    NDArray weight = Ops.randomNormal().shape(2000, 1000).get();
    String prefix = Checks.save(folder, layer, Map.of("arg:fc_weight", weight));
    try (Predictor predictor = new Predictor(prefix, 0, new DataDesc("data", Shape.of(1, 1000)))) {
      for (int batch = 1; batch <= 3; batch++) {
        predictor.predict(new float[1][1000 * batch]);
      }
      long before = Moxie.liveBytes();
      assertThreadsAgree(predictor, 20);
      assertTrue(Moxie.liveBytes() - before < weight.size() * Float.BYTES);
    }
  }

  @Test
  void threadsShareAPublishedModel() throws Exception {
    Path models = Path.of("../../../shared/models/mobileface-v1");
    assumeTrue(Files.isDirectory(models), "needs ../shared/models");
    String prefix = models.resolve("MobileFace_Identification_V1").toString();
    Shape shape = Shape.of(1, 1, 100, 100);
    try (Predictor predictor = new Predictor(prefix, 0, new DataDesc("data", shape));
        Module module = new Module(Symbol.load(prefix + "-symbol.json"))) {
      NDArray face = Ops.randomUniform().shape(shape).get();
      assertArrayEquals(
          module.loadCheckpoint(prefix, 0).predict(face).toArray(),
          predictor.predict(new float[][] {face.toArray()})[0]);
      assertThreadsAgree(predictor, 3);
    }
  }
}
