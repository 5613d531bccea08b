package ai.moxie.javaapi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * A row-major array on a device, which is dense unless {@link Sparse} made it. Wherever a context
 * or a dtype is null, it is the CPU or float32.
 *
 * <p>{@link Ops} has the operators. The static ones that this class inherits are the same in
 * MXNet's spelling.
 */
public class NDArray extends NDArrayBase {
  NDArray(long handle) {
    super(handle);
  }

  /** Copies floats into a new array. */
  @SuppressWarnings("this-escape")
  public NDArray(float[] values, Shape shape, Context context) {
    this(values, shape, context, DType.FLOAT32);
  }

  /** Copies doubles into a new float64 array. */
  @SuppressWarnings("this-escape")
  public NDArray(double[] values, Shape shape, Context context) {
    this(values, shape, context, DType.FLOAT64);
  }

  /** Copies floats into a new array. */
  @SuppressWarnings("this-escape")
  public NDArray(List<Float> values, Shape shape, Context context) {
    this(Elements.floats(values), shape, context);
  }

  private NDArray(Object values, Shape shape, Context context, DType dtype) {
    this(create(shape, context, dtype));
    try {
      Native.arrayWrite(this, values, dtype.id());
    } catch (RuntimeException error) {
      close();
      throw error;
    }
  }

  private static long create(Shape shape, Context context, DType dtype) {
    Context device = Context.orDefault(context);
    int type = (dtype == null ? DType.FLOAT32 : dtype).id();
    return Native.arrayCreate(shape.toLongArray(), device.deviceTypeid(), device.deviceId(), type);
  }

  /** A handle of 0 becomes null. */
  static List<NDArray> adopt(Object handles) {
    List<NDArray> arrays = new ArrayList<>();
    for (long handle : (long[]) handles) {
      arrays.add(handle == 0 ? null : new NDArray(handle));
    }
    return Collections.unmodifiableList(arrays);
  }

  /** Takes names and handles. Without names, an array is named by its position. */
  static Map<String, NDArray> adoptNamed(Object[] parts) {
    String[] names = (String[]) parts[0];
    List<NDArray> arrays = adopt(parts[1]);
    Map<String, NDArray> named = new LinkedHashMap<>();
    for (int i = 0; i < arrays.size(); i++) {
      named.put(names.length == 0 ? Integer.toString(i) : names[i], arrays.get(i));
    }
    return named;
  }

  private static Shape shapeOf(long[] extents, int count) {
    return extents.length == 0 ? Shape.of(count) : Shape.of(extents);
  }

  /** Returns a float32 array of this shape, or a vector if no shape is given. */
  public static NDArray of(float[] values, long... shape) {
    return new NDArray(values, shapeOf(shape, values.length), null);
  }

  /** Returns a float64 array of this shape, or a vector if no shape is given. */
  public static NDArray of(double[] values, long... shape) {
    return new NDArray(values, shapeOf(shape, values.length), null);
  }

  /** Returns an int32 array of this shape, or a vector if no shape is given. */
  public static NDArray of(int[] values, long... shape) {
    return new NDArray(values, shapeOf(shape, values.length), null, DType.INT32);
  }

  /** Returns an int64 array of this shape, or a vector if no shape is given. */
  public static NDArray of(long[] values, long... shape) {
    return new NDArray(values, shapeOf(shape, values.length), null, DType.INT64);
  }

  /** Returns a uint8 array of this shape, or a vector if no shape is given. */
  public static NDArray of(byte[] values, long... shape) {
    return new NDArray(values, shapeOf(shape, values.length), null, DType.UINT8);
  }

  /** Returns a float32 array of these numbers. */
  public static NDArray array(List<Float> values, Shape shape, Context context) {
    return new NDArray(values, shape, context);
  }

  /** Returns a float64 array of these numbers. */
  public static NDArray arrayWithDouble(List<Double> values, Shape shape, Context context) {
    return new NDArray(values.stream().mapToDouble(Double::doubleValue).toArray(), shape, context);
  }

  /**
   * Returns an array on the remaining bytes of a direct buffer in native order, without a copy.
   * Call {@link #waitToRead} between operators that write the array and reading the buffer.
   */
  public static NDArray wrap(ByteBuffer buffer, Shape shape, DType dtype) {
    if (!buffer.isDirect() || buffer.isReadOnly()) {
      throw new IllegalArgumentException("expected a direct buffer that can be written");
    }
    if (dtype.bytes() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("expected a buffer in ByteOrder.nativeOrder()");
    }
    long bytes = Math.multiplyExact(shape.count(), dtype.bytes());
    if (buffer.remaining() != bytes) {
      throw new IllegalArgumentException(
          "expected "
              + bytes
              + " bytes for "
              + dtype
              + " "
              + shape
              + ", found "
              + buffer.remaining());
    }
    return new NDArray(
        Native.arrayWrap(buffer.slice(), shape.toLongArray(), dtype.dlpackCode, 8 * dtype.bytes()));
  }

