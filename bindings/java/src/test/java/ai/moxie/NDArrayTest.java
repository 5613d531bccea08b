package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.KVStore;
import ai.moxie.javaapi.Layout;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.NDArray$;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.dotParam;
import ai.moxie.javaapi.normParam;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NDArrayTest {
  @Test
  void arithmeticBroadcastsAndIgnoresTheLocale() {
    NDArray x = NDArray.of(new float[] {1, 2, 3, 4}, 2, 2);
    Checks.assertValues(x.add(NDArray.of(new float[] {10, 20})), 11, 22, 13, 24);
    Checks.assertValues(NDArray.of(new float[] {1.3f}).add(0.7), 2);
    Checks.assertValues(x.T().pow(2).mod(5).negate(), -1, -4, -4, -1);
    Checks.assertValues(x.greater(2), 0, 0, 1, 1);
    assertSame(x, x.multiplyInplace(x).subtractInplace(1));
    Checks.assertValues(x, 0, 3, 8, 15);
  }

  @Test
  void everyTypeKeepsItsValues() {
    long[] large = {Long.MAX_VALUE, -1};
    assertArrayEquals(large, NDArray.of(large).toLongArray());
    assertNotEquals(NDArray.of(large), NDArray.of(new long[] {Long.MAX_VALUE - 1, -1}));
    assertArrayEquals(new double[] {0.1}, NDArray.of(new double[] {0.1}).toFloat64Array());
    assertArrayEquals(new int[] {200}, NDArray.of(new byte[] {(byte) 200}).toIntArray());
    for (DType dtype : DType.values()) {
      NDArray array = NDArray.zeros(Shape.of(2), null, dtype).set(new float[] {0, 1});
      assertEquals(dtype, array.dtype());
      Checks.assertValues(NDArray.deserialize(array.serialize()), 0, 1);
    }
  }

  @Test
  void viewsShareMemory() {
    NDArray x = NDArray.arange(0, 6, 1, 1, null, null).reshape(3, -1);
    x.at(1).set(7);
    x.slice(2, 3).addInplace(1);
    Checks.assertValues(x, 0, 1, 7, 7, 5, 6);
    assertEquals(Shape.of(3, 2), x.shape());
    assertEquals(Context.cpu(1), x.asInContext(Context.cpu(1)).context());
  }

  @Test
  void directBuffersAreNotCopied() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(12).order(ByteOrder.nativeOrder());
    buffer.putFloat(9).putFloat(4, 2).putFloat(8, 3);
    NDArray wrapped = NDArray.wrap(buffer, Shape.of(2), DType.FLOAT32);
    wrapped.multiplyInplace(wrapped).waitToRead();
    assertEquals(
        List.of(9f, 4f, 9f), List.of(buffer.getFloat(0), buffer.getFloat(4), buffer.getFloat(8)));
    Checks.assertFails(
        IllegalArgumentException.class,
        "expected 12 bytes",
        () -> NDArray.wrap(buffer, Shape.of(3), DType.FLOAT32));
    Checks.assertFails(
        IllegalArgumentException.class,
        "nativeOrder",
        () -> NDArray.wrap(ByteBuffer.allocateDirect(4), Shape.of(1), DType.INT32));

    NDArray array = NDArray.ones(1 << 18);
    FloatBuffer view = array.asByteBuffer().asFloatBuffer().put(0, 5);
    assertEquals(5, array.at(0).toScalar());
    array.close();
    NDArray.zeros(1 << 18);
    assertEquals(1, view.get(1));
  }

  @Test
  void filesMayHaveAnyName(@TempDir Path folder) {
    String path = folder.resolve("a b.params").toString();
    NDArray.save(path, Map.of("wäge 😀", NDArray.ones(2)));
    assertEquals(Map.of("wäge 😀", NDArray.ones(2)), NDArray.load(path));
    Checks.assertFails(MoxieException.class, "absent.params", () -> NDArray.load("absent.params"));
    Checks.assertFails(IllegalArgumentException.class, "NUL", () -> NDArray.load(path + "\0"));
  }

  @Test
  void printingAbridgesAndLeavesNothing() {
    NDArray small = NDArray.of(new float[] {1, 2.5f, 3, 4}, 2, 2);
    NDArray large = NDArray.arange(0, 2000, 1, 1, null, DType.INT32);
    Checks.assertLeavesNothing(
        () -> {
          assertEquals(
              "[[1.0, 2.5],\n [3.0, 4.0]]\n<NDArray (2,2) cpu(0) float32>", small.toString());
          assertTrue(large.toString().startsWith("[0, 1, 2, ..., 1997, 1998, 1999]"));
        });
  }

  @Test
  void mistakesAreExceptions() {
    Checks.assertFails(
        NullPointerException.class, "null", () -> NDArray.ones(1).set((float[]) null));
    Checks.assertFails(
        MoxieException.class, "broadcast_add", () -> NDArray.ones(2).add(NDArray.ones(3)));
    Checks.assertLeavesNothing(
        () -> assertThrows(MoxieException.class, () -> NDArray.of(new float[3], 2, 2)));
    Checks.assertFails(
        MoxieException.class, "gpu", () -> NDArray.ones(Shape.of(1), Context.gpu(), null));
    assertThrows(NullPointerException.class, () -> NDArray.load((String) null));
  }

  @Test
  void typedOperatorsTakeAttributes() {
    NDArray x = NDArray.of(new float[] {1, 2, 3, 4}, 2, 2);
    Checks.assertValues(Ops.sum(x).axis(1).get(), 3, 7);
    Checks.assertValues(
        Ops.fullyConnected(x, 1).weight(NDArray.ones(1, 2)).noBias(true).get(), 3, 7);
    Checks.assertValues(Ops.concat(List.of(x, x)).dim(1).get().at(1), 3, 4, 3, 4);
    Checks.assertValues(Ops.split(x, 2).getAll().get(1), 2, 4);
    Ops.clip(x, 2, 3).into(x);
    Checks.assertValues(x, 2, 2, 3, 3);
    assertEquals(Shape.of(2, 3), Ops.randomUniform().shape(2, 3).get().shape());
  }

  @Test
  @SuppressWarnings({"static", "checkstyle:LocalVariableName"})
  void programsForMxnetRun() {
    NDArray$ NDArray = NDArray$.MODULE$;
    NDArray x = new NDArray(new float[] {3, 4}, new Shape(new int[] {1, 2}), Context.cpu());
    assertEquals(5, NDArray.norm(new normParam(x))[0].toScalar());
    assertEquals(25, NDArray.dot(new dotParam(x, x).setTranspose_b(true))[0].toScalar());
    assertEquals(new Shape(List.of(1, 1, 2)), NDArray.expand_dims(x, 0, null)[0].shape());
    NDArray ones = NDArray.ones(Context.cpu(), new int[] {1, 2});
    Checks.assertValues(NDArray.concat(new NDArray[] {x, ones}, 2, 0, null)[0], 3, 4, 1, 1);
    assertEquals(
        DType.Float32(), new DataDesc("data", x.shape(), DType.Float32(), Layout.NT()).dtype());
  }

  @Test
  void autogradGivesHigherOrders() {
    NDArray x = NDArray.of(new float[] {1, 2}).attachGrad();
    Autograd.record(() -> Autograd.grad(List.of(x.pow(3)), List.of(x), true).get(0)).backward();
    Checks.assertValues(x.grad(), 6, 12);
    assertFalse(Autograd.isRecording());
    assertNull(x.detach().grad());
  }

  @Test
  void storeSumsAndReportsWhatItsRuleThrows() {
    KVStore store = new KVStore("local");
    NDArray value = NDArray.ones(2);
    store.init("w", value);
    store.setUpdateRule((key, sum, stored) -> stored.addInplace(sum));
    System.gc();
    store.push("w", List.of(value, value));
    store.pull("w", List.of(value));
    Checks.assertValues(value, 3, 3);
    store.setUpdateRule(
        (key, sum, stored) -> {
          throw new ArithmeticException(key);
        });
    Checks.assertFails(ArithmeticException.class, "w", () -> store.push("w", List.of(value)));
  }
}
