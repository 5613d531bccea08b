import ai.moxie.infer.javaapi.Predictor;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Shape;
import java.util.Arrays;
import java.util.Locale;

/** Prints percentiles of the time that a checkpoint takes for a batch of random "data". */
public class MeasureLatency {
  public static void main(String[] args) {
    if (args.length != 4) {
      System.err.println("usage: java MeasureLatency.java PREFIX EPOCH BATCH_SHAPE RUNS");
      System.exit(2);
    }
    Shape shape = Shape.of(Arrays.stream(args[2].split(",")).mapToLong(Long::parseLong).toArray());
    float[][] input = {Ops.randomUniform().shape(shape).get().toArray()};
    long[] nanoseconds = new long[Integer.parseInt(args[3])];
    try (Predictor predictor =
        new Predictor(args[0], Integer.parseInt(args[1]), new DataDesc("data", shape))) {
      // The first pass warms up the network and the JVM, and the second overwrites its times.
      for (int i = 0; i < 2 * nanoseconds.length; i++) {
        long start = System.nanoTime();
        predictor.predict(input);
        nanoseconds[i % nanoseconds.length] = System.nanoTime() - start;
      }
    }
    Arrays.sort(nanoseconds);
    for (int percent : new int[] {50, 90, 99}) {
      long time = nanoseconds[(int) ((long) nanoseconds.length * percent / 100)];
      System.out.printf(Locale.ROOT, "p%d %.4f ms%n", percent, time / 1e6);
    }
  }
}
