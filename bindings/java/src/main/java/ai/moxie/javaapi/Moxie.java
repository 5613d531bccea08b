package ai.moxie.javaapi;

/** The library as a whole. */
public final class Moxie {
  private Moxie() {}

  /** Returns the version, such as "0.1.0". */
  public static String version() {
    return Native.version();
  }

  /** Seeds initializers, shuffling, dropout and the random operators. */
  public static void seed(int seed) {
    Native.seed(seed);
  }

  /** Seeds one device and leaves the others alone. Devices with the same seed draw alike. */
  public static void seed(int seed, Context context) {
    Native.seedDevice(seed, context.deviceTypeid(), context.deviceId());
  }

  /** Sets how many cores the whole process may use. */
  public static void setThreads(int count) {
    Native.setThreads(count);
  }

  /** Returns the number of GPUs that can be used. */
  public static int gpuCount() {
    return Native.gpuCount();
  }

  /** Returns the bytes of native memory that arrays and networks are using. */
  public static long liveBytes() {
    return Native.liveBytes();
  }

  /** Returns the number of native objects that have not been freed. */
  public static long liveHandles() {
    return Native.liveHandles();
  }
}
