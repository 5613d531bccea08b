package ai.moxie.javaapi;

/**
 * Lets programs written for MXNet call NDArray's static methods through {@code NDArray$.MODULE$}.
 */
@SuppressWarnings("checkstyle:TypeName")
public final class NDArray$ extends NDArray {
  /** The only instance, which is no array. */
  @SuppressWarnings("checkstyle:ConstantName")
  public static final NDArray$ MODULE$ = new NDArray$();

  private NDArray$() {
    super(0);
  }
}
