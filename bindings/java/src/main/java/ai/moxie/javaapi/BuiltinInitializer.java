package ai.moxie.javaapi;

import java.util.Map;

/** One of the library's initializers. It has no state, so it needs a native object only in use. */
final class BuiltinInitializer implements Initializer {
  private final String name;
  private final Options options;

  BuiltinInitializer(String name, Map<String, ?> options) {
    this.name = name;
    this.options = new Options(options);
    open().close();
  }

  NativeResource open() {
    long handle = Native.initializerCreate(name, options.keys, options.values);
    return new NativeResource(NativeResource.Kind.INITIALIZER, handle) {};
  }

  @Override
  public void init(String parameter, NDArray array) {
    try (NativeResource initializer = open()) {
      Native.initializerApply(initializer, parameter, array);
    }
  }
}
