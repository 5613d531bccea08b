package ai.moxie.javaapi;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Collection;

/**
 * An object that holds native memory. That is freed by {@link #close}, by the {@link ResourceScope}
 * that the object was made in, or by the garbage collector, whichever comes first. Objects may be
 * closed in any order and on any thread: what others still need stays alive.
 */
public abstract class NativeResource implements AutoCloseable {
  static final NativeResource[] NONE = {};

  /** In the order of kFreeFunctions in library.cc. */
  enum Kind {
    ARRAY,
    SYMBOL,
    EXECUTOR,
    CACHED_OP,
    PREDICTOR,
    ITERATOR,
    STORE,
    RECORD_READER,
    RECORD_WRITER,
    INITIALIZER,
    OPTIMIZER,
    UPDATER,
    METRIC,
    MODULE,
    LAYER,
    PARAMETER,
    TRAINER,
    CALLBACK,
    GROUP
  }

  /** What scopes and the cleaner hold, so that neither keeps the object from being collected. */
  static final class State extends WeakReference<NativeResource> implements Runnable {
    private final Kind kind;
    private volatile long handle;
    private Cleaner.Cleanable cleanable;
    private ResourceScope scope;
    private ResourceScope parts;

    private State(NativeResource owner, Kind kind, long handle) {
      super(owner);
      this.kind = kind;
      this.handle = handle;
    }

    @Override
    public void run() {
      long freed = handle;
      handle = 0;
      moveTo(null);
      NativeMemory.OPEN.remove(this);
      Native.free(kind.ordinal(), freed);
    }

    void freeIfUnreachable() {
      if (get() == null) {
        cleanable.clean();
      }
    }

    void close() {
      cleanable.clean();
      if (parts != null) {
        parts.close();
      }
    }

    synchronized void moveTo(ResourceScope next) {
      if (scope != null) {
        scope.remove(this);
      }
      scope = handle == 0 ? null : next;
      if (scope != null) {
        scope.add(this);
      }
    }

    synchronized ResourceScope scope() {
      return scope;
    }
  }

  final State state;

  NativeResource(Kind kind, long handle) {
    state = new State(this, kind, handle);
    state.cleanable = NativeMemory.CLEANER.register(this, state);
    state.moveTo(ResourceScope.current());
    NativeMemory.OPEN.add(state);
    NativeMemory.relieve();
  }

  /** Frees the native object. Closing it again does nothing, and any other use is an error. */
  @Override
  public final void close() {
    state.close();
  }

  /** The same as {@link #close}. */
  public final void dispose() {
    close();
  }

  /** Returns whether this has been closed. */
  public final boolean isDisposed() {
    return state.handle == 0;
  }

  /** Also called by native code that meets a closed object. */
  final void requireOpen() {
    if (isDisposed()) {
      throw new IllegalStateException(
          "this " + getClass().getSimpleName() + " has been closed, perhaps by its ResourceScope");
    }
  }

  /** Makes something that users never see go when this is closed, and not with their scope. */
  final <T extends NativeResource> T own(T part) {
    part.state.moveTo(parts());
    return part;
  }

  final synchronized ResourceScope parts() {
    if (state.parts == null) {
      state.parts = ResourceScope.partsOf(state);
    }
    return state.parts;
  }

  static NativeResource[] toArray(Collection<? extends NativeResource> resources) {
    return resources.toArray(NONE);
  }

  static void closeAll(Iterable<? extends NativeResource> resources) {
    resources.forEach(NativeResource::close);
  }
}
