package ai.moxie.javaapi;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Closes the native objects that this thread makes while the scope is open.
 *
 * <pre>{@code
 * try (ResourceScope scope = new ResourceScope()) {
 *   return scope.keep(x.multiply(2).add(1));
 * }
 * }</pre>
 */
public final class ResourceScope implements AutoCloseable {
  private static final ThreadLocal<ResourceScope> CURRENT = new ThreadLocal<>();

  private final ResourceScope outer;
  private final NativeResource.State owner;
  private final Set<NativeResource.State> members = new HashSet<>();
  private volatile boolean isClosed;

  /** Opens a scope inside this thread's current one. */
  public ResourceScope() {
    this(current(), null);
    CURRENT.set(this);
  }

  private ResourceScope(ResourceScope outer, NativeResource.State owner) {
    this.outer = outer;
    this.owner = owner;
  }

  /** One that collects nothing by itself. */
  static ResourceScope partsOf(NativeResource.State owner) {
    return new ResourceScope(null, owner);
  }

  /** Returns this thread's innermost open scope, or null. */
  public static ResourceScope current() {
    return innermostOpen(CURRENT.get());
  }

  private static ResourceScope innermostOpen(ResourceScope from) {
    ResourceScope scope = from;
    while (scope != null && scope.isClosed) {
      scope = scope.outer;
    }
    return scope;
  }

  /** Hands an object of this scope over to the enclosing one, or else to the collector. */
  public <T extends NativeResource> T keep(T resource) {
    if (holds(resource.state)) {
      resource.state.moveTo(innermostOpen(outer));
    }
    return resource;
  }

  private boolean holds(NativeResource.State state) {
    ResourceScope home = state.scope();
    return home == this || home != null && home.owner != null && holds(home.owner);
  }

  /** Makes this scope close an object, in place of the one that it was in. */
  public <T extends NativeResource> T add(T resource) {
    if (isClosed) {
      throw new IllegalStateException("expected an open ResourceScope, found a closed one");
    }
    resource.state.moveTo(this);
    return resource;
  }

  /** Takes an object out of whatever scope it is in, so that it lasts until closed or collected. */
  public static <T extends NativeResource> T detach(T resource) {
    resource.state.moveTo(null);
    return resource;
  }

  @Override
  public void close() {
    isClosed = true;
    CURRENT.set(current());
    members().forEach(NativeResource.State::close);
  }

  List<NativeResource.State> members() {
    synchronized (members) {
      return new ArrayList<>(members);
    }
  }

  void add(NativeResource.State state) {
    synchronized (members) {
      members.add(state);
    }
  }

  void remove(NativeResource.State state) {
    synchronized (members) {
      members.remove(state);
    }
  }
}
