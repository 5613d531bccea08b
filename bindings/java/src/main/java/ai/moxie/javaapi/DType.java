package ai.moxie.javaapi;

import java.util.Locale;

/** The type of an array's elements. The methods named like constants are MXNet's spelling. */
@SuppressWarnings("checkstyle:MethodName")
public enum DType {
  /** A float. */
  FLOAT32(0, 4, 2),
  /** A double. */
  FLOAT64(1, 8, 2),
  /** IEEE half precision. */
  FLOAT16(2, 2, 2),
  /** A byte from 0 to 255. */
  UINT8(3, 1, 1),
  /** An int. */
  INT32(4, 4, 0),
  /** A byte. */
  INT8(5, 1, 0),
  /** A long. */
  INT64(6, 8, 0),
  /** A byte that is 0 or 1. */
  BOOL(7, 1, 6),
  /** The upper half of a float. */
  BFLOAT16(12, 2, 4);

  final int dlpackCode;
  private final int id;
  private final int bytes;

  DType(int id, int bytes, int dlpackCode) {
    this.id = id;
    this.bytes = bytes;
    this.dlpackCode = dlpackCode;
  }

  /** Returns the type with this {@link #id}, or null for -1, which means unknown. */
  public static DType fromId(int id) {
    for (DType type : values()) {
      if (type.id == id) {
        return type;
      }
    }
    if (id != -1) {
      throw new IllegalArgumentException("no dtype has the number " + id);
    }
    return null;
  }

  /** Returns the type's number in MXNet's files. */
  public int id() {
    return id;
  }

  /** Returns the size of an element. */
  public int bytes() {
    return bytes;
  }

  /** Returns "float32" and so on, as attributes take it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns {@link #FLOAT32}. */
  public static DType Float32() {
    return FLOAT32;
  }

  /** Returns {@link #FLOAT64}. */
  public static DType Float64() {
    return FLOAT64;
  }

  /** Returns {@link #FLOAT16}. */
  public static DType Float16() {
    return FLOAT16;
  }

  /** Returns {@link #UINT8}. */
  public static DType UInt8() {
    return UINT8;
  }

  /** Returns {@link #INT32}. */
  public static DType Int32() {
    return INT32;
  }

  /** Returns {@link #INT8}. */
  public static DType Int8() {
    return INT8;
  }

  /** Returns {@link #INT64}. */
  public static DType Int64() {
    return INT64;
  }
}
