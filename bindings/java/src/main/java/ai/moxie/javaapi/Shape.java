package ai.moxie.javaapi;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** The extents of an array, or a tuple of integers such as a kernel's size. Immutable. */
public final class Shape {
  private final long[] extents;

  /** Makes a shape of these extents. */
  public Shape(int... extents) {
    this(Arrays.stream(extents).asLongStream().toArray());
  }

  /** Makes a shape of these extents. */
  public Shape(List<Integer> extents) {
    this(extents.stream().mapToLong(Integer::longValue).toArray());
  }

  private Shape(long[] extents) {
    this.extents = extents;
  }

  /** Returns the shape of these extents. */
  public static Shape of(long... extents) {
    return new Shape(extents.clone());
  }

  /** Returns an extent. A negative axis counts from the end. */
  public long extent(int axis) {
    return extents[axis < 0 ? axis + extents.length : axis];
  }

  /** Returns an extent, which must fit an int. */
  public int get(int axis) {
    return Math.toIntExact(extent(axis));
  }

  /** The same as {@link #get}. */
  public int apply(int axis) {
    return get(axis);
  }

  /** Returns the first extent. */
  public int head() {
    return get(0);
  }

  /** Returns the number of axes. */
  public int size() {
    return extents.length;
  }

  /** The same as {@link #size}. */
  public int length() {
    return size();
  }

  /** Returns the number of elements. */
  public long count() {
    return Arrays.stream(extents).reduce(1, Math::multiplyExact);
  }

  /** Returns the number of elements, which must fit an int. */
  public int product() {
    return Math.toIntExact(count());
  }

  /** Returns the shape without its first axes. */
  public Shape drop(int count) {
    return slice(count, size());
  }

  /** Returns the axes from the first number up to, and without, the second. */
  public Shape slice(int from, int end) {
    return new Shape(Arrays.copyOfRange(extents, Math.min(from, size()), Math.min(end, size())));
  }

  /** Returns the extents, which must fit ints. */
  public int[] toArray() {
    return Arrays.stream(extents).mapToInt(Math::toIntExact).toArray();
  }

  /** Returns the extents, which must fit ints. */
  public List<Integer> toVector() {
    return Arrays.stream(toArray()).boxed().collect(Collectors.toUnmodifiableList());
  }

  /** Returns the extents. */
  public long[] toLongArray() {
    return extents.clone();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape && Arrays.equals(extents, ((Shape) other).extents);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(extents);
  }

  @Override
  public String toString() {
    return Arrays.stream(extents)
        .mapToObj(Long::toString)
        .collect(Collectors.joining(",", "(", ")"));
  }
}
