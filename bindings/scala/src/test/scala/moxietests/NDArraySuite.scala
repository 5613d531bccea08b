package moxietests

import ai.moxie.NDArrayConversions._
import ai.moxie._

class NDArraySuite extends Suite {
  test("arrays are made in every way") {
    assert(NDArray.zeros(2, 3).shape == Shape(2, 3))
    assertClose(NDArray.ones(Context.cpu(), 2), 1, 1)
    assert(NDArray.empty(Shape(1), dtype = DType.Int32).dtype == DType.Int32)
    assert(NDArray.full(Shape(2), 3f).dtype == DType.Float32)
    assert(NDArray.full(Shape(1), 0.1).toFloat64Scalar == 0.1)
    assert(NDArray.array(Array(0.1), shape = Shape(1)).toFloat64Array.toList == List(0.1))
    assertClose(NDArray.array(Array(1f, 2f), shape = Shape(2), ctx = Context.cpu(0)), 1, 2)
    assertClose(NDArray.arange(3), 0, 1, 2)
    assertClose(NDArray.arange(start = 1, stop = Some(4), step = 2, repeat = 2), 1, 1, 3, 3)
    assert(NDArray.toNDArray(Array(Array(1f, 2f), Array(3f, 4f))) == matrix(2)(1, 2, 3, 4))
    assertClose(NDArray.concatenate(vector(1), vector(2, 3)), 1, 2, 3)
    assertClose(NDArray.concatenate(List(matrix(2)(1, 2), matrix(2)(3, 4)), axis = 1), 1, 3, 2, 4)
    assertClose(NDArray.onehotEncode(vector(1, 0), NDArray.ones(2, 2)), 0, 1, 1, 0)
    assert(Context.cpu(1).withScope(NDArray.ones(1)).context == Context.cpu(1))
    assertFails("expected")(NDArray.array(Array(1f), Shape(2)))
    assertFails("Floats or Doubles")(NDArray.toNDArray(Array("1")))
    assertFails("NCHW")(DataDesc("data", Shape(1, 2), DType.Float32, Layout.NCHW))
  }

  test("arithmetic ignores the locale") {
    val (a, b) = (vector(1, 4), vector(2, 3))
    assertClose(vector(1.3f) + 0.7f, 2)
    assertClose((a + b) * (a - b) / b, -1.5, 7.0 / 3)
    assertClose(-(a ** b) + a % b, 0, -63)
    assertClose((a - 1) * 2f / 4.0 + (a ** 2) % 3, 1, 2.5)
    assertClose((8 - a) + 8f / a + 2.0 ** a + 5 % a + 2 * a +
        (1 + a), 21, 36)
    assertClose((a > b) +
        (a >= 1) * 2 +
        (a < b) * 4 +
        (a <= 1) * 8 +
        (2 < a) * 16, 14, 19)
    assertClose(NDArray.maximum(a, b) + NDArray.minimum(2, a) + NDArray.power(2, b), 7, 14)
    assertClose(NDArray.equal(a, 4) + NDArray.notEqual(a, b) + NDArray.lesserEqual(a, b), 2, 2)
    assertClose(matrix(2)(1, 2) + a, 2, 5, 3, 6)
    a += b
    a -= 1
    a *= b
    a /= 2
    a **= 2
    a %= 7
    assertClose(a, 4, 4)
  }

  test("views share memory, and copies do not") {
    val a = matrix(3)(1, 2, 3, 4, 5, 6)
    val copy = a.copy()
    a.slice(1, 2).set(0f)
    a.at(2).set(Array(7f, 8f))
    assertClose(a.T, 1, 0, 7, 2, 0, 8)
    assert(copy != a && a.copyTo(copy) == a && a.reshape(Array(6)) != a)
    assert((a.asInContext(Context.cpu()) eq a) && a.copyTo(Context.cpu(1)).context.deviceId == 1)
    assert(a.slice(0).asType(DType.Int32).toIntArray.toList == List(1, 2))
    assert(a.shape.drop(1).product == 2 && a.shape.toString == "(3,2)")
  }

