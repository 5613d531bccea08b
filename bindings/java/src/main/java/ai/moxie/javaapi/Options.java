package ai.moxie.javaapi;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Attributes and options as the library takes them. One whose value is null is left out. */
final class Options {
  final String[] keys;
  final String[] values;

  Options(Map<String, ?> options) {
    List<String> names = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    options.forEach(
        (key, value) -> {
          if (value != null) {
            names.add(key);
            texts.add(textOf(value));
          }
        });
    keys = strings(names);
    values = strings(texts);
  }

  static String[] strings(Collection<String> strings) {
    return strings.toArray(new String[0]);
  }

  private static String textOf(Object value) {
    StringJoiner tuple = new StringJoiner(",", "(", ")");
    if (value instanceof Collection) {
      ((Collection<?>) value).forEach(item -> tuple.add(textOf(item)));
    } else if (value != null && value.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(value); i++) {
        tuple.add(textOf(Array.get(value, i)));
      }
    } else {
      return value == null ? "None" : value.toString();
    }
    return tuple.toString();
  }
}
