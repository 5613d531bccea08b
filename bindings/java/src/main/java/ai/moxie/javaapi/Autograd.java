package ai.moxie.javaapi;

import java.util.List;
import java.util.function.Supplier;

/**
 * Gradients of code that runs on arrays. The modes belong to the thread.
 *
 * <pre>{@code
 * x.attachGrad();
 * Autograd.record(() -> x.multiply(x)).backward();
 * x.grad();
 * }</pre>
 */
public final class Autograd {
  private Autograd() {}

  /** Runs the code in training mode, and remembers the operators that it calls. */
  public static <R> R record(Supplier<R> code) {
    return inMode(true, true, code);
  }

  /** Runs the code in inference mode, and remembers nothing of it. */
  public static <R> R pause(Supplier<R> code) {
    return inMode(false, false, code);
  }

  /** Runs the code in these modes. Training is what dropout and batch norm ask about. */
  public static <R> R inMode(boolean records, boolean trains, Supplier<R> code) {
    boolean wasRecording = Native.setRecording(records);
    boolean wasTraining = Native.setTraining(trains);
    try {
      return code.get();
    } finally {
      Native.setRecording(wasRecording);
      Native.setTraining(wasTraining);
    }
  }

  /** Returns whether this thread is recording. */
  public static boolean isRecording() {
    return Native.isRecording();
  }

  /** Returns whether this thread is in training mode. */
  public static boolean isTraining() {
    return Native.isTraining();
  }

  /** Makes an array of your own receive the variable's gradient. */
  public static void markVariable(NDArray variable, NDArray gradient, GradReq request) {
    Native.markVariable(variable, gradient, request.code);
  }

  /**
   * Fills the attached gradients of all arrays that the heads were computed from.
   *
   * @param headGradients one for each head, or empty for ones
   * @param retainGraph whether there may be another backward pass
   */
  public static void backward(
      List<NDArray> heads, List<NDArray> headGradients, boolean retainGraph, boolean isTraining) {
    differentiate(heads, headGradients, List.of(), retainGraph, false, isTraining);
  }

  /**
   * Returns the gradients of the heads' sum, and leaves the attached ones alone.
   *
   * @param createGraph whether the results are recorded, for gradients of a higher order
   */
  public static List<NDArray> grad(
      List<NDArray> heads, List<NDArray> variables, boolean createGraph) {
    if (variables.isEmpty()) {
      return List.of();
    }
    return differentiate(heads, List.of(), variables, createGraph, createGraph, true);
  }

  private static List<NDArray> differentiate(
      List<NDArray> heads,
      List<NDArray> headGradients,
      List<NDArray> variables,
      boolean retainGraph,
      boolean createGraph,
      boolean isTraining) {
    if (!headGradients.isEmpty() && headGradients.size() != heads.size()) {
      throw new IllegalArgumentException(
          "expected " + heads.size() + " head gradients, found " + headGradients.size());
    }
    return NDArray.adopt(
        Native.backward(
            NativeResource.toArray(heads),
            NativeResource.toArray(headGradients),
            NativeResource.toArray(variables),
            retainGraph,
            createGraph,
            isTraining));
  }
}
