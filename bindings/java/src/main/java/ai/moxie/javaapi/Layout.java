package ai.moxie.javaapi;

/** Names for the order of an input's axes: batch, channel, height, width and time. */
@SuppressWarnings("checkstyle:MethodName")
public final class Layout {
  private Layout() {}

  /** Returns the layout that says nothing. */
  public static String UNDEFINED() {
    return "__undefined__";
  }

  /** Returns "NCHW". */
  public static String NCHW() {
    return "NCHW";
  }

  /** Returns "NHWC". */
  public static String NHWC() {
    return "NHWC";
  }

  /** Returns "NTC". */
  public static String NTC() {
    return "NTC";
  }

  /** Returns "NT". */
  public static String NT() {
    return "NT";
  }

  /** Returns "TNC". */
  public static String TNC() {
    return "TNC";
  }

  /** Returns "N". */
  public static String N() {
    return "N";
  }
}
