package ai.moxie.javaapi;

import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Converting, comparing and printing the elements of arrays. */
final class Elements {
  private static final long MOST_SHOWN = 1000;
  private static final int SHOWN_AT_EACH_END = 3;

  private Elements() {}

  static float[] floats(List<Float> values) {
    float[] floats = new float[values.size()];
    int i = 0;
    for (float value : values) {
      floats[i++] = value;
    }
    return floats;
  }

  static boolean areEqual(NDArray a, NDArray b) {
    // A double cannot tell large int64 apart.
    return a.shape().equals(b.shape())
        && Arrays.equals(a.toFloat64Array(), b.toFloat64Array())
        && (a.dtype() != DType.INT64 || Arrays.equals(a.toLongArray(), b.toLongArray()));
  }

  /** The values, of a large array only those at the ends of each axis, and then the type. */
  static String describe(NDArray array) {
    Shape shape = array.shape();
    String values = shape.count() == 0 ? "[]" : rows(array, "\n ", shape.count() > MOST_SHOWN);
    return values + "\n<NDArray " + shape + " " + array.context() + " " + array.dtype() + ">";
  }

  private static String rows(NDArray array, String newLine, boolean abridges) {
    boolean isVector = array.shape().size() <= 1;
    long count = isVector ? array.shape().count() : array.shape().extent(0);
    StringJoiner text = new StringJoiner(isVector ? ", " : "," + newLine, "[", "]");
    for (long i = 0; i < count; i++) {
      if (abridges && i == SHOWN_AT_EACH_END && count > 2 * SHOWN_AT_EACH_END) {
        text.add("...");
        i = count - SHOWN_AT_EACH_END;
      }
      try (NDArray row = count == 1 && isVector ? array.share() : array.at(i)) {
        text.add(isVector ? number(row) : rows(row, newLine + " ", abridges));
      }
    }
    return text.toString();
  }

  private static String number(NDArray single) {
    switch (single.dtype()) {
      case FLOAT64:
        return Double.toString(single.toFloat64Scalar());
      case FLOAT32:
      case FLOAT16:
      case BFLOAT16:
        return Float.toString(single.toScalar());
      default:
        return Long.toString(single.toLongArray()[0]);
    }
  }
}
