package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A training run that is being described. An exception in an iterator, metric or callback of yours
 * comes out of {@link #run}, and so does a CancellationException if the thread is interrupted.
 */
public final class Fit {
  private final Module module;
  private final DataIter data;
  private final List<Consumer<Progress>> batchCallbacks = new ArrayList<>();
  private final List<Consumer<Progress>> epochCallbacks = new ArrayList<>();
  private final Map<String, Object> stopping = new HashMap<>();
  private int beginEpoch;
  private int endEpoch = 1;
  private Initializer initializer = Initializer.xavier();
  private Optimizer optimizer;
  private List<Metric> metrics = List.of();
  private DataIter validationData;
  private List<Metric> validationMetrics = List.of();

  Fit(Module module, DataIter data) {
    this.module = module;
    this.data = data;
  }

  /** Trains until so many passes over the data are done; by default 1. */
  public Fit epochs(int count) {
    endEpoch = count;
    return this;
  }

  /** Counts this many epochs as done already. */
  public Fit from(int epoch) {
    beginEpoch = epoch;
    return this;
  }

  /** Fills the parameters that have no value yet; by default Xavier's. */
  public Fit initializer(Initializer chosen) {
    initializer = chosen;
    return this;
  }

  /** Starts afresh with this optimizer. By default the module's goes on, or else Adam starts. */
  public Fit optimizer(Optimizer chosen) {
    optimizer = chosen;
    return this;
  }

  /** Measures the training batches of each epoch. */
  public Fit metrics(Metric... chosen) {
    metrics = List.of(chosen);
    return this;
  }

  /** Scores other data after each epoch, with metrics of its own. */
  public Fit validation(DataIter heldOut, Metric... chosen) {
    validationData = heldOut;
    validationMetrics = List.of(chosen);
    return this;
  }

  /**
   * Stops once the first validation metric has not improved for so many epochs, and goes back to
   * the best epoch's parameters.
   *
   * @param higherIsBetter true for an accuracy, and false for an error
   */
  public Fit earlyStopping(int patience, boolean higherIsBetter) {
    stopping.putAll(
        Map.of("patience", patience, "restore_best", true, "goal", higherIsBetter ? "max" : "min"));
    return this;
  }

  /** Adds a callback for after each batch. */
  public Fit onBatch(Consumer<Progress> callback) {
    batchCallbacks.add(callback);
    return this;
  }

  /** Adds a callback for after each epoch and its validation. */
  public Fit onEpoch(Consumer<Progress> callback) {
    epochCallbacks.add(callback);
    return this;
  }

  /** Trains, and returns how each whole epoch ended. */
  public List<Progress> run() {
    if (validationData == null && !stopping.isEmpty()) {
      throw new IllegalStateException("early stopping needs validation data");
    }
    chooseOptimizer();
    Listener listener = new Listener();
    try (Adapters adapters = new Adapters()) {
      NativeResource batches = adapters.iterator(data, module.dataCount, module.labelCount);
      Native.moduleSetInitializer(module, adapters.initializer(initializer));
      if (validationData != null) {
        Options text = new Options(stopping);
        Native.moduleSetValidation(
            module,
            adapters.iterator(validationData, module.dataCount, module.labelCount),
            adapters.metrics(validationMetrics),
            text.keys,
            text.values);
      }
      Native.moduleFit(module, batches, adapters.metrics(metrics), beginEpoch, endEpoch, listener);
    } finally {
      if (!module.isDisposed()) {
        Native.moduleSetInitializer(module, null);
        Native.moduleSetValidation(module, null, NativeResource.NONE, new String[0], new String[0]);
      }
    }
    return listener.history;
  }

  @SuppressWarnings("try")
  private void chooseOptimizer() {
    try (ResourceScope scope = new ResourceScope()) {
      if (optimizer != null || module.getOptimizer() == null) {
        module.setOptimizer(optimizer == null ? Optimizer.create("adam", Map.of()) : optimizer);
      }
    }
  }

  private static Map<String, Double> valuesOf(List<Metric> metrics) {
    Map<String, Double> values = new LinkedHashMap<>();
    metrics.forEach(metric -> values.put(metric.name(), metric.get()));
    return values;
  }

  /** How far training has come. */
  public static final class Progress {
    private final int epoch;
    private final long batches;
    private final Map<String, Double> training;
    private final Map<String, Double> validation;
    private boolean stops;

    private Progress(
        int epoch, long batches, Map<String, Double> training, Map<String, Double> validation) {
      this.epoch = epoch;
      this.batches = batches;
      this.training = training;
      this.validation = validation;
    }

    /** Returns the epoch, counted from 0. */
    public int epoch() {
      return epoch;
    }

    /** Returns how many of the epoch's batches are done. */
    public long batches() {
      return batches;
    }

    /** Returns each metric's value over those batches. */
    public Map<String, Double> training() {
      return training;
    }

    /** Returns each validation metric's value, at the end of an epoch. */
    public Map<String, Double> validation() {
      return validation;
    }

    /** Ends the run once the callbacks have returned. */
    public void stop() {
      stops = true;
    }

    @Override
    public String toString() {
      return "epoch "
          + epoch
          + " batch "
          + batches
          + " training "
          + training
          + (validation.isEmpty() ? "" : " validation " + validation);
    }
  }

  /** Called from modules.cc. */
  private final class Listener {
    private final List<Progress> history = new ArrayList<>();

    long[] progress(boolean endsEpoch, long epoch, long batches) {
      if (!endsEpoch && batchCallbacks.isEmpty()) {
        return new long[1];
      }
      Progress progress =
          new Progress(
              (int) epoch,
              batches,
              valuesOf(metrics),
              valuesOf(endsEpoch ? validationMetrics : List.of()));
      if (endsEpoch) {
        history.add(progress);
      }
      (endsEpoch ? epochCallbacks : batchCallbacks).forEach(callback -> callback.accept(progress));
      return new long[] {progress.stops ? 1 : 0};
    }
  }
}
