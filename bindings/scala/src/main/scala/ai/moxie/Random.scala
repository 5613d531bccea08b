package ai.moxie

/** Random arrays: new ones of a shape, or written into `out`. */
object Random {

  /** Seeds initializers, shuffling, dropout and the samplers. */
  def seed(seedState: Int): Unit = javaapi.Moxie.seed(seedState)

  def uniform(low: Float, high: Float, shape: Shape = null, ctx: Context = null,
      out: NDArray = null): NDArray =
    draw("_random_uniform", "low" -> low, "high" -> high)(shape, ctx, out)

  def normal(loc: Float, scale: Float, shape: Shape = null, ctx: Context = null,
      out: NDArray = null): NDArray =
    draw("_random_normal", "loc" -> loc, "scale" -> scale)(shape, ctx, out)

  private def draw(op: String, parameters: (String, Any)*)(shape: Shape, ctx: Context,
      out: NDArray) = {
    require((shape == null) != (out == null), "expected either a shape or an array as out")
    val into = Option(out).getOrElse(NDArray.empty(shape, ctx))
    Calls
      .onArrays(op, Nil, parameters :+ ("shape" -> into.shape) :+ ("dtype" -> into.dtype),
        List(into))
      .get
  }
}
