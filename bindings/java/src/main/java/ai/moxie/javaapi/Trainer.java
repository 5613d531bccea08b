package ai.moxie.javaapi;

import java.util.Map;

/** Applies an optimizer to layers' parameters, and keeps its state. */
public final class Trainer extends NativeResource {
  /** Makes one for all parameters of a layer. */
  public Trainer(Layer layer, Optimizer optimizer) {
    super(Kind.TRAINER, open(layer, optimizer));
  }

  /** Makes one for these. Saved state goes by their order. */
  public Trainer(Map<String, Parameter> parameters, Optimizer optimizer) {
    super(Kind.TRAINER, open(parameters, optimizer));
  }

  private static long open(Layer layer, Optimizer optimizer) {
    Map<String, Parameter> parameters = layer.parameters();
    try {
      return open(parameters, optimizer);
    } finally {
      closeAll(parameters.values());
    }
  }

  private static long open(Map<String, Parameter> parameters, Optimizer optimizer) {
    return LayerNative.trainerCreate(
        optimizer, Options.strings(parameters.keySet()), toArray(parameters.values()));
  }

  /** With a distributed store, has each step apply the gradients of all workers. */
  public Trainer setKVStore(KVStore store) {
    Native.trainerSetStore(this, store);
    return this;
  }

  /** Updates the parameters from the last backward pass, dividing gradients by the batch size. */
  public void step(int batchSize) {
    step(batchSize, false);
  }

  /** Does so, and may skip the parameters that the pass left out, which are otherwise an error. */
  public void step(int batchSize, boolean ignoreStaleGradients) {
    LayerNative.trainerStep(this, batchSize, ignoreStaleGradients);
  }

  /** Writes the optimizer's state. */
  public void save(String path) {
    LayerNative.trainerSave(this, path);
  }

  /** Reads what {@link #save} wrote. */
  public void load(String path) {
    LayerNative.trainerLoad(this, path);
  }
}
