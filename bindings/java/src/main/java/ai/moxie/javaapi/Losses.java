package ai.moxie.javaapi;

import java.util.Map;

/** Layers from predictions and labels to a value for each example. */
public final class Losses {
  private Losses() {}

  /** Returns the cross-entropy of scores, for labels that are indices of classes. */
  public static Layer softmaxCrossEntropy() {
    return Layer.create("SoftmaxCrossEntropyLoss", Map.of());
  }

  /** Returns the cross-entropy of scores, for labels of 0 or 1. */
  public static Layer sigmoidBinaryCrossEntropy() {
    return Layer.create("SigmoidBinaryCrossEntropyLoss", Map.of());
  }

  /** Returns the mean absolute error. */
  public static Layer l1() {
    return Layer.create("L1Loss", Map.of());
  }

  /** Returns half the mean squared error. */
  public static Layer l2() {
    return Layer.create("L2Loss", Map.of());
  }

  /** Returns the CTC loss of scores of shape (batch, steps, classes), whose last is the blank. */
  public static Layer ctc() {
    return Layer.create("CTCLoss", Map.of());
  }
}
