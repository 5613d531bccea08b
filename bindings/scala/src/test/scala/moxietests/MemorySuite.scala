package moxietests

import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.javaapi.Moxie
import ai.moxie.module.Module
import ai.moxie.optimizer._

/** The collector may free earlier tests' leftovers at any time, so counts are upper limits. */
class MemorySuite extends Suite {
  test("a scope disposes of all but its result") {
    var lost: NDArray = null
    val inner = ResourceScope.using() {
      val result = ResourceScope.using() {
        lost = vector(1)
        (Map("a" -> (lost + 1)), Array(NDArray.relu(lost)), Some(Symbol.Variable("x")))
      }
      assert(lost.isDisposed && result._3.get.name == "x")
      assertClose(result._1("a") + result._2(0), 3)
      lost = result._1("a")
      val scope = new ResourceScope
      val moved = vector(5)
      scope.moveToOuterScope(moved)
      scope.close()
      moved
    }
    assertClose(inner, 5)
    assertThrows[IllegalStateException](lost.toArray)
    assertFails("mine")(ResourceScope.using() { lost = vector(1); sys.error("mine") })
    assert(lost.isDisposed)
  }

  test("parts stay with their owner, whatever scope they are made in") {
    val module = new Module(classifier)
    val data = batches()
    ResourceScope.using()(module.fit(data))
    ResourceScope.using()(assert(data.hasNext))
    assert(module.predict(data.next()).head.shape == Shape(10, 2))
    def doubler = (Symbol.Variable("x") * 2).bind(Context.cpu(), Map("x" -> vector(3)))
    val executor = ResourceScope.using()(doubler)
    executor.forward()
    assertClose(executor.outputs(0), 6)
    val output = ResourceScope.using() {
      val lost = doubler
      lost.forward()
      lost.outputs(0)
    }
    assertClose(output, 6)
    module.dispose()
    assertThrows[IllegalStateException](module.predict(data))
  }

  test("collectors and disposeDeps") {
    val a = vector(1)
    var b: NDArray = null
    val kept = NDArrayCollector.auto().withScope { b = NDArray.relu(a); b + 1 }
    assert(b.isDisposed && !kept.isDisposed && !a.isDisposed)
    val collector = NDArrayCollector.manual()
    collector.withScope { b = a + a + 0; () }
    assert(collector.size == 2 && !b.isDisposed)

    val (c, d) = (a * 2, vector(5))
    val e = d + 1
    assertClose((c + e * c).disposeDepsExcept(c), 14)
    assert(d.isDisposed && e.isDisposed && !c.isDisposed && !a.isDisposed)
    assertClose((c + 1).disposeDeps(), 3)
    assert(a.isDisposed)
  }

  test("batches whose size goes up and down use no more and more memory") {
    val module = new Module(classifier)
    module.bind(IndexedSeq(DataDesc("data", Shape(1, 2))))
    module.initParams()
    val inputs = List(1, 8).map(rows => batchOf(NDArray.ones(rows, 2)))
    def run(count: Int) = {
      for (_ <- 1 to count; batch <- inputs) module.forward(batch, isTrain = false)
      (Moxie.liveBytes, Moxie.liveHandles)
    }
    val (early, late) = (run(2), run(2000))
    assert(late._1 <= early._1 && late._2 <= early._2)
  }

  test("toString leaves nothing behind") {
    val before = Moxie.liveHandles
    for (_ <- 1 to 100) {
      val array = NDArray.ones(3, 3)
      assert(array.toString.endsWith("[1.0, 1.0, 1.0]]\n<NDArray (3,3) cpu(0) float32>"))
      array.dispose()
    }
    assert(Moxie.liveHandles <= before)
  }

  test("FeedForward trains with every optimizer, and a scope frees it") {
    val data = Random.normal(0, 1, Shape(100, 2))
    val net = Symbol.api.LinearRegressionOutput(Some(dense(hidden, 1, "fc2")), name = "out")
    val rules = List(new Adam(0.02f), new SGD(0.1f), new NAG(0.05f, 0.9f), new RMSProp,
      new AdaGrad(0.2f), new AdaDelta(0.9f, epsilon = 1e-3f), new DCASGD(0.1f), new SGLD(1e-4f))
    val error = new MSE
    val before = Moxie.liveBytes
    for (rule <- rules) ResourceScope.using() {
      val rows = new NDArrayIter(IndexedSeq(data), IndexedSeq(NDArray.dot(data, vector(1, -1))), 10)
      val model = new FeedForward(net, numEpoch = 10, optimizer = rule, initializer = new Xavier)
      model.fit(rows, rows, error)
      // Langevin dynamics is mostly noise at this rate.
      assert(error.get._2(0) < (if (rule.isInstanceOf[SGLD]) 20 else 0.3), rule)
    }
    assert(Moxie.liveBytes <= before)
  }

  test("an optimizer's state outlives the scope of a step") {
    val updater = Optimizer.getUpdater(new SGD(learningRate = 1, momentum = 0.5f, wd = 0))
    val weight = vector(0)
    for (_ <- 1 to 3)
      ResourceScope.using()(NDArrayCollector.auto().withScope(updater.update(0, vector(1), weight)))
    assertClose(weight, -1 - 1.5 - 1.75)
  }
}
