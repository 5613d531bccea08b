package ai.moxie.javaapi;

import java.util.List;

/** A device: where arrays live and work runs. */
public final class Context {
  /** By the library's codes. */
  private static final List<String> TYPES =
      List.of("", "cpu", "gpu", "cpu_pinned", "", "cpu_shared");

  private final int type;
  private final int id;

  /** Names a device of type "cpu", "gpu", "cpu_pinned" or "cpu_shared". It need not be present. */
  public Context(String deviceType, int deviceId) {
    this(TYPES.indexOf(deviceType), deviceId);
    if (type <= 0) {
      throw new IllegalArgumentException(
          "expected the device type cpu or gpu, found " + deviceType);
    }
  }

  Context(int type, int id) {
    this.type = type;
    this.id = id;
  }

  /** Returns the first CPU context. */
  public static Context cpu() {
    return cpu(0);
  }

  /** Returns a CPU context. All of them share the machine's cores and memory. */
  public static Context cpu(int id) {
    return new Context("cpu", id);
  }

  /** Returns the first GPU. */
  public static Context gpu() {
    return gpu(0);
  }

  /** Returns a GPU. */
  public static Context gpu(int id) {
    return new Context("gpu", id);
  }

  /** Returns what a null context stands for, which is the CPU. */
  public static Context defaultCtx() {
    return cpu();
  }

  static Context orDefault(Context context) {
    return context == null ? defaultCtx() : context;
  }

  /** Returns "cpu", "gpu" and so on. */
  public String deviceType() {
    return TYPES.get(type);
  }

  /** Returns the number of the device type in MXNet's files. */
  public int deviceTypeid() {
    return type;
  }

  /** Returns the device's number among those of its type. */
  public int deviceId() {
    return id;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Context && ((Context) other).type == type && ((Context) other).id == id;
  }

  @Override
  public int hashCode() {
    return 31 * id + type;
  }

  @Override
  public String toString() {
    return deviceType() + "(" + id + ")";
  }
}