  /** Returns an array whose elements are unspecified. */
  public static NDArray empty(Shape shape, Context context, DType dtype) {
    return new NDArray(create(shape, context, dtype));
  }

  /** Returns an array whose elements are unspecified. */
  public static NDArray empty(Context context, int[] shape) {
    return empty(new Shape(shape), context, null);
  }

  /** Returns an array whose elements are unspecified. */
  public static NDArray empty(Context context, List<Integer> shape) {
    return empty(new Shape(shape), context, null);
  }

  /** Returns an array of zeros. */
  public static NDArray zeros(long... shape) {
    return zeros(Shape.of(shape), null, null);
  }

  /** Returns an array of zeros. */
  public static NDArray zeros(Shape shape, Context context, DType dtype) {
    return empty(shape, context, dtype).set(0);
  }

  /** Returns an array of zeros. */
  public static NDArray zeros(Context context, int[] shape) {
    return zeros(new Shape(shape), context, null);
  }

  /** Returns an array of zeros. */
  public static NDArray zeros(Context context, List<Integer> shape) {
    return zeros(new Shape(shape), context, null);
  }

  /** Returns an array of ones. */
  public static NDArray ones(long... shape) {
    return ones(Shape.of(shape), null, null);
  }

  /** Returns an array of ones. */
  public static NDArray ones(Shape shape, Context context, DType dtype) {
    return empty(shape, context, dtype).set(1);
  }

  /** Returns an array of ones. */
  public static NDArray ones(Context context, int[] shape) {
    return ones(new Shape(shape), context, null);
  }

  /** Returns an array of ones. */
  public static NDArray ones(Context context, List<Integer> shape) {
    return ones(new Shape(shape), context, null);
  }

  /** Returns a float32 array that has one value everywhere. */
  public static NDArray full(Shape shape, float value, Context context) {
    return empty(shape, context, null).set(value);
  }

  /** Returns a float64 array that has one value everywhere. */
  public static NDArray full(Shape shape, double value, Context context) {
    return empty(shape, context, DType.FLOAT64).set(value);
  }

  /** Returns evenly spaced numbers below {@code stop}, each {@code repeat} times. */
  public static NDArray arange(
      double start, double stop, double step, int repeat, Context context, DType dtype) {
    Map<String, Object> range =
        new HashMap<>(Map.of("start", start, "stop", stop, "step", step, "repeat", repeat));
    range.put("ctx", context);
    range.put("dtype", dtype);
    return invoke("_arange", List.of(), range, List.of()).get(0);
  }

  /**
   * Runs any operator by the library's name for it.
   *
   * @param outputs where the results go; if it is empty, they are new arrays
   */
  public static List<NDArray> invoke(
      String op, List<NDArray> inputs, Map<String, ?> attributes, List<NDArray> outputs) {
    Options options = new Options(attributes);
    long[] made =
        Native.invoke(
            Operator.handleOf(op), toArray(inputs), options.keys, options.values, toArray(outputs));
    return outputs.isEmpty() ? adopt(made) : outputs;
  }

  /** Writes a .params file. */
  public static void save(String path, Map<String, NDArray> arrays) {
    Native.arraysSave(path, toArray(arrays.values()), Options.strings(arrays.keySet()));
  }

  /** Writes a .params file without names. */
  public static void save(String path, List<NDArray> arrays) {
    Native.arraysSave(path, toArray(arrays), new String[0]);
  }

  /** Reads a .params file, in its order. Arrays without names are named "0", "1" and so on. */
  public static Map<String, NDArray> load(String path) {
    return adoptNamed(Native.arraysLoad(path));
  }

  /** Reads the contents of a .params file. */
  public static Map<String, NDArray> load(byte[] contents) {
    return adoptNamed(Native.arraysParse(contents));
  }

  /** Reads what {@link #serialize} gave. */
  public static NDArray deserialize(byte[] bytes) {
    return new NDArray(Native.arrayDeserialize(bytes));
  }

  /** Waits for all work, and throws the first failure that nothing has reported yet. */
  public static void waitall() {
    Native.waitAll();
  }

