package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the generated operators in MXNet's spelling have in common. */
final class OldCalls {
  private OldCalls() {}

  /** An input is an array, several, or null to leave it out. Keys and values alternate. */
  static NDArray[] invoke(String op, Object[] inputs, NDArray out, Object... keysAndValues) {
    List<NDArray> arrays = new ArrayList<>();
    for (Object input : inputs) {
      if (input instanceof NDArray[]) {
        arrays.addAll(List.of((NDArray[]) input));
      } else if (input != null) {
        arrays.add((NDArray) input);
      }
    }
    Map<String, Object> attributes = new HashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      attributes.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return NDArray.invoke(op, arrays, attributes, out == null ? List.of() : List.of(out))
        .toArray(new NDArray[0]);
  }
}
