package ai.moxie.javaapi;

/** Applies an optimizer in a loop of your own, and keeps its state for each weight's index. */
public final class Updater extends NativeResource {
  /** Makes one without any state. */
  public Updater(Optimizer optimizer) {
    super(Kind.UPDATER, Native.updaterCreate(optimizer));
  }

  /** Changes a weight. Its gradient is divided by the batch size, unless rescale_grad was set. */
  public void update(int index, NDArray weight, NDArray gradient, int batchSize) {
    Native.updaterUpdate(this, index, weight, gradient, batchSize);
  }

  /** Sets what multiplies one weight's learning rate and decay. */
  public void setMultipliers(int index, double rate, double decay) {
    Native.updaterSetMultipliers(this, index, rate, decay);
  }

  /** Writes the state of all weights. */
  public void save(String path) {
    Native.updaterSave(this, path);
  }

  /** Reads what {@link #save} wrote. */
  public void load(String path) {
    Native.updaterLoad(this, path);
  }
}
