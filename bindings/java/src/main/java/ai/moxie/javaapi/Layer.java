package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A part of a network, with its parameters, that runs as it is called. {@link Layers} and {@link
 * Losses} make the usual ones, and a {@link CustomLayer} is your own. Threads may call one at once.
 */
public class Layer extends NativeResource {
  static {
    Native.version(); // Loads the library.
  }

  // Native code holds users' layers and initializers weakly.
  private final List<Layer> children = new ArrayList<>();
  private final Adapters adapters = new Adapters();

  Layer(long handle) {
    super(Kind.LAYER, handle);
  }

  /** Returns a layer or loss by the name of Gluon's class, such as "Conv1D", with its options. */
  public static Layer create(String name, Map<String, ?> options) {
    Options text = new Options(options);
    return new Layer(LayerNative.create(name, text.keys, text.values));
  }

  /** Returns a layer whose parameters are the symbol's other variables. */
  public static Layer of(Symbol symbol, String... inputNames) {
    return new Layer(LayerNative.ofSymbol(symbol, inputNames));
  }

  /** Returns the first output. Arrays are computed at once, and symbols build a network. */
  @SafeVarargs
  public final <T extends Tensor<T>> T forward(T input, T... moreInputs) {
    List<T> inputs = new ArrayList<>(List.of(input));
    for (T more : moreInputs) {
      inputs.add(more);
    }
    List<T> outputs = forwardAll(inputs);
    closeAll(outputs.subList(1, outputs.size()));
    return outputs.get(0);
  }

  /** Returns all outputs, such as a sequence and the last states of a recurrent layer. */
  public final <T extends Tensor<T>> List<T> forwardAll(List<T> inputs) {
    boolean onSymbols = inputs.stream().anyMatch(Symbol.class::isInstance);
    return adopt(onSymbols, LayerNative.forward(this, onSymbols, toArray(inputs)));
  }

  @SuppressWarnings("unchecked")
  static <T extends Tensor<T>> List<T> adopt(boolean areSymbols, long[] handles) {
    List<T> tensors = new ArrayList<>();
    for (long handle : handles) {
      Tensor<?> tensor = areSymbols ? new Symbol(handle) : new NDArray(handle);
      tensors.add((T) tensor);
    }
    return tensors;
  }

  final synchronized void addChild(String name, Layer child) {
    LayerNative.addChild(this, name, child);
    children.add(child);
  }

  /** Returns its own and its children's, under names such as "0.weight". */
  public final Map<String, Parameter> parameters() {
    Object[] parts = LayerNative.parameters(this);
    String[] names = (String[]) parts[0];
    Map<String, Parameter> parameters = new LinkedHashMap<>();
    for (long handle : (long[]) parts[1]) {
      parameters.put(names[parameters.size()], new Parameter(handle));
    }
    return parameters;
  }

  /** Puts another layer's parameter in the place of one of this layer's own. */
  public final Layer share(String name, Parameter parameter) {
    setParameter(name, parameter);
    return this;
  }

  void setParameter(String name, Parameter parameter) {
    LayerNative.setParameter(this, name, parameter);
  }

  /** Fills the parameters that have no value, each as soon as an input has settled its shape. */
  public final Layer initialize(Initializer initializer) {
    return initialize(initializer, Map.of());
  }

  /** Does so with the options force_reinit and device. */
  public final synchronized Layer initialize(Initializer initializer, Map<String, ?> options) {
    Options text = new Options(options);
    try (NativeResource adapter = adapters.initializer(Objects.requireNonNull(initializer))) {
      LayerNative.initialize(this, adapter, text.keys, text.values);
    }
    return this;
  }

  /** Makes the layer run as one program, which is faster, or go back to single operators. */
  public final Layer setCompiled(boolean compiled) {
    LayerNative.setCompiled(this, compiled);
    return this;
  }

  /** Returns the network, whose input is "data", or whose inputs are "data0", "data1" and so on. */
  public final Symbol toSymbol(int inputCount) {
    return new Symbol(LayerNative.symbol(this, inputCount));
  }

  /** Writes the parameters as Gluon's save_parameters does. */
  public final void saveParameters(String path) {
    LayerNative.save(this, path);
  }

  /** Reads a file of {@link #saveParameters} or {@link #export}, which must fit exactly. */
  public final Layer loadParameters(String path) {
    return loadParameters(path, false, false);
  }

  /** Reads such a file, which may lack parameters or have others. */
  public final Layer loadParameters(String path, boolean allowMissing, boolean allowExtra) {
    LayerNative.load(this, path, allowMissing, allowExtra);
    return this;
  }

  /** Writes a layer of one input as a checkpoint, which modules, predictors and MXNet load. */
  public final void export(String prefix, int epoch) {
    export(prefix, epoch, 1);
  }

  /** Does so for a layer of several inputs. */
  public final void export(String prefix, int epoch, int inputCount) {
    LayerNative.export(this, inputCount, prefix, epoch);
  }
}
