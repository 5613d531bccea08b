package ai.moxie.javaapi;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The shapes or dtypes of a symbol, each list in the symbol's order. What is unknown is null.
 *
 * @param <F> Shape or DType
 */
public final class Inferred<F> {
  private final List<F> arguments;
  private final List<F> outputs;
  private final List<F> auxiliaryStates;

  Inferred(List<List<F>> lists) {
    arguments = lists.get(0);
    outputs = lists.get(1);
    auxiliaryStates = lists.get(2);
  }

  /** Returns those of {@link Symbol#listArguments}. */
  public List<F> arguments() {
    return arguments;
  }

  /** Returns those of {@link Symbol#listOutputs}. */
  public List<F> outputs() {
    return outputs;
  }

  /** Returns those of {@link Symbol#listAuxiliaryStates}. */
  public List<F> auxiliaryStates() {
    return auxiliaryStates;
  }

  /** Returns whether nothing is unknown. */
  public boolean isComplete() {
    return Stream.of(arguments, outputs, auxiliaryStates)
        .flatMap(List::stream)
        .allMatch(Objects::nonNull);
  }
}
