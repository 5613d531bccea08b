package ai.moxie.javaapi;

import java.util.List;

/**
 * A symbol that is called like an operator, and compiled for each set of shapes that it meets. Any
 * number of threads may call one at once, on the same weights.
 */
public final class CachedOp extends NativeResource {
  /** Takes a snapshot of the symbol. */
  public CachedOp(Symbol symbol) {
    super(Kind.CACHED_OP, Native.cachedOpCreate(symbol));
  }

  /** Runs it on an array for each of the symbol's {@link Symbol#listInputs inputs}. */
  public List<NDArray> invoke(List<NDArray> inputs) {
    return NDArray.adopt(Native.cachedOpInvoke(this, toArray(inputs)));
  }
}
