package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A call of an operator that is being put together. {@link Ops} has a subclass for each operator,
 * with a method for each attribute.
 *
 * @param <T> NDArray or Symbol
 * @param <S> the subclass
 */
public abstract class Operator<T extends Tensor<T>, S extends Operator<T, S>> {
  private static final Map<String, Long> HANDLES = new ConcurrentHashMap<>();

  private final String op;
  private final Map<String, T> inputs = new LinkedHashMap<>();
  private final List<T> moreInputs = new ArrayList<>();
  private final Map<String, Object> attributes = new LinkedHashMap<>();
  private String name;

  Operator(String op, String... inputNames) {
    this.op = op;
    for (String input : inputNames) {
      inputs.put(input, null);
    }
  }

  static long handleOf(String op) {
    return HANDLES.computeIfAbsent(op, Native::operatorNamed);
  }

  @SuppressWarnings("unchecked")
  private S self() {
    return (S) this;
  }

  final S input(String key, T tensor) {
    inputs.put(key, tensor);
    return self();
  }

  final S inputs(List<T> tensors) {
    moreInputs.addAll(tensors);
    return self();
  }

  /** Sets any attribute by the library's name for it, or an annotation such as __lr_mult__. */
  public final S set(String key, Object value) {
    attributes.put(key, value);
    return self();
  }

  /** Names a symbol's node, and with it the weights that it makes. Arrays have no names. */
  public final S name(String nodeName) {
    name = nodeName;
    return self();
  }

  /** Returns the first output of arrays, and for symbols one with all outputs. */
  @SuppressWarnings("unchecked")
  public final T get() {
    if (isSymbolic()) {
      return (T) symbol();
    }
    List<NDArray> outputs = run(List.of());
    NativeResource.closeAll(outputs.subList(1, outputs.size()));
    return (T) outputs.get(0);
  }

  /** Returns each output. */
  @SuppressWarnings("unchecked")
  public final List<T> getAll() {
    if (!isSymbolic()) {
      return (List<T>) run(List.of());
    }
    try (Symbol all = symbol()) {
      return (List<T>) all.outputs();
    }
  }

  /** Writes the outputs to these arrays, which may be inputs too. */
  public final void into(NDArray... outputs) {
    run(Arrays.asList(outputs));
  }

  /** Returns the call as a symbol, which {@link #get} cannot for an operator without inputs. */
  public final Symbol symbol() {
    if (!moreInputs.isEmpty()) {
      return Symbol.create(op, name, given(Symbol.class), attributes);
    }
    Map<String, Symbol> named = new LinkedHashMap<>();
    inputs.forEach((key, input) -> named.put(key, Symbol.class.cast(input)));
    return Symbol.create(op, name, named, attributes);
  }

  private List<NDArray> run(List<NDArray> outputs) {
    return NDArray.invoke(op, given(NDArray.class), attributes, outputs);
  }

  private boolean isSymbolic() {
    return given(Object.class).stream().anyMatch(Symbol.class::isInstance);
  }

  private <U> List<U> given(Class<U> kind) {
    List<U> given = new ArrayList<>();
    for (T input : inputs.values()) {
      if (input != null) {
        given.add(kind.cast(input));
      }
    }
    moreInputs.forEach(input -> given.add(kind.cast(input)));
    return given;
  }
}
