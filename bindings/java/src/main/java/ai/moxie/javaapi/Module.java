package ai.moxie.javaapi;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/**
 * A symbol with its parameters, which can be trained, scored and run on batches of any size. Import
 * it by name, since java.lang has a Module too. Interrupting the thread ends a pass over an
 * iterator with a CancellationException.
 *
 * <pre>{@code
 * Module module = new Module(net);
 * module.fit(batches).optimizer(Optimizer.adam(0.001)).epochs(5).run();
 * module.saveCheckpoint("net", 5);
 * }</pre>
 */
public final class Module extends NativeResource {
  private static final int ALLOW_MISSING = 1;
  private static final int ALLOW_EXTRA = 2;

  final int dataCount;
  final int labelCount;

  // Native code holds this weakly.
  @SuppressWarnings("unused")
  private final Object callbacks;

  /** Makes a module on the CPU, whose input is "data" and whose labels end in "label". */
  public Module(Symbol symbol) {
    this(builder(symbol));
  }

  private Module(Builder builder) {
    this(builder.create(), builder.dataNames.size(), builder.labelNames.size(), null);
  }

  private Module(long handle, int dataCount, int labelCount, Object callbacks) {
    super(Kind.MODULE, handle);
    this.dataCount = dataCount;
    this.labelCount = labelCount;
    this.callbacks = callbacks;
  }

  /** Starts a module with other settings. */
  public static Builder builder(Symbol symbol) {
    return new Builder(symbol);
  }

  /** Returns a module in which the outputs of each stage are the data of the next. */
  public static Module sequential(List<Module> stages) {
    long handle = Native.moduleSequential(toArray(stages));
    int labels = stages.stream().mapToInt(stage -> stage.labelCount).max().orElse(0);
    return new Module(handle, stages.get(0).dataCount, labels, List.copyOf(stages));
  }

  /**
   * Returns a module that runs each batch on the symbol of its {@link DataBatch#bucket bucket}.
   *
   * @param defaultBucket has every parameter, and is the one that is bound and saved
   * @param symbols is asked once for each other key
   */
  public static Module bucketing(
      Module defaultBucket, long defaultKey, LongFunction<Symbol> symbols) {
    Buckets buckets = new Buckets(symbols);
    return new Module(
        Native.moduleBucketing(defaultBucket, defaultKey, buckets),
        defaultBucket.dataCount,
        defaultBucket.labelCount,
        buckets);
  }

  /** Gives the shapes of the inputs, which settle those of the parameters. Fitting does this. */
  public Module bind(List<DataDesc> inputs) {
    Native.moduleBind(
        this, DataDesc.names(inputs), DataDesc.shapes(inputs), DataDesc.dtypes(inputs));
    return this;
  }

  /** Fills those parameters of a bound module that have no value yet. */
  public Module initParams(Initializer initializer) {
    try (Adapters adapters = new Adapters()) {
      Native.moduleInitialize(this, adapters.initializer(initializer));
    }
    return this;
  }

  private static int flags(boolean allowMissing, boolean allowExtra) {
    return (allowMissing ? ALLOW_MISSING : 0) | (allowExtra ? ALLOW_EXTRA : 0);
  }

  /** Copies parameters in. Their names may start with "arg:" or "aux:". */
  public Module setParams(
      Map<String, NDArray> parameters, boolean allowMissing, boolean allowExtra) {
    Native.moduleSetParameters(
        this,
        Options.strings(parameters.keySet()),
        toArray(parameters.values()),
        flags(allowMissing, allowExtra));
    return this;
  }

  /** Returns copies of the parameters, named "arg:NAME" and "aux:NAME". */
  public Map<String, NDArray> getParams() {
    return NDArray.adoptNamed(Native.moduleParameters(this));
  }

  /** Sets the optimizer, whose state starts afresh. */
  public Module setOptimizer(Optimizer optimizer) {
    Native.moduleSetOptimizer(this, optimizer);
    return this;
  }

