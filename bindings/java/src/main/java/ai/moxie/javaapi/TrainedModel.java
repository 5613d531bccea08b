package ai.moxie.javaapi;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;

/**
 * A symbol file and its weights, ready for inference. Any number of threads may predict at once,
 * each on a batch of any size, and all share one copy of the weights. A variable that is neither a
 * weight nor an input, such as a label, holds zeros.
 */
public final class TrainedModel extends NativeResource {
  /** How many more bindings are kept than have ever been in use at once. */
  private static final int SPARE_BINDINGS = 4;

  private final List<DataDesc> inputs;
  private final String[] names;
  private final int outputCount;
  private final Context context;

  /** The most recently used comes first. This is also the lock for the two counts. */
  private final Deque<Binding> idle = new ArrayDeque<>();

  private int busy;
  private int mostBusy;

  private TrainedModel(long handle, List<DataDesc> inputs, int outputCount, Context context) {
    super(Kind.PREDICTOR, handle);
    this.inputs = List.copyOf(inputs);
    this.names = DataDesc.names(inputs);
    this.outputCount = outputCount;
    this.context = context;
  }

  /**
   * Reads PREFIX-symbol.json and PREFIX-EPOCH.params.
   *
   * @param inputs their layouts tell which axis is the batch, whose size may differ in each call
   */
  public static TrainedModel load(
      String prefix, int epoch, List<DataDesc> inputs, Context context) {
    Context device = Context.orDefault(context);
    String symbolFile = prefix + "-symbol.json";
    try (Symbol symbol = Symbol.load(symbolFile)) {
      requireInputs(symbol, symbolFile, inputs);
      long handle =
          Native.predictorLoad(
              prefix,
              epoch,
              device.deviceTypeid(),
              device.deviceId(),
              DataDesc.names(inputs),
              DataDesc.shapes(inputs),
              DataDesc.dtypes(inputs));
      return new TrainedModel(handle, inputs, symbol.listOutputs().size(), device);
    } catch (MoxieException error) {
      throw new MoxieException(
          "cannot load epoch " + epoch + " of " + prefix + ": " + error.getMessage());
    }
  }

  private static void requireInputs(Symbol symbol, String file, List<DataDesc> inputs) {
    List<String> unclaimed = new ArrayList<>(symbol.listInputs());
    for (DataDesc input : inputs) {
      if (!unclaimed.removeIf(input.name()::equals)) {
        throw new IllegalArgumentException(
            file
                + ": expected different inputs among "
                + symbol.listInputs()
                + ", found "
                + input.name());
      }
      if (Arrays.stream(input.shape().toArray()).anyMatch(extent -> extent < 1)) {
        throw new IllegalArgumentException("expected extents of at least 1, found " + input);
      }
    }
  }

  /** Returns the inputs as they were described. */
  public List<DataDesc> inputs() {
    return inputs;
  }

  /** Returns the outputs' shapes for inputs of the described shapes. */
  public List<Shape> outputShapes() {
    return outputShapesOf(this);
  }

  private List<Shape> outputShapesOf(NativeResource predictor) {
    List<Shape> shapes = new ArrayList<>();
    for (int i = 0; i < outputCount; i++) {
      shapes.add(Shape.of(Native.predictorOutputShape(predictor, i)));
    }
    return shapes;
  }

  /** Takes all the elements of each input, for a whole batch, and returns those of each output. */
  public float[][] predict(float[]... values) {
    requireCount(values.length);
    int[] sizes = new int[values.length];
    Arrays.setAll(sizes, i -> values[i].length);
    return withBinding(sizes, binding -> binding.run(values));
  }

  /** Likewise, without rounding a float64 network's numbers. */
  @SuppressWarnings("try")
  public double[][] predict(double[]... values) {
    requireCount(values.length);
    try (ResourceScope scope = new ResourceScope()) {
      List<NDArray> arrays = new ArrayList<>();
      for (int i = 0; i < values.length; i++) {
        arrays.add(new NDArray(values[i], shapeFor(i, values[i].length), null));
      }
      return predict(arrays).stream().map(NDArray::toFloat64Array).toArray(double[][]::new);
    }
  }

  /** Takes an array of any type for each input, and returns a new one for each output. */
  public List<NDArray> predict(List<NDArray> arrays) {
    requireCount(arrays.size());
    int[] sizes = new int[arrays.size()];
    for (int i = 0; i < sizes.length; i++) {
      Shape shape = arrays.get(i).shape();
      sizes[i] = shape.product();
      if (!shape.equals(batchShape(inputs.get(i), sizes[i]))) {
        throw misfit(i, "the shape " + shape);
      }
    }
    return withBinding(sizes, binding -> binding.run(arrays));
  }

