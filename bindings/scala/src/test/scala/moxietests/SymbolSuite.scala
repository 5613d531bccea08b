package moxietests

import scala.collection.mutable

import ai.moxie.SymbolConversions._
import ai.moxie._

class SymbolSuite extends Suite {
  private def x = Symbol.Variable("x")

  test("the untyped and typed spellings build the same graph") {
    val untyped =
      Symbol.Convolution(name = "c")()(Map("data" -> x, "kernel" -> "(3, 3)", "num_filter" -> 4))
    val listed = Symbol.Convolution("c")(x)(Map("kernel" -> Shape(3, 3), "num_filter" -> 4))
    val typed =
      Symbol.api.Convolution(data = Some(x), kernel = Shape(3, 3), num_filter = 4, name = "c")
    for (net <- List(untyped, listed, typed, Symbol.loadJson(typed.toJson))) {
      assert(net.listArguments() == List("x", "c_weight", "c_bias") &&
        net.listOutputs() == List("c_output"))
      assert(net.inferShape(Map("x" -> Shape(1, 2, 5, 5)))._2 == List(Shape(1, 4, 3, 3)))
    }
    assert(Symbol.Flatten()(x)().name.matches("flatten\\d+"))
    assert(Symbol.api.concat(Array(x, x), 2).inferShape(Shape(1, 2), Shape(1, 2))._2 ==
      List(Shape(1, 4)))
    assert(Symbol.Concat()(x, x)(Map("dim" -> 0)).listArguments().size == 2)
    assertFails("both")(Symbol.elemwise_add()(x)(Map("rhs" -> x)))
    assertFails("expected a Symbol")(Symbol.relu()()(Map("data" -> vector(1))))
  }

  test("inference, attributes and internals") {
    val net = classifier
    assert(net.inferShape(Map.empty[String, Shape]) == ((null, null, null)))
    assert(net.inferType(Map("data" -> DType.Float64))._2 == List(DType.Float64))
    assert((x + Symbol.Variable("y")).inferShape(Shape(2, 3))._1 == List(Shape(2, 3), Shape(2, 3)))
    assert(net.getInternals().get("fc1_output").listArguments() ==
      List("data", "fc1_weight", "fc1_bias"))
    assert(Symbol.Group(net, x).listOutputs() == List("softmax_output", "x"))
    assert(Symbol.api.BatchNorm(Some(x), name = "n").listAuxiliaryStates() ==
      List("n_moving_mean", "n_moving_var"))
    val noted = AttrScope(Map("group" -> "4", "mood" -> "calm")).withScope {
      Symbol.Variable("v", Map("mood" -> "angry"), shape = Shape(2), lrMult = Some(0.5f))
    }
    assert(noted.attr("group").contains("4") && noted.attrMap()("v")("mood") == "angry")
    assert(noted.attr("__lr_mult__").contains("0.5") && x.attr("group").isEmpty)
    assert(noted.inferShape()._2 == List(Shape(2)))
  }

  test("executors bind sequences, arrays and maps") {
    val (a, b) = (Symbol.Variable("a"), Symbol.Variable("b"))
    val net = a * b + 2 * Symbol.max(a, 2) - Symbol.pow(b, 2) + (a > b)
    val (args, grads) = (Array(vector(3), vector(2)), Array(vector(1), vector(1)))
    val executor = net.bind(Context.cpu(), args = args, argsGrad = grads, gradReq = "add",
      auxStates = Nil, group2ctx = null, sharedExec = null)
    executor.forward(isTrain = true)
    executor.backward(vector(1))
    assertClose(executor.outputs(0), 9)
    assertClose(NDArray.concatenate(grads), 5, 0)

    val named = net.bind(Context.cpu(), Map("a" -> args(0), "b" -> args(1)), Map("b" -> grads(1)))
    named.forward(true, "a" -> vector(1))
    named.backward(Array(vector(2)))
    assertClose(named.gradDict("b"), -6)
    assert(named.gradDict("a") == null && named.gradArrays(0) == null && args(0).toScalar == 1)
    assertFails("each of a, b")(net.bind(Context.cpu(), Seq(vector(1))))
  }

