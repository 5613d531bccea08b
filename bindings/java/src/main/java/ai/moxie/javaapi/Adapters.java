package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Native objects that stand for users' iterators, metrics and initializers during one call. */
final class Adapters implements AutoCloseable {
  private final List<NativeResource> made = new ArrayList<>();
  // Native code holds these weakly.
  private final List<Object> targets = new ArrayList<>();

  private <T> T hold(T target) {
    targets.add(target);
    return target;
  }

  private NativeResource add(NativeResource resource) {
    made.add(ResourceScope.detach(resource));
    return resource;
  }

  NativeResource iterator(DataIter iterator, int dataCount, int labelCount) {
    if (iterator instanceof BuiltinIter) {
      return (BuiltinIter) iterator;
    }
    Source source = hold(new Source(iterator, dataCount, labelCount));
    return add(new BuiltinIter(Native.iteratorOfCallbacks(dataCount, labelCount, source)));
  }

  NativeResource[] metrics(List<? extends Metric> metrics) {
    return metrics.stream().map(this::metric).toArray(NativeResource[]::new);
  }

  private NativeResource metric(Metric metric) {
    if (metric instanceof BuiltinMetric) {
      return (BuiltinMetric) metric;
    }
    return add(
        new BuiltinMetric(Native.metricOfCallbacks(metric.name(), hold(new Measure(metric)))));
  }

  NativeResource initializer(Initializer initializer) {
    if (initializer instanceof BuiltinInitializer) {
      return add(((BuiltinInitializer) initializer).open());
    }
    long handle = Native.initializerOfCallbacks(hold(new Filler(initializer)));
    return add(new NativeResource(NativeResource.Kind.INITIALIZER, handle) {});
  }

  @Override
  public void close() {
    NativeResource.closeAll(made);
    targets.clear();
  }

  /** Called from data.cc. */
  private static final class Source {
    private final DataIter iterator;
    private final int dataCount;
    private final int labelCount;

    Source(DataIter iterator, int dataCount, int labelCount) {
      this.iterator = iterator;
      this.dataCount = dataCount;
      this.labelCount = labelCount;
    }

    void start(long pass) {
      iterator.reset();
    }

    long[] next() {
      DataBatch batch = iterator.nextBatch();
      if (batch == null) {
        return new long[0];
      }
      if (batch.data().size() != dataCount || batch.labels().size() < labelCount) {
        throw new IllegalArgumentException(
            "expected a batch of "
                + dataCount
                + " data and "
                + labelCount
                + " label arrays, found "
                + batch.data().size()
                + " and "
                + batch.labels().size());
      }
      NDArray[] arrays =
          Stream.concat(batch.data().stream(), batch.labels().stream().limit(labelCount))
              .toArray(NDArray[]::new);
      Stream.of(arrays).forEach(NDArray::requireOpen);
      return LongStream.concat(
              LongStream.of(batch.pad(), batch.bucket().orElse(DataBatch.NO_BUCKET), dataCount),
              Stream.of(arrays).mapToLong(Native::arrayShare))
          .toArray();
    }
  }

  /** Called from training.cc. */
  private static final class Measure {
    private final Metric metric;

    Measure(Metric metric) {
      this.metric = metric;
    }

    void update(long[] labels, long[] outputs) {
      try (DataBatch batch = new DataBatch(NDArray.adopt(outputs), NDArray.adopt(labels))) {
        metric.update(batch.labels(), batch.data());
      }
    }

    void reset() {
      metric.reset();
    }

    double get() {
      return metric.get();
    }
  }

  /** Called from training.cc. */
  private static final class Filler {
    private final Initializer initializer;

    Filler(Initializer initializer) {
      this.initializer = initializer;
    }

    void fill(String name, long handle) {
      try (NDArray array = new NDArray(handle)) {
        initializer.init(name, array);
      }
    }
  }
}
