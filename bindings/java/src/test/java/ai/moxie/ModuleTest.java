package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.BuiltinIter;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.CustomOperator;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.DataBatch;
import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Fit;
import ai.moxie.javaapi.Initializer;
import ai.moxie.javaapi.Metric;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Tensor;
import ai.moxie.javaapi.Updater;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModuleTest {
  private static final int ROWS = 96;

  private final NDArray points;
  private final NDArray classes;

  ModuleTest() {
    Moxie.seed(1);
    points = Ops.randomNormal().shape(ROWS, 2).get();
    classes = Ops.sum(points).axis(1).get().greater(0);
  }

  private static Symbol classifier(Symbol input) {
    Symbol hidden = Ops.tanh(Ops.fullyConnected(input, 8).name("fc1").get()).get();
    return Ops.softmaxOutput(Ops.fullyConnected(hidden, 2).name("fc2").get()).name("softmax").get();
  }

  private static Module newModule() {
    return new Module(classifier(Symbol.variable("data")));
  }

  private BuiltinIter batches(boolean shuffle) {
    return DataIter.of(points, classes, 16, shuffle);
  }

  /** The same batches, from Java code that runs a check before each. */
  private DataIter ownBatches(Runnable check) {
    return new DataIter() {
      private int row;

      @Override
      public void reset() {
        row = 0;
      }

      @Override
      public DataBatch nextBatch() {
        check.run();
        row += 16;
        return row > ROWS
            ? null
            : new DataBatch(
                List.of(points.slice(row - 16, row)), List.of(classes.slice(row - 16, row)));
      }
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"sgd", "adam", "adagrad", "rmsprop", "nadam"})
  void fitsScoresAndSaves(String optimizer, @TempDir Path folder) {
    Module module;
    try (ResourceScope scope = new ResourceScope()) {
      module =
          scope.keep(
              newModule().setOptimizer(Optimizer.create(optimizer, Map.of("learning_rate", 0.2))));
    }
    List<Fit.Progress> epochs =
        module.fit(batches(true)).epochs(15).metrics(Metric.create("ce")).run();
    assertEquals(15, epochs.size());
    assertTrue(module.score(batches(false), Metric.accuracy()) > 0.93);
    String prefix = folder.resolve("net").toString();
    module.saveCheckpoint(prefix, 15);
    Module loaded = new Module(Symbol.load(prefix + "-symbol.json")).loadCheckpoint(prefix, 15);
    assertArrayEquals(
        module.predict(points).toArray(),
        loaded.predict(DataIter.of(points, null, 40, false)).get(0).toArray(),
        1e-6f);
  }

  @Test
  void usersCodeTakesThePlaceOfTheLibrarys() {
    Metric mine =
        Metric.of(
            "mine",
            (label, output) ->
                Ops.mean(Ops.argmax(output).axis(1).get().equal(label)).get().toScalar());
    Module first = newModule();
    Module second = newModule();
    Moxie.seed(2);
    Fit.Progress end =
        first
            .fit(ownBatches(System::gc))
            .initializer((name, array) -> Initializer.xavier().init(name, array))
            .metrics(mine, Metric.accuracy())
            .run()
            .get(0);
    Moxie.seed(2);
    second.fit(batches(false)).run();
    assertEquals(end.training().get("accuracy"), end.training().get("mine"), 1e-6);
    assertEquals(second.getParams(), first.getParams());
  }

  @Test
  void whatUsersCodeThrowsComesOutOfFit() {
    RuntimeException mine = new RuntimeException();
    Runnable fail =
        () -> {
          throw mine;
        };
    Metric failing =
        Metric.of(
            "failing",
            (label, output) -> {
              throw mine;
            });
    List<Supplier<Fit>> fits =
        List.of(
            () -> newModule().fit(ownBatches(fail)),
            () -> newModule().fit(batches(false)).initializer((name, array) -> fail.run()),
            () -> newModule().fit(batches(false)).metrics(failing),
            () -> newModule().fit(batches(false)).validation(batches(false), failing),
            () -> newModule().fit(batches(false)).onBatch(progress -> fail.run()),
            () -> newModule().fit(batches(false)).onEpoch(progress -> fail.run()));
    Checks.assertLeavesNothing(
        () -> {
          try (ResourceScope scope = new ResourceScope()) {
            fits.forEach(
                fit -> assertSame(mine, assertThrows(RuntimeException.class, fit.get()::run)));
          }
        });
  }

  @Test
  void trainingStopsWhenAsked() {
    assertEquals(
        3,
        newModule()
            .fit(batches(false))
            .epochs(9)
            .onEpoch(
                progress -> {
                  if (progress.epoch() == 2) {
                    progress.stop();
                  }
                })
            .run()
            .size());
    assertTrue(
        newModule()
                .fit(batches(false))
                .epochs(500)
                .optimizer(Optimizer.sgd(1, 0))
                .validation(batches(false), Metric.accuracy())
                .earlyStopping(2, true)
                .run()
                .size()
            < 500);
    Module trained = newModule();
    Fit endless = trained.fit(batches(false)).epochs(Integer.MAX_VALUE);
    assertThrows(
        CancellationException.class,
        endless.onEpoch(progress -> Thread.currentThread().interrupt())::run);
    assertThrows(
        CancellationException.class, () -> trained.score(batches(false), Metric.accuracy()));
    assertThrows(CancellationException.class, () -> trained.predict(batches(false)));
    assertTrue(Thread.interrupted());
    assertEquals(1, trained.predict(batches(false)).size());
  }

  @Test
  void resumedTrainingEndsAsAnUnbrokenOne(@TempDir Path folder) {
    String prefix = folder.resolve("net").toString();
    Module whole = newModule();
    BuiltinIter data = batches(true);
    whole.fit(data).epochs(2).run();
    whole.saveTraining(prefix, 2, data);
    whole.fit(data).from(2).epochs(4).run();
    Module resumed = newModule();
    BuiltinIter again = batches(true);
    resumed.fit(again).from(resumed.resumeTraining(prefix, 2, again)).epochs(4).run();
    assertEquals(whole.getParams(), resumed.getParams());
  }

  @Test
  void changingBatchSizesLeaveMemoryFlat() {
    Module module = newModule();
    module.fit(batches(false)).run();
    Runnable upAndDown =
        () -> {
          for (int i = 0; i < 1000; i++) {
            try (ResourceScope scope = new ResourceScope()) {
              module.predict(points.slice(0, i % 2 == 0 ? 1 : 8));
            }
          }
        };
    upAndDown.run();
    long bytes = Moxie.liveBytes();
    Checks.assertLeavesNothing(upAndDown);
    assertTrue(Moxie.liveBytes() <= bytes);
  }

  @Test
  void trainingAndPredictingOnAPoolLeaveMemoryFlat() throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4);
    Symbol symbol = classifier(Symbol.variable("data"));
    long[] bytes = new long[2];
    long[] handles = new long[2];
    for (int half = 0; half < 2; half++) {
      for (int round = 0; round < 50; round++) {
        Module module = pool.submit(() -> new Module(symbol)).get();
        BuiltinIter batches = batches(true);
        pool.submit(() -> module.fit(batches).run()).get();
        NDArray scores = pool.submit(() -> module.predict(points)).get();
        assertEquals(2 * ROWS, scores.size());
        pool.submit(scores::close).get();
        pool.submit(module::close).get();
        pool.submit(batches::close).get();
      }
      bytes[half] = Moxie.liveBytes();
      handles[half] = Moxie.liveHandles();
    }
    pool.shutdown();
    assertTrue(bytes[1] <= bytes[0] && handles[1] <= handles[0]);
  }

  @Test
  void bucketsShareTheirParameters() {
    List<Long> asked = new ArrayList<>();
    Module module =
        Module.bucketing(
            newModule(),
            1,
            key -> {
              asked.add(key);
              return classifier(Symbol.variable("data").multiply(key));
            });
    module.fit(batches(false)).run();
    System.gc();
    float[] doubled = module.predict(points.multiply(2)).toArray();
    for (int i = 0; i < 2; i++) {
      module.forward(new DataBatch(List.of(points), List.of()).inBucket(2), false);
      assertArrayEquals(doubled, module.getOutputs().get(0).toArray(), 1e-6f);
    }
    assertEquals(List.of(2L), asked);
  }

  @Test
  void anUpdaterAppliesMomentum() {
    Updater updater = new Updater(Optimizer.sgd(0.5, 0.5));
    NDArray weight = NDArray.zeros(1);
    updater.update(0, weight, NDArray.ones(1), 1);
    updater.update(0, weight, NDArray.ones(1), 1);
    Checks.assertValues(weight, -1.25f);
  }

  @Test
  void aTableIsReadInBatches(@TempDir Path folder) throws IOException {
    Path table = Files.writeString(folder.resolve("x.csv"), "1.5,2\n3,4\n5,6\n");
    List<Integer> padding = new ArrayList<>();
    for (DataBatch batch :
        DataIter.create(
            "CSVIter", Map.of("data_csv", table, "data_shape", Shape.of(2), "batch_size", 2))) {
      padding.add(batch.pad());
      assertEquals(Shape.of(2, 2), batch.data().get(0).shape());
    }
    assertEquals(List.of(0, 1), padding);
  }

  private static final class Scale implements CustomOperator, CustomOperator.Kernel {
    private final double factor;

    Scale(Map<String, String> attributes) {
      factor = Double.parseDouble(attributes.get("factor"));
    }

    @Override
    public Kernel createKernel(Context context, List<Shape> shapes, List<DType> dtypes) {
      return this;
    }

    @Override
    public void forward(Operands operands) {
      if (factor == 0) {
        throw new ArithmeticException("a factor of 0");
      }
      operands.outputs().get(0).set(operands.inputs().get(0).multiply(factor));
    }

    @Override
    public void backward(Operands operands) {
      operands.inputGradients().get(0).set(operands.outputGradients().get(0).multiply(factor));
    }
  }

  private static <T extends Tensor<T>> T scale(T x, Object factor) {
    return Ops.custom(List.of(x), "scale").set("factor", factor).get();
  }

  @Test
  void customOperatorsRunAndThrow() {
    CustomOperator.register("scale", Scale::new);
    NDArray x = NDArray.ones(1).attachGrad();
    Autograd.record(() -> scale(x, 3)).backward();
    Checks.assertValues(x.grad(), 3);
    Module module = new Module(classifier(scale(Symbol.variable("data"), 2)));
    module.fit(batches(false)).optimizer(Optimizer.adam(0.1)).epochs(10).run();
    assertTrue(module.score(batches(false), Metric.accuracy()) > 0.93);
    Module failing = new Module(classifier(scale(Symbol.variable("data"), 0)));
    Checks.assertFails(
        ArithmeticException.class, "a factor of 0", failing.fit(batches(false))::run);
    assertThrows(NumberFormatException.class, () -> scale(x, "two"));
  }
}
