package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A CustomOperator in the terms of custom.cc, which calls the methods of this and its parts. */
final class CustomOperatorBridge {
  private static final int TAGS = 5;
  private static final Map<String, Function<Map<String, String>, ? extends CustomOperator>>
      FACTORIES = new ConcurrentHashMap<>();

  static {
    Native.customSetRegistry(new Registry());
  }

  private final String type;
  private final CustomOperator operator;

  private CustomOperatorBridge(String type, CustomOperator operator) {
    this.type = type;
    this.operator = operator;
  }

  static void register(
      String name, Function<Map<String, String>, ? extends CustomOperator> factory) {
    FACTORIES.put(name, factory);
    Native.customRegister(name);
  }

  String[] names(int which) {
    return Options.strings(
        List.of(operator.arguments(), operator.outputs(), operator.auxiliaryStates()).get(which));
  }

  int[] headCount() {
    return new int[] {operator.isLoss() ? 0 : operator.outputs().size()};
  }

  long[][] shapes(long[][] known) {
    List<Shape> found =
        operator.inferShapes(shapesOf(known).subList(0, operator.arguments().size()));
    return counted(found, known.length).map(Shape::toLongArray).toArray(long[][]::new);
  }

  int[] types(int[] known) {
    List<DType> found =
        operator.inferTypes(dtypesOf(known).subList(0, operator.arguments().size()));
    return counted(found, known.length)
        .mapToInt(dtype -> dtype == null ? -1 : dtype.id())
        .toArray();
  }

  Object kernel(String device, long[][] shapes, int[] dtypes) {
    String[] parts = device.split("[()]");
    Context context = new Context(parts[0], Integer.parseInt(parts[1]));
    return new Passes(operator.createKernel(context, shapesOf(shapes), dtypesOf(dtypes)));
  }

  private <F> Stream<F> counted(List<F> found, int expected) {
    if (found.size() != expected) {
      throw new IllegalStateException(
          type
              + ": expected to infer "
              + expected
              + " arguments, outputs and states, found "
              + found);
    }
    return found.stream();
  }

  private static List<Shape> shapesOf(long[][] shapes) {
    return Arrays.stream(shapes).map(Shape::of).collect(Collectors.toList());
  }

  private static List<DType> dtypesOf(int[] ids) {
    return Arrays.stream(ids).mapToObj(DType::fromId).collect(Collectors.toList());
  }

  private static final class Registry {
    Object create(String type, String[] keys, String[] values) {
      Map<String, String> attributes = new LinkedHashMap<>();
      for (int i = 0; i < keys.length; i++) {
        attributes.put(keys[i], values[i]);
      }
      return new CustomOperatorBridge(type, FACTORIES.get(type).apply(attributes));
    }
  }

  private static final class Passes {
    private final CustomOperator.Kernel kernel;

    Passes(CustomOperator.Kernel kernel) {
      this.kernel = kernel;
    }

    void run(boolean isForward, long[] handles, int[] tags, boolean isTraining) {
      List<NDArray> arrays = NDArray.adopt(handles);
      List<List<NDArray>> byTag =
          Stream.<List<NDArray>>generate(ArrayList::new).limit(TAGS).collect(Collectors.toList());
      for (int i = 0; i < tags.length; i++) {
        byTag.get(tags[i]).add(arrays.get(i));
      }
      try {
        CustomOperator.Operands operands = new CustomOperator.Operands(byTag, isTraining);
        if (isForward) {
          kernel.forward(operands);
        } else {
          kernel.backward(operands);
        }
      } finally {
        NativeResource.closeAll(arrays);
      }
    }
  }
}