  test("operators, typed and untyped") {
    val a = matrix(2)(1, 2, 3, 4)
    val rate = 0.5f
    assertClose(NDArray.api.dot(a, a, transpose_a = Some(true)), 10, 14, 14, 20)
    assertClose(NDArray.api.LeakyReLU(-a, slope = Some(rate)), -0.5, -1, -1.5, -2)
    assertClose(NDArray.api.softmax(vector(1, 1)).get, 0.5, 0.5)
    assertClose(NDArray.api.concat(Array(a, a), 2, Some(0)).at(3), 3, 4)
    assertClose(NDArray.sum(Map("axis" -> 1))(a), 3, 7)
    assertClose(NDArray.clip(a, 2f, 3f) + 1, 3, 3, 4, 4)
    assertClose(NDArray.transpose(Map("axes" -> List(1, 0)))(NDArray.square(a)), 1, 9, 4, 16)
    assertClose(NDArray.invoke("_contrib_quadratic", Map("c" -> 0.5))(vector(1)), 0.5)
    val halves = NDArray.split(Map("num_outputs" -> 2))(a)
    assertClose(halves(1), 2, 4)
    assertClose(NDArray.add_n(halves), 3, 7)
    assertFails("found 2")(halves.get)
    val out = NDArray.zeros(2, 2)
    NDArray.negative(Map("out" -> out))(a)
    NDArray.api.square(out, out = Some(out))
    assertClose(out, 1, 4, 9, 16)
    assertFails("at most 2")(NDArray.clip(a, 1, 2, 3))
    assertThrows[MXNetError](NDArray.dot(a, vector(1, 2, 3)))
  }

  test("samplers take numbers or arrays, and a seed repeats them") {
    assertClose(NDArray.random.normal(mu = Some(3f), sigma = Some(1e-7f), shape = Some(Shape(2))),
      3, 3)
    assertClose(NDArray.random.uniform(Some(vector(1, 5)), Some(vector(1, 5))), 1, 5)
    assertClose(NDArray.random.multinomial(vector(0, 1)), 1)
    val draws = List.fill(2) {
      Random.seed(3)
      Random.uniform(2, 3, out = NDArray.empty(50))
    }
    assert(draws(0) == draws(1) && draws(0).toArray.forall(x => 2 <= x && x < 3))
  }

  test("files and bytes") {
    val a = vector(1, 2)
    NDArray.save(file("named"), Map("a" -> a))
    NDArray.save(file("plain"), Array(a, a + 1))
    assert(
      NDArray.load(file("named"))._1.toList == List("a") && NDArray.load(file("plain"))._1.isEmpty)
    assert(NDArray.load2Map(file("named")) == Map("a" -> a))
    assertClose(NDArray.load2Array(file("plain"))(1), 2, 3)
    assert(NDArray.deserialize(a.serialize()) == a)
    assertFails("absent")(NDArray.load(file("absent")))
  }

  test("autograd") {
    val x = vector(1, 2).attachGrad()
    Autograd.record(x * x * x).backward()
    assertClose(x.grad, 3, 12)
    val slope = Autograd.record(Autograd.grad(List(x * x * x), List(x), createGraph = true)).head
    Autograd.backward(List(slope), List(vector(1, 10)))
    assertClose(x.grad, 6, 120)
    assert(!Autograd.record(Autograd.pause(Autograd.isRecording)))
  }

  test("a store sums, and updates") {
    val store = KVStore.create()
    val outs = Array.fill(2)(NDArray.zeros(1))
    store.init(Array("a", "b"), Array(vector(1), vector(2)))
    store.push("a", Array(vector(3), vector(4)))
    store.setOptimizer(new optimizer.SGD(learningRate = 0.5f, wd = 0))
    store.push(Array("b", "b"), Array(vector(1), vector(2)))
    store.pull(Array("a", "b"), outs)
    assertClose(NDArray.concatenate(outs), 7, 0.5)
    assert(store.`type` == "local" && store.rank == 0 && store.numWorkers == 1)
  }

  test("MXNet's names for types and for reading elements") {
    import ai.moxie.Base._
    val value: MXFloat = 3
    val array = NDArray.ones(Shape(1) ++ Shape(2), dtype = MX_REAL_TYPE) * value.toDouble
    assert(array.shape == Shape(1, 2) && array.dtype == DType.Float32)
    assert(array.internal.toIntArray.toList == List(3, 3))
    assert(array.internal.toByteArray.toList == List[Byte](3, 3))
  }
}
