package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.CachedOp;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Executor;
import ai.moxie.javaapi.GradReq;
import ai.moxie.javaapi.Inferred;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SymbolTest {
  private final Symbol layer = Ops.fullyConnected(Symbol.variable("data"), 2).name("fc").get();

  private static <T extends Tensor<T>> T softplus(T x) {
    return Ops.log(Ops.exp(x).get().add(1)).get();
  }

  @Test
  void genericCodeRunsOnArraysAndBuildsNetworks() {
    NDArray x = NDArray.of(new float[] {-1, 2});
    CachedOp compiled = new CachedOp(softplus(Symbol.variable("x")));
    Checks.assertValues(compiled.invoke(List.of(x)).get(0), softplus(x).toArray());
    assertEquals(Math.log1p(Math.exp(2)), softplus(x).toArray()[1], 1e-6);
  }

  @Test
  void symbolsListAndInfer() {
    Symbol net = Symbol.fromJson(Ops.batchNorm(layer).name("bn").get().toJson());
    assertEquals(List.of("bn_moving_mean", "bn_moving_var"), net.listAuxiliaryStates());
    Inferred<Shape> shapes = net.inferShape(Map.of("data", Shape.of(5, 3)));
    assertEquals(Shape.of(2, 3), shapes.arguments().get(1));
    assertTrue(shapes.isComplete());
    assertFalse(net.inferShape(Map.of()).isComplete());
    assertEquals(List.of(DType.FLOAT64), layer.inferType(Map.of("data", DType.FLOAT64)).outputs());
    assertEquals("fc", net.getInternals().get("fc_output").name());
    assertEquals("0.5", layer.setAttribute("lr_mult", 0.5).attribute("lr_mult"));
    assertEquals("x", layer.replace(Map.of("data", Symbol.variable("x"))).listArguments().get(0));
    assertEquals("data", layer.listArguments().get(0));
    assertTrue(Ops.relu(layer).get().name().matches("relu\\d+"));
    Checks.assertFails(MoxieException.class, "act_type", () -> Ops.activation(layer, "relo").get());
  }

  @Test
  void executorsDifferentiateReshapeAndReport() {
    Executor executor =
        Executor.simpleBind(
            layer,
            Context.cpu(),
            List.of(new DataDesc("data", Shape.of(1, 2))),
            name -> name.equals("data") ? GradReq.NULL : GradReq.WRITE);
    executor.set("data", NDArray.of(new float[] {1, 2}, 1, 2)).arguments().get("fc_weight").set(1);
    List<String> seen = new ArrayList<>();
    executor.setMonitor((name, array) -> seen.add(name + Arrays.toString(array.toArray())), false);
    executor.forward(true);
    executor.backward(NDArray.of(new float[] {1, 10}, 1, 2));
    assertEquals(List.of("fc_output[3.0, 3.0]"), seen);
    assertEquals(Set.of("fc_weight", "fc_bias"), executor.gradients().keySet());
    Checks.assertValues(executor.gradients().get("fc_weight"), 1, 2, 10, 20);

    Executor wider = executor.reshape(List.of(new DataDesc("data", Shape.of(2, 2))), false, true);
    executor.close();
    wider.set("data", NDArray.ones(2, 2)).forward(false);
    Checks.assertValues(wider.outputs().get(0), 2, 2, 2, 2);
  }
}
