package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A network: a graph of operators from variables to outputs. {@link Ops} builds them. */
public final class Symbol extends Tensor<Symbol> {
  private static final Map<String, Integer> NAMES_GIVEN = new ConcurrentHashMap<>();

  Symbol(long handle) {
    super(Kind.SYMBOL, handle);
  }

  /** Returns an input or a parameter. */
  public static Symbol variable(String name) {
    return new Symbol(Native.symbolVariable(name));
  }

  /** Returns a symbol with the outputs of all these. */
  public static Symbol group(List<Symbol> parts) {
    return new Symbol(Native.symbolGroup(toArray(parts)));
  }

  /** Reads a -symbol.json file of any version. */
  public static Symbol load(String path) {
    return new Symbol(Native.symbolLoad(path));
  }

  /** Reads what {@link #toJson} gave. */
  public static Symbol fromJson(String json) {
    return new Symbol(Native.symbolParse(json));
  }

  /**
   * Applies any operator, by the library's name for it, to its first inputs. The others become
   * variables NAME_INPUT.
   *
   * @param name that of the node, or null for the operator's in lower case with a number
   */
  public static Symbol create(
      String op, String name, List<Symbol> inputs, Map<String, ?> attributes) {
    return create(op, name, inputs, List.of(), attributes);
  }

  /** Likewise, with the inputs by name. One that is null is left out. */
  public static Symbol create(
      String op, String name, Map<String, Symbol> inputs, Map<String, ?> attributes) {
    Map<String, Symbol> given = new LinkedHashMap<>(inputs);
    given.values().removeIf(Objects::isNull);
    return create(op, name, List.copyOf(given.values()), List.copyOf(given.keySet()), attributes);
  }

  private static Symbol create(
      String op,
      String name,
      List<Symbol> inputs,
      List<String> inputNames,
      Map<String, ?> attributes) {
    Options options = new Options(attributes);
    return new Symbol(
        Native.symbolCreate(
            Operator.handleOf(op),
            name == null ? newName(op) : name,
            toArray(inputs),
            Options.strings(inputNames),
            options.keys,
            options.values));
  }

  private static String newName(String op) {
    String stem = op.toLowerCase(Locale.ROOT);
    return stem + (NAMES_GIVEN.merge(stem, 1, Integer::sum) - 1);
  }

  @Override
  Symbol self() {
    return this;
  }

  @Override
  Symbol apply(String op, List<Symbol> inputs, Map<String, ?> attributes) {
    return create(op, null, inputs, attributes);
  }

  /** Returns the last node's name, or null for a group. */
  public String name() {
    return Native.symbolName(this);
  }

  /** Returns an attribute of the last node, or null. */
  public String attribute(String key) {
    return Native.symbolAttribute(this, key);
  }

  /** Sets an attribute of the last node, such as lr_mult, and returns this. */
  public Symbol setAttribute(String key, Object value) {
    Native.symbolSetAttribute(this, key, new Options(Map.of(key, value)).values[0]);
    return this;
  }

  /** Returns the attributes of the last node. */
  public Map<String, String> attributes() {
    return pairs(Native.symbolAttributes(this, false));
  }

  /** Returns the attributes of all nodes, with keys NODE$KEY. */
  public Map<String, String> allAttributes() {
    return pairs(Native.symbolAttributes(this, true));
  }

