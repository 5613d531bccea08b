package ai.moxie;

import static ai.moxie.Checks.assertValues;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.NDArray$;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.dotParam;
import ai.moxie.javaapi.softmaxParam;
import ai.moxie.javaapi.splitParam;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Calls as programs for MXNet spell them. */
@SuppressWarnings("static")
class MxnetNamesTest {
  @SuppressWarnings("checkstyle:MemberName")
  private final NDArray$ NDArray = NDArray$.MODULE$;

  private final Context cpu = new Context("cpu", 0);
  private final Shape pair = new Shape(List.of(1, 2));

  @Test
  void makingArrays() {
    assertEquals(List.of(2, 2, 2), List.of(pair.get(1), pair.size(), pair.product()));
    assertValues(NDArray.zeros(cpu, pair.toArray()), 0, 0);
    assertValues(NDArray.ones(pair, cpu, DType.Int32()), 1, 1);
    assertValues(NDArray.empty(cpu, new int[] {2}).set(3f), 3, 3);
    assertValues(NDArray.full(pair, 4f, cpu), 4, 4);
    assertValues(NDArray.array(List.of(1f, 2f), pair, null), 1, 2);
    assertValues(NDArray.arange(1f, 3f, 1f, 2, cpu, DType.Float32()), 1, 1, 2, 2);
    assertArrayEquals(
        new double[] {0.1, 0.2},
        NDArray.arrayWithDouble(List.of(0.1, 0.2), pair, cpu).toFloat64Array());
    NDArray.waitall();
  }

  @Test
  void methodsOfArrays() {
    NDArray x = new NDArray(List.of(2f, 3f), pair, cpu);
    assertValues(x.add(1f).subtract(x).multiply(x).div(2f).pow(2f).mod(2f), 1, 0.25f);
    assertValues(x.greater(2f).subtract(x.lesser(3f)), -1, 1);
    assertEquals(3, x.T().slice(1, 2).at(0).asType(DType.Float64()).toScalar());
    assertEquals(new Shape(new int[] {2}), x.reshape(new int[] {2}).shape());
    assertSame(x, x.asInContext(Context.cpu()));
    NDArray y = x.copyTo(cpu);
    y.addInplace(x).subtractInplace(1f).multiplyInplace(x).divInplace(3f);
    y.powInplace(2f).modInplace(7f).copyTo(x);
    assertValues(x, 4, 4);
  }

  @Test
  void operators() {
    NDArray x = new NDArray(new float[] {2, 2}, pair, cpu);
    assertValues(NDArray.softmax(new softmaxParam(x))[0], 0.5f, 0.5f);
    assertValues(NDArray.softmax(new softmaxParam(x, null).setAxis(0))[0], 1, 1);
    assertEquals(2, NDArray.split(new splitParam(x, 2).setAxis(1)).length);
    assertEquals(Shape.of(2, 2), NDArray.concat(new NDArray[] {x, x}, 2, 0, null)[0].shape());
    NDArray out = NDArray.zeros(cpu, new int[] {1, 1});
    NDArray.dot(new dotParam(x, x).setTranspose_b(true).setOut(out));
    assertValues(out, 8);
  }
}
