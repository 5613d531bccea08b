package ai.moxie.javaapi;

import java.util.Locale;

/** What a backward pass does with a gradient. */
public enum GradReq {
  /** It is not computed. */
  NULL(0),
  /** It replaces the last one. */
  WRITE(1),
  /** It is added to the earlier ones. */
  ADD(3);

  final int code;

  GradReq(int code) {
    this.code = code;
  }

  /** Returns "null", "write" or "add". */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
