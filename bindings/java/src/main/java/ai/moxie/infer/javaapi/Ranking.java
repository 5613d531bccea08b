package ai.moxie.infer.javaapi;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Picks the best results. */
final class Ranking {
  private Ranking() {}

  /** Highest score first; equal ones keep their order. */
  static <C extends Classification> List<C> best(Stream<C> results, int count) {
    if (count < 0) {
      throw new IllegalArgumentException("expected a topK of at least 0, found " + count);
    }
    return results
        .sorted(Comparator.comparingDouble(result -> -result.getProbability()))
        .limit(count)
        .collect(Collectors.toList());
  }
}
