package ai.moxie.javaapi;

import java.util.function.Supplier;

/**
 * Native objects that are closed together, whenever and in whatever scope they are made. The group
 * itself belongs to the {@link ResourceScope} that it was made in. It does not keep its members
 * from the garbage collector.
 */
public final class ResourceGroup extends NativeResource {
  /** Makes an empty one. */
  public ResourceGroup() {
    super(Kind.GROUP, 1);
  }

  /** Runs the code. What it makes and leaves open joins the group, or is closed if it throws. */
  public <T> T collect(Supplier<T> code) {
    requireOpen();
    try (ResourceScope scope = new ResourceScope()) {
      T result = code.get();
      scope.members().forEach(member -> member.moveTo(parts()));
      return result;
    }
  }
}
