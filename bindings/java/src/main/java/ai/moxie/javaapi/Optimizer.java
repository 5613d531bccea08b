package ai.moxie.javaapi;

import java.util.Map;

/** A rule for updating weights, and its learning rate. Momenta belong to the module or updater. */
public final class Optimizer extends NativeResource {
  Optimizer(long handle) {
    super(Kind.OPTIMIZER, handle);
  }

  /**
   * Returns one of the library's, such as "adamw". All have the options learning_rate, wd,
   * rescale_grad, clip_gradient and lr_scheduler.
   */
  public static Optimizer create(String name, Map<String, ?> options) {
    Options text = new Options(options);
    return new Optimizer(Native.optimizerCreate(name, text.keys, text.values));
  }

  /** Returns gradient descent. */
  public static Optimizer sgd(double learningRate, double momentum) {
    return create("sgd", Map.of("learning_rate", learningRate, "momentum", momentum));
  }

  /** Returns Adam. */
  public static Optimizer adam(double learningRate) {
    return create("adam", Map.of("learning_rate", learningRate));
  }

  /** Returns the rate that the schedule starts from. */
  public double learningRate() {
    return Native.optimizerRate(this);
  }

  /** Sets the rate, from the next update on. */
  public void setLearningRate(double rate) {
    Native.optimizerSetRate(this, rate);
  }

  /** Returns the rate that the schedule gives an update. The first is number 1. */
  public double scheduledRate(long update) {
    return Native.optimizerScheduledRate(this, update);
  }
}