  /** With a distributed store, has the module train together with the other workers' modules. */
  public Module setKVStore(KVStore store) {
    Native.moduleSetStore(this, store);
    return this;
  }

  /** Returns the optimizer, or null if there is none. */
  public Optimizer getOptimizer() {
    long handle = Native.moduleOptimizer(this);
    return handle == 0 ? null : new Optimizer(handle);
  }

  /** Sets what multiplies one parameter's learning rate. */
  public Module setRateMultiplier(String parameter, double factor) {
    Native.moduleSetRateMultiplier(this, parameter, factor);
    return this;
  }

  /** Sets what multiplies one parameter's weight decay. */
  public Module setDecayMultiplier(String parameter, double factor) {
    Native.moduleSetDecayMultiplier(this, parameter, factor);
    return this;
  }

  /** Starts to describe a training run, which {@link Fit#run} carries out. */
  public Fit fit(DataIter data) {
    return new Fit(this, data);
  }

  /** Returns the metric's value over one pass. */
  public double score(DataIter data, Metric metric) {
    score(data, List.of(metric), -1);
    return metric.get();
  }

  /** Leaves in the metrics their values over so many batches, or over one pass if that is -1. */
  public void score(DataIter data, List<? extends Metric> metrics, long maxBatches) {
    try (Adapters adapters = new Adapters()) {
      Native.moduleScore(
          this,
          adapters.iterator(data, dataCount, labelCount),
          maxBatches,
          adapters.metrics(metrics));
    }
  }

  /** Returns an array for each output, with the rows of one pass and no padding. */
  public List<NDArray> predict(DataIter data) {
    return predict(data, -1);
  }

  /** Likewise, for at most so many batches. */
  public List<NDArray> predict(DataIter data, long maxBatches) {
    try (Adapters adapters = new Adapters()) {
      return NDArray.adopt(
          Native.modulePredict(this, adapters.iterator(data, dataCount, 0), maxBatches));
    }
  }

  /** Returns the first output for one batch of data, in a new array. */
  public NDArray predict(NDArray... data) {
    try (ResourceScope scope = new ResourceScope()) {
      forward(new DataBatch(List.of(data), List.of()), false);
      return scope.keep(getOutputs().get(0).copy());
    }
  }

  /** Computes the outputs. Inference needs no labels. */
  public void forward(DataBatch batch, boolean isTraining) {
    selectBucket(batch);
    Native.moduleForward(this, toArray(batch.data()), toArray(batch.labels()), isTraining);
  }

  /** Computes the gradients, from one for each output or from none if the symbol ends in a loss. */
  public void backward(NDArray... outputGradients) {
    Native.moduleBackward(this, outputGradients);
  }

  /** Applies the optimizer to the gradients. */
  public void update() {
    Native.moduleUpdate(this);
  }

  /** Does forward, backward and update at once, which is faster and needs less memory. */
  public void step(DataBatch batch) {
    selectBucket(batch);
    Native.moduleStep(this, toArray(batch.data()), toArray(batch.labels()));
  }

  private void selectBucket(DataBatch batch) {
    batch.bucket().ifPresent(key -> Native.moduleSelectBucket(this, key));
  }

  /** Returns the outputs of the last forward or step. The next one may overwrite them. */
  public List<NDArray> getOutputs() {
    return NDArray.adopt(Native.moduleOutputs(this));
  }

  /** Returns the arrays that {@link #backward} fills and {@link #update} reads. */
  public Map<String, NDArray> getGradients() {
    return NDArray.adoptNamed(Native.moduleGradients(this));
  }

  /** Returns the gradient of each data array, if the module was built to compute them. */
  public List<NDArray> getInputGrads() {
    return NDArray.adopt(Native.moduleInputGradients(this));
  }

