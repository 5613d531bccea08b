package ai.moxie.javaapi;

import java.util.List;

/** One of the library's own metrics. */
public final class BuiltinMetric extends NativeResource implements Metric {
  BuiltinMetric(long handle) {
    super(Kind.METRIC, handle);
  }

  @Override
  public String name() {
    return Native.metricName(this);
  }

  @Override
  public void reset() {
    Native.metricReset(this);
  }

  @Override
  public void update(List<NDArray> labels, List<NDArray> outputs) {
    Native.metricUpdate(this, toArray(labels), toArray(outputs));
  }

  @Override
  public double get() {
    return Native.metricGet(this);
  }
}