  @Override
  final NDArray self() {
    return this;
  }

  @Override
  final NDArray apply(String op, List<NDArray> inputs, Map<String, ?> attributes) {
    return invoke(op, inputs, attributes, List.of()).get(0);
  }

  private NDArray become(String op, List<NDArray> inputs, Map<String, ?> attributes) {
    return invoke(op, inputs, attributes, List.of(this)).get(0);
  }

  /** Returns the extents. */
  public Shape shape() {
    return Shape.of(Native.arrayShape(this));
  }

  /** Returns the number of elements, which must fit an int. */
  public int size() {
    return shape().product();
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return DType.fromId(Native.arrayDType(this));
  }

  /** Returns how the elements are stored. */
  public StorageType storageType() {
    return StorageType.values()[Native.arrayStorage(this)];
  }

  /** Returns a copy that is stored in another way. */
  public NDArray asStorage(StorageType storage) {
    return apply("cast_storage", List.of(this), Map.of("stype", storage));
  }

  /** Returns the device. */
  public Context context() {
    int[] codes = Native.arrayContext(this);
    return new Context(codes[0], codes[1]);
  }

  /** Returns a view of one row. */
  public NDArray at(long index) {
    return new NDArray(Native.arrayAt(this, index));
  }

  /** Returns a view of one row that keeps the first axis. */
  public NDArray slice(long index) {
    return slice(index, index + 1);
  }

  /** Returns a view of the rows from {@code begin} up to, and without, {@code end}. */
  public NDArray slice(long begin, long end) {
    return new NDArray(Native.arraySlice(this, begin, end));
  }

  /** Returns a view in another shape, in which -1 takes what is left and 0 keeps an extent. */
  public NDArray reshape(Shape shape) {
    return new NDArray(Native.arrayReshape(this, shape.toLongArray()));
  }

  /** Returns a view in another shape, in which -1 takes what is left and 0 keeps an extent. */
  public NDArray reshape(int... shape) {
    return reshape(new Shape(shape));
  }

  /** Returns a second object for the same array, which is closed on its own. */
  public NDArray share() {
    return new NDArray(Native.arrayShare(this));
  }

  /** Returns a copy with the axes reversed. */
  @SuppressWarnings("checkstyle:MethodName")
  public NDArray T() {
    return apply("transpose", List.of(this), Map.of());
  }

  /** Returns a copy. */
  public NDArray copy() {
    return apply("_copy", List.of(this), Map.of());
  }

  /** Returns a copy of another type. */
  public NDArray asType(DType dtype) {
    return apply("Cast", List.of(this), Map.of("dtype", dtype));
  }

  /** Copies into an array of the same shape, and returns that. */
  public NDArray copyTo(NDArray other) {
    return other.set(this);
  }

  /** Returns a copy on a device. */
  public NDArray copyTo(Context context) {
    return empty(shape(), context, dtype()).set(this);
  }

  /** Returns this if it is on the device, and otherwise a copy there. */
  public NDArray asInContext(Context context) {
    return context().equals(context) ? this : copyTo(context);
  }

  /** Gives every element this value. */
  public NDArray set(double value) {
    return become("_set_value", List.of(), Map.of("src", value));
  }

  /** Copies from an array of the same shape, and of any type. */
  public NDArray set(NDArray other) {
    return become("_copyto", List.of(other), Map.of());
  }

  /** Copies a number for each element, converting them to this array's type. */
  public NDArray set(float[] values) {
    return write(values, DType.FLOAT32);
  }

  /** Copies a number for each element, converting them to this array's type. */
  public NDArray set(double[] values) {
    return write(values, DType.FLOAT64);
  }

  private NDArray write(Object values, DType given) {
    if (dtype() == given) {
      Native.arrayWrite(this, values, given.id());
      return this;
    }
    try (NDArray source = new NDArray(values, shape(), null, given)) {
      return set(source);
    }
  }

  private <A> A read(IntFunction<A> allocate, DType wanted) {
    A elements = allocate.apply(size());
    try (NDArray source = dtype() == wanted ? share() : asType(wanted)) {
      Native.arrayRead(source, elements, wanted.id());
    }
    return elements;
  }

  /** Returns the elements as floats. */
  public float[] toArray() {
    return read(float[]::new, DType.FLOAT32);
  }

  /** Returns the elements as doubles. */
  public double[] toFloat64Array() {
    return read(double[]::new, DType.FLOAT64);
  }

