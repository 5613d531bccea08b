package ai.moxie.javaapi;

import java.util.List;
import java.util.Map;

/**
 * What {@link Ops} work on: an array, on which they run at once, or a symbol, from which they build
 * a network. Code that is generic in T does either. Arithmetic broadcasts.
 *
 * @param <T> NDArray or Symbol
 */
public abstract class Tensor<T extends Tensor<T>> extends NativeResource {
  Tensor(Kind kind, long handle) {
    super(kind, handle);
  }

  abstract T self();

  /** Applies an operator of one output to tensors of this kind. */
  abstract T apply(String op, List<T> inputs, Map<String, ?> attributes);

  final T with(String op, T other) {
    return apply(op, List.of(self(), other), Map.of());
  }

  final T with(String op, double scalar) {
    return apply(op, List.of(self()), Map.of("scalar", scalar));
  }

  /** Returns the elements with their signs changed. */
  public final T negate() {
    return apply("negative", List.of(self()), Map.of());
  }

  /** Returns this plus the other. */
  public final T add(T other) {
    return with("broadcast_add", other);
  }

  /** Returns this plus a number. */
  public final T add(double scalar) {
    return with("_plus_scalar", scalar);
  }

  /** Returns this minus the other. */
  public final T subtract(T other) {
    return with("broadcast_sub", other);
  }

  /** Returns this minus a number. */
  public final T subtract(double scalar) {
    return with("_minus_scalar", scalar);
  }

  /** Returns this times the other. */
  public final T multiply(T other) {
    return with("broadcast_mul", other);
  }

  /** Returns this times a number. */
  public final T multiply(double scalar) {
    return with("_mul_scalar", scalar);
  }

  /** Returns this divided by the other. */
  public final T div(T other) {
    return with("broadcast_div", other);
  }

  /** Returns this divided by a number. */
  public final T div(double scalar) {
    return with("_div_scalar", scalar);
  }

  /** Returns this to the power of the other. */
  public final T pow(T other) {
    return with("broadcast_power", other);
  }

  /** Returns this to the power of a number. */
  public final T pow(double scalar) {
    return with("_power_scalar", scalar);
  }

  /** Returns this modulo the other. */
  public final T mod(T other) {
    return with("broadcast_mod", other);
  }

  /** Returns this modulo a number. */
  public final T mod(double scalar) {
    return with("_mod_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element equals the other. */
  public final T equal(T other) {
    return with("broadcast_equal", other);
  }

  /** Returns 1 or 0 for whether each element equals a number. */
  public final T equal(double scalar) {
    return with("_equal_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element differs from the other. */
  public final T notEqual(T other) {
    return with("broadcast_not_equal", other);
  }

  /** Returns 1 or 0 for whether each element differs from a number. */
  public final T notEqual(double scalar) {
    return with("_not_equal_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element is above the other. */
  public final T greater(T other) {
    return with("broadcast_greater", other);
  }

  /** Returns 1 or 0 for whether each element is above a number. */
  public final T greater(double scalar) {
    return with("_greater_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element is at least the other. */
  public final T greaterEqual(T other) {
    return with("broadcast_greater_equal", other);
  }

  /** Returns 1 or 0 for whether each element is at least a number. */
  public final T greaterEqual(double scalar) {
    return with("_greater_equal_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element is below the other. */
  public final T lesser(T other) {
    return with("broadcast_lesser", other);
  }

  /** Returns 1 or 0 for whether each element is below a number. */
  public final T lesser(double scalar) {
    return with("_lesser_scalar", scalar);
  }

  /** Returns 1 or 0 for whether each element is at most the other. */
  public final T lesserEqual(T other) {
    return with("broadcast_lesser_equal", other);
  }

  /** Returns 1 or 0 for whether each element is at most a number. */
  public final T lesserEqual(double scalar) {
    return with("_lesser_equal_scalar", scalar);
  }
}