  private void requireCount(int count) {
    if (count != names.length) {
      throw new IllegalArgumentException(
          "expected an array for each of the inputs " + List.of(names) + ", found " + count);
    }
  }

  /** The shape of the batch that has so many elements, or null if there is none. */
  private static Shape batchShape(DataDesc input, int size) {
    long[] extents = input.shape().toLongArray();
    int axis = DataDesc.getBatchAxis(input.layout());
    if (axis >= 0 && axis < extents.length) {
      extents[axis] = Math.max(1, size / (input.shape().count() / extents[axis]));
    }
    Shape shape = Shape.of(extents);
    return shape.count() == size ? shape : null;
  }

  private Shape shapeFor(int input, int size) {
    Shape shape = batchShape(inputs.get(input), size);
    if (shape == null) {
      throw misfit(input, size + " numbers");
    }
    return shape;
  }

  private IllegalArgumentException misfit(int input, String found) {
    return new IllegalArgumentException(
        names[input]
            + ": expected "
            + inputs.get(input).shape()
            + " or another batch size, found "
            + found);
  }

  private <R> R withBinding(int[] sizes, Function<Binding, R> work) {
    requireOpen();
    Binding binding = takeIdle(sizes);
    try {
      if (binding == null) {
        binding = own(new Binding(sizes));
      }
      return work.apply(binding);
    } catch (MoxieException error) {
      // Its arrays may still hold the failure, which the next caller must not get.
      if (binding != null) {
        binding.close();
      }
      throw error;
    } finally {
      giveBack(binding);
    }
  }

  private Binding takeIdle(int[] sizes) {
    synchronized (idle) {
      mostBusy = Math.max(mostBusy, ++busy);
      for (Iterator<Binding> each = idle.iterator(); each.hasNext(); ) {
        Binding binding = each.next();
        if (Arrays.equals(binding.sizes, sizes)) {
          each.remove();
          return binding;
        }
      }
      return null;
    }
  }

  private void giveBack(Binding binding) {
    synchronized (idle) {
      busy--;
      if (binding != null && !binding.isDisposed()) {
        idle.addFirst(binding);
      }
      if (idle.size() > mostBusy + SPARE_BINDINGS) {
        idle.removeLast().close();
      }
    }
  }

  private long bind(int[] sizes) {
    long[][] shapes = new long[sizes.length][];
    Arrays.setAll(shapes, i -> shapeFor(i, sizes[i]).toLongArray());
    return Native.predictorReshape(this, names, shapes);
  }

  /** Inputs, activations and outputs for one batch size, which one thread uses at a time. */
  private final class Binding extends NativeResource {
    private final int[] sizes;
    private final List<Shape> outputShapes = outputShapesOf(this);
    private final int[] outputSizes = outputShapes.stream().mapToInt(Shape::product).toArray();
    private final DType[] outputTypes = new DType[outputCount];
    private final boolean hasOnlyFloats;

    Binding(int[] sizes) {
      super(Kind.PREDICTOR, bind(sizes));
      this.sizes = sizes;
      Arrays.setAll(outputTypes, i -> DType.fromId(Native.predictorOutputDType(this, i)));
      hasOnlyFloats =
          inputs.stream().map(DataDesc::dtype).allMatch(DType.FLOAT32::equals)
              && Arrays.stream(outputTypes).allMatch(DType.FLOAT32::equals);
    }

    float[][] run(float[][] values) {
      if (!hasOnlyFloats) {
        return runConverting(values);
      }
      float[][] outputs = new float[outputCount][];
      Arrays.setAll(outputs, i -> new float[outputSizes[i]]);
      Native.predictorRunOnFloats(this, names, values, outputs);
      return outputs;
    }

    @SuppressWarnings("try")
    private float[][] runConverting(float[][] values) {
      try (ResourceScope scope = new ResourceScope()) {
        List<NDArray> arrays = new ArrayList<>();
        for (float[] input : values) {
          arrays.add(NDArray.of(input));
        }
        return run(arrays).stream().map(NDArray::toArray).toArray(float[][]::new);
      }
    }

    List<NDArray> run(List<NDArray> arrays) {
      for (int i = 0; i < names.length; i++) {
        DType dtype = inputs.get(i).dtype();
        NDArray given = arrays.get(i);
        try (NDArray array = given.dtype() == dtype ? given.share() : given.asType(dtype)) {
          Native.predictorSetInput(this, names[i], array, sizes[i], dtype.bytes());
        }
      }
      Native.predictorForward(this);
      List<NDArray> outputs = new ArrayList<>();
      for (int i = 0; i < outputCount; i++) {
        outputs.add(NDArray.empty(outputShapes.get(i), context, outputTypes[i]));
        Native.predictorGetOutput(this, i, outputs.get(i), outputSizes[i], outputTypes[i].bytes());
      }
      return outputs;
    }
  }
}
