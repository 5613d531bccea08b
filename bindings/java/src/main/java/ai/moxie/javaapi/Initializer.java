package ai.moxie.javaapi;

import java.util.Map;

/** Gives parameters their first values. */
@FunctionalInterface
public interface Initializer {
  /**
   * Fills a parameter, which holds zeros. The array is closed afterwards if a module calls this.
   */
  void init(String name, NDArray array);

  /**
   * Returns one of the library's, such as "xavier" or "normal". It fills weights; a bias gets 0 and
   * a gamma 1.
   */
  static Initializer create(String name, Map<String, ?> options) {
    return new BuiltinInitializer(name, options);
  }

  /** Returns uniform weights whose variance suits the size of their layer. */
  static Initializer xavier() {
    return create("xavier", Map.of());
  }

  /** Returns weights that lie within {@code scale} of 0. */
  static Initializer uniform(double scale) {
    return create("uniform", Map.of("scale", scale));
  }

  /** Returns normal weights with a mean of 0. */
  static Initializer normal(double sigma) {
    return create("normal", Map.of("sigma", sigma));
  }
}