  /** Writes PREFIX-symbol.json and PREFIX-EPOCH.params, which MXNet can read too. */
  public void saveCheckpoint(String prefix, int epoch) {
    Native.moduleSave(this, prefix, epoch);
  }

  /** Sets all parameters from PREFIX-EPOCH.params. */
  public Module loadCheckpoint(String prefix, int epoch) {
    return loadCheckpoint(prefix, epoch, false, false);
  }

  /** Sets parameters from PREFIX-EPOCH.params. To fine-tune, allow both kinds of difference. */
  public Module loadCheckpoint(String prefix, int epoch, boolean allowMissing, boolean allowExtra) {
    Native.moduleLoad(this, prefix, epoch, flags(allowMissing, allowExtra));
    return this;
  }

  /**
   * Writes a checkpoint with the optimizer's state, the random state and the iterator's position.
   *
   * @param data the training data, or null
   */
  public void saveTraining(String prefix, int epoch, BuiltinIter data) {
    Native.moduleSaveTraining(this, data, prefix, epoch);
  }

  /** Restores what {@link #saveTraining} wrote, and returns the epoch for {@link Fit#from}. */
  public int resumeTraining(String prefix, int epoch, BuiltinIter data) {
    return Math.toIntExact(Native.moduleResume(this, data, prefix, epoch));
  }

  /** The settings of a module. */
  public static final class Builder {
    private final Symbol symbol;
    private final Map<String, Object> options = new LinkedHashMap<>();
    private List<String> dataNames = List.of("data");
    private List<String> labelNames;
    private List<String> fixedNames = List.of();
    private Module shared;

    private Builder(Symbol symbol) {
      this.symbol = symbol;
      labelNames =
          symbol.listArguments().stream()
              .filter(name -> name.endsWith("label"))
              .collect(Collectors.toList());
    }

    /** Names the inputs; by default "data". */
    public Builder dataNames(String... names) {
      dataNames = List.of(names);
      return this;
    }

    /** Names the labels; by default the variables whose names end in "label". */
    public Builder labelNames(String... names) {
      labelNames = List.of(names);
      return this;
    }

    /** Names the parameters that are not trained. */
    public Builder fixedNames(String... names) {
      fixedNames = List.of(names);
      return this;
    }

    /** Sets the devices that share each batch. */
    public Builder contexts(Context... contexts) {
      options.put(
          "device",
          List.of(contexts).stream().map(Context::toString).collect(Collectors.joining(", ")));
      return this;
    }

    /** Sets each device's share of a batch; by default they are equal. */
    public Builder workLoad(double... shares) {
      options.put("work_load_list", shares.clone());
      return this;
    }

    /** Sets whether each backward pass writes the parameters' gradients or adds to them. */
    public Builder gradReq(GradReq request) {
      options.put("grad_req", request);
      return this;
    }

    /** Sets whether the gradients of the data are computed too. */
    public Builder inputsNeedGrad(boolean needed) {
      options.put("inputs_need_grad", needed);
      return this;
    }

    /** Sets the type of products and activations: float16 or bfloat16 for mixed precision. */
    public Builder precision(DType type) {
      options.put("precision", type);
      return this;
    }

    /** Shares the optimizer and the parameters of the same names with another module. */
    public Builder sharing(Module other) {
      shared = other;
      return this;
    }

    /** Makes the module, from a snapshot of the symbol. */
    public Module build() {
      return new Module(this);
    }

    private long create() {
      Options text = new Options(options);
      return Native.moduleCreate(
          shared,
          symbol,
          Options.strings(dataNames),
          Options.strings(labelNames),
          Options.strings(fixedNames),
          text.keys,
          text.values);
    }
  }

  /** Called from modules.cc. */
  private static final class Buckets {
    private final LongFunction<Symbol> symbols;

    Buckets(LongFunction<Symbol> symbols) {
      this.symbols = symbols;
    }

    long[] symbol(long key) {
      return new long[] {Native.symbolShare(symbols.apply(key))};
    }
  }
}
