package ai.moxie.javaapi;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The attributes of an iterator. {@link Iterators} has a subclass for each.
 *
 * @param <S> the subclass
 */
public abstract class IteratorBuilder<S extends IteratorBuilder<S>> {
  private final String kind;
  private final Map<String, Object> attributes = new LinkedHashMap<>();

  IteratorBuilder(String kind) {
    this.kind = kind;
  }

  /** Sets any attribute by the library's name for it. */
  @SuppressWarnings("unchecked")
  public final S set(String key, Object value) {
    attributes.put(key, value);
    return (S) this;
  }

  /** Opens the files. */
  public final BuiltinIter open() {
    return DataIter.create(kind, attributes);
  }
}
