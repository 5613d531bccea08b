package ai.moxie.javaapi;

/**
 * An object that native code may call for as long as this is open and reachable. The native side
 * holds it weakly, so a callback that refers to its owner does not keep that alive.
 */
final class Callback extends NativeResource {
  @SuppressWarnings("unused")
  private final Object target;

  Callback(Object target) {
    super(Kind.CALLBACK, Native.weakReference(target));
    this.target = target;
  }
}
