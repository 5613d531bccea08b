package ai.moxie.javaapi;

import java.util.Map;

/** An array that a {@link Layer} learns. Its shape may wait for the layer's first input. */
public final class Parameter extends NativeResource {
  static {
    Native.version(); // Loads the library.
  }

  Parameter(long handle) {
    super(Kind.PARAMETER, handle);
  }

  /**
   * Returns one with the options shape (-1 for an extent to infer), dtype, init, grad_req, lr_mult
   * and wd_mult.
   */
  public static Parameter create(Map<String, ?> options) {
    Options text = new Options(options);
    return new Parameter(LayerNative.parameterCreate(text.keys, text.values));
  }

  /** Changes one of those options. A grad_req of {@link GradReq#NULL} freezes the parameter. */
  public Parameter set(String option, Object value) {
    Options text = new Options(Map.of(option, value));
    LayerNative.parameterSetOptions(this, text.keys, text.values);
    return this;
  }

  /** Returns the array itself. */
  public NDArray value() {
    return new NDArray(LayerNative.parameterValue(this));
  }

  /** Returns the array that backward passes write to. */
  public NDArray gradient() {
    return new NDArray(LayerNative.parameterGradient(this));
  }

  /** Copies an array into the parameter. */
  public Parameter setValue(NDArray value) {
    LayerNative.parameterSetValue(this, value);
    return this;
  }
}
