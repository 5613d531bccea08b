package ai.moxie.javaapi;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A symbol and its parameters, as MXNet's files or an ONNX file hold them. */
public final class Checkpoint implements AutoCloseable {
  private final Symbol symbol;
  private final Map<String, NDArray> params;

  /** Pairs the two. The parameters' names may start with "arg:" or "aux:". */
  public Checkpoint(Symbol symbol, Map<String, NDArray> params) {
    this.symbol = symbol;
    this.params = Collections.unmodifiableMap(new LinkedHashMap<>(params));
  }

  /** Reads PREFIX-symbol.json and PREFIX-EPOCH.params. */
  public static Checkpoint load(String prefix, int epoch) {
    String params = String.format(Locale.ROOT, "%s-%04d.params", prefix, epoch);
    return new Checkpoint(Symbol.load(prefix + "-symbol.json"), NDArray.load(params));
  }

  /** Reads an ONNX file. The parameters are named "arg:NAME" and "aux:NAME". */
  public static Checkpoint loadOnnx(String path) {
    Object[] parts = Native.onnxImport(path);
    return new Checkpoint(new Symbol(((long[]) parts[2])[0]), NDArray.adoptNamed(parts));
  }

  /** Returns the network. */
  public Symbol symbol() {
    return symbol;
  }

  /** Returns the parameters, as {@link Module#setParams} takes them. */
  public Map<String, NDArray> params() {
    return params;
  }

  /** Writes PREFIX-symbol.json and PREFIX-EPOCH.params. */
  public void save(String prefix, int epoch) {
    Native.checkpointSave(
        prefix,
        epoch,
        symbol,
        Options.strings(params.keySet()),
        NativeResource.toArray(params.values()));
  }

  /**
   * Writes an ONNX file.
   *
   * @param inputs those whose shapes the symbol does not declare; an extent of -1 stays open
   */
  public void saveOnnx(String path, List<DataDesc> inputs) {
    Native.onnxExport(
        path,
        symbol,
        Options.strings(params.keySet()),
        NativeResource.toArray(params.values()),
        DataDesc.names(inputs),
        DataDesc.shapes(inputs),
        DataDesc.dtypes(inputs));
  }

  /** Closes the symbol and the arrays. */
  @Override
  public void close() {
    symbol.close();
    params.values().forEach(NDArray::close);
  }
}
