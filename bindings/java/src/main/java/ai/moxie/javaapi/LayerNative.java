package ai.moxie.javaapi;

/**
 * The methods of layers.cc, with the conventions of {@link Native}. Loading the library initializes
 * this class, so the classes that use it see to the loading.
 */
final class LayerNative {
  private LayerNative() {}

  static native long create(String name, String[] keys, String[] values);

  static native long ofSymbol(NativeResource symbol, String[] inputs);

  static native long ofCallback(Object bridge);

  static native void callReturn(long call, NativeResource[] outputs);

  static native void addChild(NativeResource layer, String name, NativeResource child);

  static native void setParameter(NativeResource layer, String name, NativeResource parameter);

  static native Object[] parameters(NativeResource layer);

  static native void initialize(
      NativeResource layer, NativeResource initializer, String[] keys, String[] values);

  static native void setCompiled(NativeResource layer, boolean compiled);

  static native long[] forward(NativeResource layer, boolean onSymbols, NativeResource[] inputs);

  static native long symbol(NativeResource layer, int inputs);

  static native void save(NativeResource layer, String path);

  static native void load(NativeResource layer, String path, boolean missing, boolean extra);

  static native void export(NativeResource layer, int inputs, String prefix, int epoch);

  static native long parameterCreate(String[] keys, String[] values);

  static native void parameterSetOptions(NativeResource parameter, String[] keys, String[] values);

  static native long parameterValue(NativeResource parameter);

  static native long parameterGradient(NativeResource parameter);

  static native void parameterSetValue(NativeResource parameter, NativeResource value);

  static native long trainerCreate(
      NativeResource optimizer, String[] names, NativeResource[] parameters);

  static native void trainerStep(NativeResource trainer, int batchSize, boolean ignoresStale);

  static native void trainerSave(NativeResource trainer, String path);

  static native void trainerLoad(NativeResource trainer, String path);
}
