package ai.moxie.javaapi;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** A layer of your own. Its forward pass is written once, and runs on arrays and on symbols. */
public abstract class CustomLayer extends Layer {
  // Native code holds it weakly.
  private final Bridge bridge;

  /** Makes one without parameters or children. */
  protected CustomLayer() {
    this(new Bridge());
  }

  private CustomLayer(Bridge bridge) {
    super(LayerNative.ofCallback(bridge));
    this.bridge = bridge;
    bridge.layer = this;
  }

  /**
   * Returns the outputs. This runs in a {@link ResourceScope} of its own, and its exceptions come
   * out of the call that ran it.
   *
   * @param parameters this layer's own, by name
   */
  protected abstract <T extends Tensor<T>> List<T> compute(
      List<T> inputs, Map<String, T> parameters);

  /** Makes a layer that {@link #compute} calls a part of this one, and returns it. */
  protected final <L extends Layer> L child(String name, L layer) {
    addChild(name, layer);
    return ResourceScope.detach(layer);
  }

  /** Adds a parameter with the options of {@link Parameter#create}, and returns it. */
  protected final Parameter parameter(String name, Map<String, ?> options) {
    Parameter parameter = Parameter.create(options);
    setParameter(name, parameter);
    return own(parameter);
  }

  @Override
  final synchronized void setParameter(String name, Parameter parameter) {
    super.setParameter(name, parameter);
    bridge.names.add(name);
  }

  /** Called from layers.cc. */
  private static final class Bridge {
    private final Set<String> names = new CopyOnWriteArraySet<>();
    private CustomLayer layer;

    @SuppressWarnings("try")
    <T extends Tensor<T>> void forward(
        boolean onSymbols, long[] inputs, long[] parameters, long call) {
      try (ResourceScope scope = new ResourceScope()) {
        List<T> given = adopt(onSymbols, inputs);
        List<T> values = adopt(onSymbols, parameters);
        Map<String, T> named = new LinkedHashMap<>();
        names.forEach(name -> named.put(name, values.get(named.size())));
        LayerNative.callReturn(call, toArray(layer.compute(given, named)));
      }
    }
  }
}
