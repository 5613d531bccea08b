package ai.moxie.javaapi;

import java.util.Locale;

/** Which elements an array stores. The others are 0. */
public enum StorageType {
  /** All of them. */
  DEFAULT,
  /** Some whole rows. */
  ROW_SPARSE,
  /** Some entries of a matrix, row after row. */
  CSR;

  /** Returns the library's name for it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