  test("a loop over an executor trains") {
    val executor = classifier.simpleBind(Context.cpu(), shapeDict = Map("data" -> Shape(100, 2)))
    val rule = new optimizer.SGD(learningRate = 0.5f, momentum = 0.9f)
    rule.setRescaleGrad(0.01f)
    val states = executor.gradDict.keys.toList.zipWithIndex.map { case (name, i) =>
      new Xavier(factorType = "in", magnitude = 2.34f).apply(name, executor.argDict(name))
      (name, i, rule.createState(i, executor.argDict(name)))
    }
    assert(states.size == 4)
    val (data, labels) = points
    for (_ <- 1 to 30) {
      executor.forward(true, "data" -> data, "softmax_label" -> labels)
      executor.backward()
      for ((name, i, state) <- states)
        rule.update(i, executor.argDict(name), executor.gradDict(name), state)
    }
    val accuracy = new Accuracy
    accuracy.update(IndexedSeq(labels), executor.outputs.toIndexedSeq)
    assert(accuracy.get._2(0) > 0.95)

    val smaller = executor.reshape(kwargs = Map("data" -> Shape(1, 2), "softmax_label" -> Shape(1)))
    smaller.copyParamsFrom(Map("data" -> matrix(1)(2, 2), "other" -> data), allowExtraParams = true)
    smaller.forward()
    assert(smaller.outputs(0).toArray(1) > 0.9)
    assertFails("other")(smaller.copyParamsFrom(Map("other" -> data)))
  }

  test("an operator of one's own") {
    class Scale(factor: Float) extends CustomOp {
      def forward(isTrain: Boolean, req: Array[String], inData: Array[NDArray],
          outData: Array[NDArray], aux: Array[NDArray]): Unit = {
        require(factor != 0, "mine")
        assign(outData(0), req(0), inData(0) * factor)
      }
      def backward(req: Array[String], outGrad: Array[NDArray], inData: Array[NDArray],
          outData: Array[NDArray], inGrad: Array[NDArray], aux: Array[NDArray]): Unit =
        assign(inGrad(0), req(0), outGrad(0) * factor)
    }
    class ScaleProp extends CustomOpProp(needTopGrad = true) {
      def listArguments(): Array[String] = Array("data")
      def listOutputs(): Array[String] = Array("output")
      def inferShape(inShape: Array[Shape]) = (inShape, inShape, null)
      def createOperator(ctx: String, inShapes: Array[Array[Int]], inDtypes: Array[Int]) =
        new Scale(kwargs("factor").toFloat)
    }
    Operator.register("scale", new ScaleProp)
    val first = Symbol.Custom("first")()(Map("data" -> x, "op_type" -> "scale", "factor" -> 2))
    val net = Symbol.api.Custom(op_type = "scale",
      kwargs = mutable.Map[String, Any]("data" -> first, "factor" -> 1.5))
    val executor = net.simpleBind(Context.cpu(), "write", Map("x" -> Shape(2)))
    executor.forward(true, "x" -> vector(1, 2))
    executor.backward(vector(1, -1))
    assertClose(executor.outputs(0), 3, 6)
    assertClose(executor.gradDict("x"), 3, -3)
    assertFails("mine")(
      NDArray.Custom(Map("op_type" -> "scale", "factor" -> 0))(vector(1)).waitToRead())
  }

  test("plots and summaries") {
    val shape = Map("data" -> Shape(1, 2))
    val dot =
      Visualization.plotNetwork(classifier, "a \"b\"", shape, Map("fixedsize" -> "false")).source
    assert(
      dot.contains("digraph \"a \\\"b\\\"\"") && dot.contains("fc2") && dot.contains("fixedsize"))
    assert(!dot.contains("fc2_weight") && Visualization
      .plotNetwork(classifier, hideWeights = false)
      .source
      .contains("fc2_weight"))
    assert(Visualization.summary(classifier, shape).contains("42"))
  }

  test("a name manager counts afresh, and composing gives a name") {
    def names = new NameManager().withScope(List(x * 2, x * 3, dense(x, 1, null)).map(_.name))
    for (_ <- 1 to 2) assert(names == List("_mul_scalar0", "_mul_scalar1", "fullyconnected0"))
    val layer = dense(x, 1, "fc")
    assert(layer("composed", Map("x" -> hidden)).name == "composed" && layer.name == "fc")
  }

  test("a callback sees an executor's outputs until it is removed") {
    val executor =
      Symbol.api.relu(Some(x), name = "r").bind(Context.cpu(), Map("x" -> vector(-8, 6)))
    var seen = List.empty[(String, List[Float])]
    executor.setMonitorCallback((name, array) => seen :+= name -> array.toArray.toList)
    executor.forward()
    executor.setMonitorCallback(null)
    executor.forward()
    assert(seen == List("r_output" -> List(0f, 6f)))
  }

  test("a monitor sees an executor's arrays in every other batch") {
    val executor =
      Symbol.api.relu(Some(x), name = "r").bind(Context.cpu(), Map("x" -> vector(-8, 6, 0, 0)))
    val monitor = new Monitor(2)
    monitor.install(executor)
    val seen = for (_ <- 1 to 3) yield {
      monitor.tic()
      executor.forward()
      monitor.toc().toList
    }
    def rows(batch: Int) = List((batch, "r_output", "3.0"), (batch, "x", "5.0"))
    assert(seen == List(rows(1), Nil, rows(3)))
  }
}
