package ai.moxie

/** Gives parameters their first values, in the way that the end of each one's name asks for. */
abstract class Initializer {
  def apply(name: String, arr: NDArray): Unit =
    if (name.startsWith("upsampling")) initBilinear(name, arr)
    else if (name.endsWith("weight")) initWeight(name, arr)
    else if (name.endsWith("bias")) initBias(name, arr)
    else if (name.endsWith("gamma")) initGamma(name, arr)
    else if (name.endsWith("beta")) initBeta(name, arr)
    else if (name.endsWith("moving_mean")) initZero(name, arr)
    else if (name.endsWith("moving_var")) initOne(name, arr)
    else initDefault(name, arr)

  protected def initWeight(name: String, arr: NDArray): Unit
  protected def initBias(name: String, arr: NDArray): Unit = initZero(name, arr)
  protected def initGamma(name: String, arr: NDArray): Unit = initOne(name, arr)
  protected def initBeta(name: String, arr: NDArray): Unit = initZero(name, arr)
  protected def initZero(name: String, arr: NDArray): Unit = arr.set(0)
  protected def initOne(name: String, arr: NDArray): Unit = arr.set(1)
  protected def initBilinear(name: String, arr: NDArray): Unit = draw("bilinear")(arr)

  /** Knows a few more endings, such as running_var. Any other is an error. */
  protected def initDefault(name: String, arr: NDArray): Unit =
    javaapi.Initializer.create("zeros", Java.map(Nil)).init(name, arr.peer)

  private[moxie] def draw(kind: String, options: (String, Any)*)(arr: NDArray): Unit =
    javaapi.Initializer.create(kind, Java.options(options)).init("weight", arr.peer)

  private[moxie] def peer: javaapi.Initializer = (name, array) => apply(name, NDArray.lent(array))

  /** A layer fills its biases and the like itself, and has all else drawn as weights. */
  private[moxie] def peerForLayers: javaapi.Initializer =
    (name, array) => initWeight(name, NDArray.lent(array))
}

/** Weights within `scale` of 0. */
class Uniform(protected val scale: Float = 0.07f) extends Initializer {
  def initWeight(name: String, arr: NDArray): Unit = draw("uniform", "scale" -> scale)(arr)
}

/** Normal weights with a mean of 0. */
class Normal(protected val sigma: Float = 0.01f) extends Initializer {
  def initWeight(name: String, arr: NDArray): Unit = draw("normal", "sigma" -> sigma)(arr)
}

/** Weights whose scale is the root of `magnitude` over their layer's fan.
  *
  * @param rndType
  *   "uniform" or "gaussian"
  * @param factorType
  *   which fan: "avg", "in" or "out"
  */
class Xavier(protected val rndType: String = "uniform", protected val factorType: String = "avg",
    protected val magnitude: Float = 3)
    extends Initializer {
  def initWeight(name: String, arr: NDArray): Unit =
    draw("xavier", "rnd_type" -> rndType, "factor_type" -> factorType, "magnitude" -> magnitude)(
      arr)
}

/** The first regular expression that is found in a name chooses its initializer. */
class Mixed(protected val patterns: List[String], protected val initializers: List[Initializer])
    extends Initializer {
  require(patterns.size == initializers.size,
    s"expected an initializer for each of ${patterns.size} patterns, found ${initializers.size}")

  override def apply(name: String, arr: NDArray): Unit = {
    val chosen = patterns.indexWhere(_.r.findFirstIn(name).isDefined)
    require(chosen >= 0,
      s"expected a name that matches one of ${patterns.mkString(", ")}, found $name")
    initializers(chosen)(name, arr)
  }

  def initWeight(name: String, arr: NDArray): Unit = apply(name, arr)
}
