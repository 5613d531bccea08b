package moxietests

import java.nio.file.{Files, Paths}

import ai.moxie._

class SparseSuite extends Suite {
  test("sparse arrays come from their parts, and give them back") {
    val x: SparseNDArray = SparseNDArray.csrMatrix(Array(5f, 7f), Array(2f, 0f), Array(0f, 1f, 2f),
      Shape(2, 3), Context.cpu())
    assert(x.sparseFormat == SparseFormat.CSR && !x.toDense.isSparse)
    assertClose(NDArray.dot(x, vector(1, 2, 3)), 15, 7)
    assertClose(x.getData, 5, 7)
    assertClose(x.getIndptr, 0, 1, 2)
    assertClose(SparseNDArray.retain(x.toSparse(), Array(1f)), 0, 0, 0, 7, 0, 0)
    val rows = SparseNDArray.rowSparseArray(vector(4), vector(1), Shape(3))
    assertClose(rows.getIndices, 1)
    assertFails("expected a csr array")(rows.getIndptr)
  }

  test("the profiler names operators") {
    assert(Profiler.profile(file("a.json"))(NDArray.tanh(vector(1))).contains("tanh"))
    Profiler.profilerSetConfig(Map("filename" -> file("b.json")))
    Profiler.profilerSetState("run")
    NDArray.exp(vector(1))
    Profiler.dumpProfile()
    assert(Files.readString(Paths.get(file("b.json"))).contains("exp"))
  }
}