  private static Map<String, String> pairs(String[] texts) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (int i = 0; i < texts.length; i += 2) {
      pairs.put(texts[i], texts[i + 1]);
    }
    return pairs;
  }

  /** Returns the names of the inputs and the learned parameters. */
  public List<String> listArguments() {
    return List.of(Native.symbolArguments(this));
  }

  /** Returns the names of the variables that operators update, such as moving averages. */
  public List<String> listAuxiliaryStates() {
    return List.of(Native.symbolAuxiliaryStates(this));
  }

  /** Returns the names of all variables, in the order in which a {@link CachedOp} takes them. */
  public List<String> listInputs() {
    return List.of(Native.symbolInputs(this));
  }

  /** Returns the names of the outputs. */
  public List<String> listOutputs() {
    return List.of(Native.symbolOutputs(this));
  }

  /** Returns one output. */
  public Symbol get(int index) {
    return new Symbol(Native.symbolOutput(this, index));
  }

  /** Returns the only output of this name. */
  public Symbol get(String name) {
    List<String> names = listOutputs();
    int index = names.indexOf(name);
    if (index < 0 || index != names.lastIndexOf(name)) {
      throw new IllegalArgumentException("expected one output named " + name + " among " + names);
    }
    return get(index);
  }

  /** Returns each output on its own. */
  public List<Symbol> outputs() {
    List<Symbol> outputs = new ArrayList<>();
    for (int i = 0, count = listOutputs().size(); i < count; i++) {
      outputs.add(get(i));
    }
    return outputs;
  }

  /** Returns a group of every variable and every node's outputs, to cut a network with. */
  public Symbol getInternals() {
    return new Symbol(Native.symbolInternals(this));
  }

  /** Returns a group of the last nodes' inputs. */
  public Symbol getChildren() {
    return new Symbol(Native.symbolChildren(this));
  }

  /** Returns a copy, in which these symbols take the place of the variables of those names. */
  public Symbol replace(Map<String, Symbol> variables) {
    try (ResourceScope scope = new ResourceScope()) {
      Symbol copy = new Symbol(Native.symbolCopy(this));
      if (!variables.isEmpty()) {
        Native.symbolCompose(
            copy, toArray(variables.values()), Options.strings(variables.keySet()));
      }
      return scope.keep(copy);
    }
  }

  /** Returns the shapes that follow from those of some variables, in which 0 means unknown. */
  public Inferred<Shape> inferShape(Map<String, Shape> known) {
    long[][] shapes = known.values().stream().map(Shape::toLongArray).toArray(long[][]::new);
    return inferred(
        Native.symbolInferShapes(this, Options.strings(known.keySet()), shapes),
        part ->
            Arrays.stream((long[][]) part).map(Symbol::shapeOrNull).collect(Collectors.toList()));
  }

  private static Shape shapeOrNull(long[] extents) {
    Shape shape = Shape.of(extents);
    return shape.size() == 0 || shape.count() == 0 ? null : shape;
  }

  /** Returns the dtypes that follow from those of some variables. */
  public Inferred<DType> inferType(Map<String, DType> known) {
    int[] ids = known.values().stream().mapToInt(DType::id).toArray();
    return inferred(
        Native.symbolInferTypes(this, Options.strings(known.keySet()), ids),
        part -> Arrays.stream((int[]) part).mapToObj(DType::fromId).collect(Collectors.toList()));
  }

  private static <F> Inferred<F> inferred(Object[] parts, Function<Object, List<F>> convert) {
    return new Inferred<>(Arrays.stream(parts).map(convert).collect(Collectors.toList()));
  }

  /** Writes a -symbol.json file. */
  public void save(String path) {
    Native.symbolSave(this, path);
  }

  /** Returns what {@link #save} would write. */
  public String toJson() {
    return Native.symbolToJson(this);
  }

  /**
   * Returns a drawing in Graphviz's language, with the shapes that follow from those of the inputs.
   * The options are title, direction, hide_weights and node.ATTRIBUTE.
   */
  public String toDot(List<DataDesc> inputs, Map<String, ?> options) {
    Options text = new Options(options);
    return Native.symbolToDot(
        this, DataDesc.names(inputs), DataDesc.shapes(inputs), text.keys, text.values);
  }

  /** Returns a table of the layers, their shapes and their parameters, for people to read. */
  public String summary(List<DataDesc> inputs) {
    return Native.symbolToTable(this, DataDesc.names(inputs), DataDesc.shapes(inputs));
  }

  /** Returns a listing of the nodes for people to read. */
  public String debugStr() {
    return Native.symbolDescribe(this);
  }

  @Override
  public String toString() {
    return isDisposed() ? "<closed Symbol>" : "<Symbol " + String.join(", ", listOutputs()) + ">";
  }
}
