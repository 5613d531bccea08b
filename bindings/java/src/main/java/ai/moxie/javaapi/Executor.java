package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A symbol that is bound to arrays. Its methods give new objects for the same memory, so writing to
 * one changes what the executor reads, and closing one does no harm.
 */
public final class Executor extends NativeResource {
  private final Context context;
  private final List<String> argumentNames;
  private final List<String> stateNames;
  private final Map<String, NDArray> arguments;
  private final Map<String, NDArray> gradients;
  private final Map<String, NDArray> states;
  private Callback monitor;

  /** Takes over the arrays, of which gradients may be null. */
  private Executor(
      long handle,
      Context context,
      List<String> argumentNames,
      List<String> stateNames,
      List<List<NDArray>> arrays) {
    super(Kind.EXECUTOR, handle);
    this.context = context;
    this.argumentNames = argumentNames;
    this.stateNames = stateNames;
    arguments = ownByName(argumentNames, arrays.get(0));
    gradients = ownByName(argumentNames, arrays.get(1));
    states = ownByName(stateNames, arrays.get(2));
  }

  private static Executor adopt(
      Object[] bound, Context context, List<String> argumentNames, List<String> stateNames) {
    return new Executor(
        ((long[]) bound[0])[0],
        context,
        argumentNames,
        stateNames,
        List.of(NDArray.adopt(bound[1]), NDArray.adopt(bound[2]), NDArray.adopt(bound[3])));
  }

  private Map<String, NDArray> ownByName(List<String> names, List<NDArray> arrays) {
    Map<String, NDArray> named = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      if (arrays.get(i) != null) {
        named.put(names.get(i), own(arrays.get(i)));
      }
    }
    return named;
  }

  /**
   * Binds new arrays of zeros, whose shapes follow from those of the inputs.
   *
   * @param requests says for each argument's name what to do with its gradient
   */
  public static Executor simpleBind(
      Symbol symbol, Context context, List<DataDesc> inputs, Function<String, GradReq> requests) {
    List<String> names = symbol.listArguments();
    Object[] bound =
        Native.executorSimpleBind(
            symbol,
            context.deviceTypeid(),
            context.deviceId(),
            names.stream().map(requests).map(GradReq::toString).toArray(String[]::new),
            DataDesc.names(inputs),
            DataDesc.shapes(inputs),
            DataDesc.dtypes(inputs));
    return adopt(bound, context, names, symbol.listAuxiliaryStates());
  }

  /** Binds your arrays for inference. They are the arguments and auxiliary states, by name. */
  public static Executor bind(Symbol symbol, Context context, Map<String, NDArray> arrays) {
    return bind(symbol, context, arrays, Map.of(), name -> GradReq.NULL, Map.of());
  }

  /**
   * Binds your arrays.
   *
   * @param arrays the arguments and the auxiliary states
   * @param gradients for those arguments that need one
   * @param groups the device of each ctx_group
   */
  public static Executor bind(
      Symbol symbol,
      Context context,
      Map<String, NDArray> arrays,
      Map<String, NDArray> gradients,
      Function<String, GradReq> requests,
      Map<String, Context> groups) {
    List<String> names = symbol.listArguments();
    List<String> stateNames = symbol.listAuxiliaryStates();
    try (ResourceScope scope = new ResourceScope()) {
      List<List<NDArray>> lists =
          List.of(
              pick(names, arrays, true),
              pick(names, gradients, false),
              pick(stateNames, arrays, true));
      long handle =
          Native.executorBind(
              symbol,
              context.deviceTypeid(),
              context.deviceId(),
              Options.strings(groups.keySet()),
              groups.values().stream().mapToInt(Context::deviceTypeid).toArray(),
              groups.values().stream().mapToInt(Context::deviceId).toArray(),
              toArray(lists.get(0)),
              toArray(lists.get(1)),
              names.stream().mapToInt(name -> requests.apply(name).code).toArray(),
              toArray(lists.get(2)));
      return scope.keep(new Executor(handle, context, names, stateNames, lists));
    }
  }

  private static List<NDArray> pick(
      List<String> names, Map<String, NDArray> arrays, boolean needsAll) {
    List<NDArray> picked = new ArrayList<>();
    for (String name : names) {
      NDArray array = arrays.get(name);
      if (array == null && needsAll) {
        throw new IllegalArgumentException(
            "expected an array for " + name + ", found only " + arrays.keySet());
      }
      picked.add(array == null ? null : array.share());
    }
    return picked;
  }

  /**
   * Returns an executor for other shapes of these inputs, which shares the arrays where it can.
   *
   * @param partial whether other arrays may change their shapes too
   * @param mayGrow whether an array that is too small is replaced by a new one
   */
  public Executor reshape(List<DataDesc> inputs, boolean partial, boolean mayGrow) {
    Object[] bound =
        Native.executorReshape(
            this,
            context.deviceTypeid(),
            context.deviceId(),
            partial,
            mayGrow,
            DataDesc.names(inputs),
            DataDesc.shapes(inputs));
    return adopt(bound, context, argumentNames, stateNames);
  }

  /** Copies into the argument or auxiliary state of this name. */
  public Executor set(String name, NDArray value) {
    NDArray bound = arguments.getOrDefault(name, states.get(name));
    if (bound == null) {
      throw new IllegalArgumentException("expected one of " + argumentNames + ", found " + name);
    }
    bound.set(value);
    return this;
  }

  /** Computes the outputs. */
  public void forward(boolean isTraining) {
    Native.executorForward(this, isTraining);
  }

  /** Computes the gradients, from one for each output or from none if the symbol ends in a loss. */
  public void backward(NDArray... outputGradients) {
    Native.executorBackward(this, outputGradients);
  }

  /** Returns the arrays that every forward pass writes. */
  public List<NDArray> outputs() {
    return NDArray.adopt(Native.executorOutputs(this));
  }

  /** Returns the arguments, in the symbol's order. */
  public Map<String, NDArray> arguments() {
    return share(arguments);
  }

  /** Returns the gradients of the arguments that have one. */
  public Map<String, NDArray> gradients() {
    return share(gradients);
  }

  /** Returns the auxiliary states, in the symbol's order. */
  public Map<String, NDArray> auxiliaryStates() {
    return share(states);
  }

  private Map<String, NDArray> share(Map<String, NDArray> arrays) {
    requireOpen();
    Map<String, NDArray> shared = new LinkedHashMap<>(arrays);
    shared.replaceAll((name, array) -> array.share());
    return shared;
  }

  /**
   * Shows the name and array of every operator's outputs during each forward pass. The array is
   * closed afterwards. A null watcher ends this.
   */
  public synchronized void setMonitor(BiConsumer<String, NDArray> watcher, boolean showsInputs) {
    Callback next = watcher == null ? null : own(new Callback(new Monitor(watcher)));
    Native.executorSetMonitor(this, next, showsInputs);
    if (monitor != null) {
      monitor.close();
    }
    monitor = next;
  }

  /** Returns a listing of the kernels for people to read. */
  public String debugStr() {
    return Native.executorDescribe(this);
  }

  /** Called from symbols.cc. */
  private static final class Monitor {
    private final BiConsumer<String, NDArray> watcher;

    Monitor(BiConsumer<String, NDArray> watcher) {
      this.watcher = watcher;
    }

    void show(String name, long handle) {
      try (NDArray array = new NDArray(handle)) {
        watcher.accept(name, array);
      }
    }
  }
}
