package ai.moxie.javaapi;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * An operator that is written in Java, and used as {@code Ops.custom(inputs, name)}. Its methods
 * run on the thread that uses it.
 */
public interface CustomOperator {
  /** Makes the name known. The factory gets the operator's other attributes. */
  static void register(
      String name, Function<Map<String, String>, ? extends CustomOperator> factory) {
    CustomOperatorBridge.register(name, factory);
  }

  /** Returns the names of the inputs. */
  default List<String> arguments() {
    return List.of("data");
  }

  /** Returns the names of the outputs. */
  default List<String> outputs() {
    return List.of("output");
  }

  /** Returns the names of arrays that the operator keeps up to date itself. */
  default List<String> auxiliaryStates() {
    return List.of();
  }

  /** Returns whether the backward pass needs no gradients of the outputs. */
  default boolean isLoss() {
    return false;
  }

  /**
   * Returns the shapes of the arguments, the outputs and the auxiliary states, in one list. By
   * default all are the first argument's. An unknown one has no extents.
   */
  default List<Shape> inferShapes(List<Shape> arguments) {
    return Collections.nCopies(
        arguments.size() + outputs().size() + auxiliaryStates().size(), arguments.get(0));
  }

  /** Likewise for the dtypes, where unknown is null. */
  default List<DType> inferTypes(List<DType> arguments) {
    return Collections.nCopies(
        arguments.size() + outputs().size() + auxiliaryStates().size(),
        arguments.isEmpty() ? DType.FLOAT32 : arguments.get(0));
  }

  /** Returns what runs the operator in one executor, or for one call on arrays. */
  Kernel createKernel(Context context, List<Shape> shapes, List<DType> dtypes);

  /** The two passes. Their arrays are closed afterwards, so keep a {@link NDArray#share share}. */
  interface Kernel {
    /** Writes the outputs. */
    void forward(Operands operands);

    /** Writes the gradients of the inputs. */
    void backward(Operands operands);
  }

  /** The arrays of a pass. */
  final class Operands {
    private final List<List<NDArray>> byTag;
    private final boolean isTraining;

    Operands(List<List<NDArray>> byTag, boolean isTraining) {
      this.byTag = byTag;
      this.isTraining = isTraining;
    }

    /** Returns the arguments. */
    public List<NDArray> inputs() {
      return byTag.get(0);
    }

    /** Returns the outputs. */
    public List<NDArray> outputs() {
      return byTag.get(1);
    }

    /** Returns what the backward pass writes. */
    public List<NDArray> inputGradients() {
      return byTag.get(2);
    }

    /** Returns what arrives in the backward pass. */
    public List<NDArray> outputGradients() {
      return byTag.get(3);
    }

    /** Returns the auxiliary states, which both passes may change. */
    public List<NDArray> auxiliaryStates() {
      return byTag.get(4);
    }

    /** Returns whether the pass is part of training. */
    public boolean isTraining() {
      return isTraining;
    }
  }
}
