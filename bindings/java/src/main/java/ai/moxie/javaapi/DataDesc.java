package ai.moxie.javaapi;

import java.util.List;
import java.util.Objects;

/** Describes an input of a network. Immutable. */
public final class DataDesc {
  private final String name;
  private final Shape shape;
  private final DType dtype;
  private final String layout;

  /** Describes a float32 input. */
  public DataDesc(String name, Shape shape) {
    this(name, shape, DType.FLOAT32, Layout.UNDEFINED());
  }

  /** Describes an input. The layout has a letter for each axis, unless it is undefined. */
  public DataDesc(String name, Shape shape, DType dtype, String layout) {
    if (!layout.equals(Layout.UNDEFINED()) && layout.length() != shape.size()) {
      throw new IllegalArgumentException(
          name
              + ": expected a layout with a letter for each axis of "
              + shape
              + ", found "
              + layout);
    }
    this.name = Objects.requireNonNull(name);
    this.shape = shape;
    this.dtype = Objects.requireNonNull(dtype);
    this.layout = layout;
  }

  /** Returns where a layout has its N: 0 if it is undefined, and -1 if it has none. */
  public static int getBatchAxis(String layout) {
    return layout == null || layout.equals(Layout.UNDEFINED()) ? 0 : layout.indexOf('N');
  }

  /** Returns the name of the input's variable. */
  public String name() {
    return name;
  }

  /** Returns the shape, with the batch axis. */
  public Shape shape() {
    return shape;
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** Returns one of the names in {@link Layout}. */
  public String layout() {
    return layout;
  }

  static String[] names(List<DataDesc> inputs) {
    return inputs.stream().map(DataDesc::name).toArray(String[]::new);
  }

  static long[][] shapes(List<DataDesc> inputs) {
    return inputs.stream().map(input -> input.shape.toLongArray()).toArray(long[][]::new);
  }

  static int[] dtypes(List<DataDesc> inputs) {
    return inputs.stream().mapToInt(input -> input.dtype.id()).toArray();
  }

  private List<Object> fields() {
    return List.of(name, shape, dtype, layout);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof DataDesc && fields().equals(((DataDesc) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "DataDesc[" + name + "," + shape + "," + dtype + "," + layout + "]";
  }
}