  /** Returns the elements as ints. */
  public int[] toIntArray() {
    return read(int[]::new, DType.INT32);
  }

  /** Returns the elements as longs. */
  public long[] toLongArray() {
    return read(long[]::new, DType.INT64);
  }

  /** Returns the elements as bytes, which are unsigned unless the array is int8. */
  public byte[] toByteArray() {
    return read(byte[]::new, dtype() == DType.INT8 ? DType.INT8 : DType.UINT8);
  }

  /** Returns the only element. */
  public float toScalar() {
    return (float) toFloat64Scalar();
  }

  /** Returns the only element. */
  public double toFloat64Scalar() {
    if (shape().count() != 1) {
      throw new IllegalArgumentException("expected an array of one element, found " + shape());
    }
    return toFloat64Array()[0];
  }

  /**
   * Returns the array's own memory, which lasts as long as the buffer even if this is closed. A
   * network has to prepare such weights anew for every run, so read those with {@link #toArray}.
   */
  public ByteBuffer asByteBuffer() {
    int bytes = Math.multiplyExact(size(), dtype().bytes());
    ByteBuffer buffer = (ByteBuffer) Native.arrayMap(this, bytes);
    NativeMemory.CLEANER.register(buffer, ResourceScope.detach(share())::close);
    return buffer.order(ByteOrder.nativeOrder());
  }

  /** Returns the array with its shape and type as bytes. */
  public byte[] serialize() {
    return Native.arraySerialize(this);
  }

  /** Waits for the work that writes this array, and throws its failure. */
  public void waitToRead() {
    Native.arrayWait(this);
  }

  /** Makes {@link #backward} compute this array's gradient. */
  public NDArray attachGrad() {
    return attachGrad(GradReq.WRITE);
  }

  /** Makes {@link #backward} write or add this array's gradient. */
  public NDArray attachGrad(GradReq request) {
    try (NDArray gradient = zeros(shape(), context(), dtype())) {
      Autograd.markVariable(this, gradient, request);
    }
    return this;
  }

  /** Returns the array that receives this one's gradient, or null if none is attached. */
  public NDArray grad() {
    return adopt(new long[] {Native.arrayGradient(this)}).get(0);
  }

  /** Computes the gradients of this array's sum. */
  public void backward() {
    Autograd.backward(List.of(this), List.of(), false, true);
  }

  /** Returns a view through which no gradient passes. */
  public NDArray detach() {
    return new NDArray(Native.arrayDetach(this));
  }

  /** Adds the other, in place. */
  public NDArray addInplace(NDArray other) {
    return become("broadcast_add", List.of(this, other), Map.of());
  }

  /** Adds a number, in place. */
  public NDArray addInplace(double scalar) {
    return become("_plus_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Subtracts the other, in place. */
  public NDArray subtractInplace(NDArray other) {
    return become("broadcast_sub", List.of(this, other), Map.of());
  }

  /** Subtracts a number, in place. */
  public NDArray subtractInplace(double scalar) {
    return become("_minus_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Multiplies by the other, in place. */
  public NDArray multiplyInplace(NDArray other) {
    return become("broadcast_mul", List.of(this, other), Map.of());
  }

  /** Multiplies by a number, in place. */
  public NDArray multiplyInplace(double scalar) {
    return become("_mul_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Divides by the other, in place. */
  public NDArray divInplace(NDArray other) {
    return become("broadcast_div", List.of(this, other), Map.of());
  }

  /** Divides by a number, in place. */
  public NDArray divInplace(double scalar) {
    return become("_div_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Raises to the power of the other, in place. */
  public NDArray powInplace(NDArray other) {
    return become("broadcast_power", List.of(this, other), Map.of());
  }

  /** Raises to the power of a number, in place. */
  public NDArray powInplace(double scalar) {
    return become("_power_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Takes the remainder by the other, in place. */
  public NDArray modInplace(NDArray other) {
    return become("broadcast_mod", List.of(this, other), Map.of());
  }

  /** Takes the remainder by a number, in place. */
  public NDArray modInplace(double scalar) {
    return become("_mod_scalar", List.of(this), Map.of("scalar", scalar));
  }

  /** Arrays are equal if they have the same shape and the same numbers. */
  @Override
  public boolean equals(Object other) {
    return other == this || other instanceof NDArray && Elements.areEqual(this, (NDArray) other);
  }

  @Override
  public int hashCode() {
    return shape().hashCode();
  }

  @Override
  public String toString() {
    return isDisposed() ? "<closed NDArray>" : Elements.describe(this);
  }
}
