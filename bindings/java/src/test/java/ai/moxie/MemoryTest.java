package ai.moxie;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.Executor;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.ResourceGroup;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class MemoryTest {
  private static final int FLOATS_IN_A_MEGABYTE = 250_000;

  @Test
  void scopesNestAndHandResultsOutward() {
    NDArray kept;
    NDArray temporary;
    try (ResourceScope outer = new ResourceScope()) {
      try (ResourceScope inner = new ResourceScope()) {
        temporary = NDArray.ones(2);
        kept = inner.keep(temporary.slice(1));
      }
      assertSame(outer, ResourceScope.current());
      Checks.assertFails(IllegalStateException.class, "NDArray has been closed", temporary::shape);
      assertEquals(1, kept.toScalar());
    }
    assertTrue(kept.isDisposed());
    assertNull(ResourceScope.current());
    kept.close();
  }

  @Test
  void anExecutorTakesItsArraysAlongOutOfAScope() {
    Checks.assertLeavesNothing(
        () -> {
          Executor executor;
          try (ResourceScope scope = new ResourceScope()) {
            executor =
                scope.keep(
                    Executor.bind(
                        Symbol.variable("x").add(1), Context.cpu(), Map.of("x", NDArray.ones(1))));
          }
          try (ResourceScope scope = new ResourceScope()) {
            executor.set("x", NDArray.zeros(1)).forward(false);
            assertEquals(1, executor.outputs().get(0).toScalar());
          }
          executor.close();
        });
  }

  private static long peakBytesOf(int arrays) {
    long peak = 0;
    for (int i = 0; i < arrays; i++) {
      NDArray.empty(Shape.of(FLOATS_IN_A_MEGABYTE), null, null);
      peak = Math.max(peak, Moxie.liveBytes());
    }
    return peak;
  }

  @Test
  void arraysThatAreNeverClosedStayUnderAGigabyte() {
    try (ResourceScope evenInAScope = new ResourceScope()) {
      long peak = peakBytesOf(Integer.getInteger("moxie.arrays", 20_000));
      assertTrue(peak < 1e9, peak + " bytes");
    }
  }

  @Test
  void anyThreadMayMakeUseAndClose() throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4);
    long before = Moxie.liveHandles();
    List<Future<?>> closings = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      NDArray array = pool.submit(() -> NDArray.ones(100)).get();
      assertEquals(100, array.size());
      closings.add(pool.submit(array::close));
    }
    for (Future<?> closing : closings) {
      closing.get();
    }
    pool.shutdown();
    assertTrue(Moxie.liveHandles() <= before);
  }

  @Test
  void groupOwnsWhatIsMadeForItInAnyScope() {
    NDArray kept;
    NDArray member;
    try (ResourceScope outer = new ResourceScope()) {
      ResourceGroup group = new ResourceGroup();
      try (ResourceScope inner = new ResourceScope()) {
        member = group.collect(() -> NDArray.ones(1));
      }
      kept = outer.keep(group.collect(() -> member.add(1)));
    }
    assertTrue(member.isDisposed());
    assertEquals(2, kept.toScalar());
  }
}
