package ai.moxie.javaapi;

import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleBiFunction;

/** Measures how well outputs fit their labels. */
public interface Metric {
  /** Returns the name that reports use. */
  String name();

  /** Forgets all batches. */
  void reset();

  /** Adds a batch. A module cuts the padding off first, and closes the arrays afterwards. */
  void update(List<NDArray> labels, List<NDArray> outputs);

  /** Returns the value since the last reset; NaN if nothing was counted. */
  double get();

  /** Returns one of the library's, such as "mse", "f1" or "perplexity". */
  static BuiltinMetric create(String name) {
    return create(name, Map.of());
  }

  /** Likewise, with options such as top_k or ignore_label. */
  static BuiltinMetric create(String name, Map<String, ?> options) {
    Options text = new Options(options);
    return new BuiltinMetric(Native.metricCreate(name, text.keys, text.values));
  }

  /** Returns the share of labels that have the highest score. */
  static BuiltinMetric accuracy() {
    return create("accuracy");
  }

  /**
   * Returns the mean over all rows of a function that gives the mean over a label and an output.
   */
  static Metric of(String name, ToDoubleBiFunction<NDArray, NDArray> measure) {
    return new Metric() {
      private double sum;
      private long rows;

      @Override
      public String name() {
        return name;
      }

      @Override
      public void reset() {
        sum = 0;
        rows = 0;
      }

      @Override
      public void update(List<NDArray> labels, List<NDArray> outputs) {
        for (int i = 0; i < labels.size(); i++) {
          long count = labels.get(i).shape().extent(0);
          sum += count * measure.applyAsDouble(labels.get(i), outputs.get(i));
          rows += count;
        }
      }

      @Override
      public double get() {
        return sum / rows;
      }
    };
  }
}
