package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.CustomLayer;
import ai.moxie.javaapi.GradReq;
import ai.moxie.javaapi.Initializer;
import ai.moxie.javaapi.Layer;
import ai.moxie.javaapi.Layers;
import ai.moxie.javaapi.Losses;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Parameter;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Tensor;
import ai.moxie.javaapi.Trainer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("try")
class LayerTest {
  private final NDArray points = NDArray.of(new float[] {0, 0, 0, 1, 1, 0, 1, 1}, 4, 2);
  private final NDArray classes = NDArray.of(new float[] {0, 1, 1, 0});

  private static final class Residual extends CustomLayer {
    private final Layer inner;

    Residual(int units) {
      inner = child("inner", Layers.dense(units));
      parameter("gain", Map.of("shape", List.of(1), "init", "ones"));
    }

    @Override
    protected <T extends Tensor<T>> List<T> compute(List<T> inputs, Map<String, T> parameters) {
      T change = Ops.tanh(inner.forward(inputs.get(0))).get();
      return List.of(inputs.get(0).add(change.multiply(parameters.get("gain"))));
    }
  }

  private static Layer network() {
    return Layers.sequential(Layers.dense(8, "tanh"), new Residual(8), Layers.dense(2));
  }

  private void train(Layer net, Trainer trainer, int steps) {
    for (int step = 0; step < steps; step++) {
      try (ResourceScope scope = new ResourceScope()) {
        Layer loss = Losses.softmaxCrossEntropy();
        Autograd.record(() -> loss.forward(net.forward(points), classes)).backward();
        trainer.step(4);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void learnsAndExports(boolean compiled, @TempDir Path folder) {
    Moxie.seed(1);
    Layer net = network().initialize(Initializer.xavier()).setCompiled(compiled);
    System.gc(); // Only the network holds its custom layer.
    Trainer trainer = new Trainer(net, Optimizer.adam(0.05));
    Checks.assertLeavesNothing(() -> train(net, trainer, 60));
    float[] scores = net.forward(points).toArray();
    assertTrue(scores[0] > scores[1] && scores[2] < scores[3]);
    assertTrue(scores[4] < scores[5] && scores[6] > scores[7]);

    String prefix = folder.resolve("xor").toString();
    net.export(prefix, 0);
    Symbol symbol = Symbol.load(prefix + "-symbol.json");
    assertEquals(net.toSymbol(1).listArguments(), symbol.listArguments());
    Layer imported = Layer.of(symbol, "data").loadParameters(prefix + "-0000.params");
    assertArrayEquals(scores, imported.forward(points).toArray(), 1e-4f);
    Module module = Module.builder(symbol).labelNames().build().loadCheckpoint(prefix, 0);
    assertArrayEquals(scores, module.predict(points).toArray(), 1e-4f);
  }

  @Test
  void resumedTrainingEndsAsAnUnbrokenOne(@TempDir Path folder) {
    Layer net = network().initialize(Initializer.xavier());
    Trainer trainer = new Trainer(net, Optimizer.adam(0.01));
    train(net, trainer, 3);
    net.saveParameters(folder + "/net.params");
    trainer.save(folder + "/net.state");
    train(net, trainer, 3);

    Layer resumed = network().loadParameters(folder + "/net.params");
    Trainer second = new Trainer(resumed.parameters(), Optimizer.adam(0.01));
    second.load(folder + "/net.state");
    train(resumed, second, 3);
    assertArrayEquals(net.forward(points).toArray(), resumed.forward(points).toArray());
  }

  @Test
  void parametersAreNamedSharedAndFrozen() {
    assertEquals(
        List.of(
            "0.weight", "0.bias", "1.gain", "1.inner.weight", "1.inner.bias", "2.weight", "2.bias"),
        List.copyOf(network().parameters().keySet()));
    Layer first = Layers.dense(2);
    Parameter weight = first.parameters().get("weight");
    Layer net = Layers.sequential(first, Layers.dense(2).share("weight", weight));
    net.initialize((name, array) -> array.set(1));
    System.gc(); // The initializer is still needed.
    Autograd.record(() -> net.forward(NDArray.ones(1, 2))).backward();
    Checks.assertValues(weight.gradient(), 4, 4, 4, 4);
    weight.setValue(NDArray.of(new float[] {2, 0, 0, 3}, 2, 2)).set("grad_req", GradReq.NULL);
    Checks.assertValues(net.forward(NDArray.ones(1, 2)), 4, 9);
    assertEquals(Shape.of(2, 2), weight.value().shape());
    Checks.assertFails(MoxieException.class, "grad_req", weight::gradient);
  }

  @Test
  void theUsualLayersFitTogether() {
    Layer images =
        Layers.sequential(
            Layers.conv2d(3, 3, 2, 1),
            Layers.batchNorm(),
            Layers.activation("relu"),
            Layers.maxPool2d(2),
            Layers.avgPool2d(2),
            Layers.dropout(0.5),
            Layers.globalAvgPool2d(),
            Layers.flatten());
    images.initialize(Initializer.xavier());
    assertEquals(Shape.of(2, 3), images.forward(NDArray.ones(2, 1, 16, 16)).shape());
    assertEquals(4, images.forward(Symbol.variable("x")).listArguments().size() - 1);

    Layer lstm = Layers.lstm(5, 2);
    Layer words =
        Layers.sequential(Layers.embedding(9, 4), lstm, Layers.gru(3, 1), Layers.layerNorm());
    NDArray scores = words.initialize(Initializer.xavier()).forward(NDArray.ones(2, 6));
    assertEquals(Shape.of(2), Losses.ctc().forward(scores, NDArray.zeros(2, 1)).shape());
    NDArray state = NDArray.zeros(2, 6, 5);
    assertEquals(3, lstm.forwardAll(List.of(NDArray.ones(2, 6, 4), state, state)).size());

    NDArray zeros = NDArray.zeros(4, 2);
    Checks.assertValues(Losses.l1().forward(zeros, points), 0, 0.5f, 0.5f, 1);
    Checks.assertValues(Losses.l2().forward(zeros, points), 0, 0.25f, 0.25f, 0.5f);
    assertEquals(
        Math.log(2), Losses.sigmoidBinaryCrossEntropy().forward(zeros, points).toArray()[0], 1e-6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anExceptionInALayerComesBackOut(boolean compiled) {
    RuntimeException mine = new ArithmeticException("mine");
    Layer failing =
        new CustomLayer() {
          @Override
          protected <T extends Tensor<T>> List<T> compute(List<T> inputs, Map<String, T> own) {
            inputs.get(0).negate();
            throw mine;
          }
        };
    Layer net = Layers.sequential(Layers.flatten(), failing).setCompiled(compiled);
    Checks.assertLeavesNothing(
        () -> assertSame(mine, assertThrows(ArithmeticException.class, () -> net.forward(points))));
  }
}
