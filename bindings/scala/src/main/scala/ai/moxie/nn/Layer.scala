package ai.moxie.nn

import scala.collection.immutable.ListMap

import ai.moxie._
import ai.moxie.optimizer.BuiltinOptimizer

/** A part of a network, with its parameters, that runs as it is called. */
abstract class Layer private[nn] () extends NativeResource with Chained {
  private[moxie] def peer: javaapi.Layer

  /** The first output. Arrays are computed at once, and symbols build a network. */
  def apply[T <: Tensor[T]](input: Tensor[T], more: T*): T = {
    val outputs = forward(input.asInstanceOf[T] +: more)
    outputs.tail.foreach(_.dispose())
    outputs.head
  }

  /** All outputs, such as a sequence and the last states of a recurrent layer. */
  def forward[T <: Tensor[T]](inputs: Seq[T]): IndexedSeq[T] =
    Java.seq(peer.forwardAll(Peers.of[javaapi.NDArray](inputs))).map(Peers.wrap[T])

  /** Fills the parameters that have no value, each as soon as an input has settled its shape. */
  def initialize(initializer: Initializer = new Xavier): this.type =
    initialize(initializer, Context.defaultCtx)

  /** Likewise, on this device. */
  def initialize(initializer: Initializer, ctx: Context): this.type =
    set(peer.initialize(initializer.peerForLayers, java.util.Map.of("device", ctx.toString)))

  /** Makes the layer run as one program, which is faster, or go back to single operators. */
  def compile(active: Boolean = true): this.type = set(peer.setCompiled(active))

  /** Its own and its children's, under names such as "0.weight". */
  def parameters: ListMap[String, Parameter] =
    ListMap(Java.pairs(peer.parameters).map { case (name, own) =>
      name -> new Parameter(own)
    }: _*)

  /** Writes the parameters as Gluon does. */
  def saveParameters(path: String): Unit = peer.saveParameters(path)

  def loadParameters(
      path: String, allowMissing: Boolean = false, allowExtra: Boolean = false): this.type =
    set(peer.loadParameters(path, allowMissing, allowExtra))

  /** Writes a checkpoint, which modules, predictors and MXNet load. */
  def saveCheckpoint(prefix: String, epoch: Int = 0, inputCount: Int = 1): Unit =
    peer.`export`(prefix, epoch, inputCount)
}

/** The usual layers and losses. `apply` has the rest, and all options. */
object Layer {
  private def of(made: javaapi.Layer): Layer = new Layer {
    private[moxie] val peer = made
  }

  /** A layer or loss by the name of Gluon's class, such as `Layer("LSTM", "hidden_size" -> 64)`. */
  def apply(kind: String, options: (String, Any)*): Layer =
    of(javaapi.Layer.create(kind, Java.options(options)))

  /** A layer whose parameters are the symbol's other variables. */
  def fromSymbol(symbol: Symbol, inputNames: String*): Layer =
    of(javaapi.Layer.of(symbol.peer, inputNames: _*))

  def sequential(layers: Layer*): Layer = of(javaapi.Layers.sequential(layers.map(_.peer): _*))
  def dense(units: Int, activation: String = "None"): Layer =
    of(javaapi.Layers.dense(units, activation))

  def conv2d(channels: Int, kernelSize: Int, stride: Int = 1, padding: Int = 0,
      activation: String = "None"): Layer =
    Layer("Conv2D", "channels" -> channels, "kernel_size" -> kernelSize, "strides" -> stride,
      "padding" -> padding, "activation" -> activation)

  def maxPool2d(size: Int = 2): Layer = of(javaapi.Layers.maxPool2d(size))
  def batchNorm(): Layer = of(javaapi.Layers.batchNorm)
  def dropout(rate: Double): Layer = of(javaapi.Layers.dropout(rate))
  def embedding(count: Int, size: Int): Layer = of(javaapi.Layers.embedding(count, size))
  def flatten(): Layer = of(javaapi.Layers.flatten)
  def lstm(hiddenSize: Int, layers: Int = 1): Layer = of(javaapi.Layers.lstm(hiddenSize, layers))
  def softmaxCrossEntropyLoss(): Layer = of(javaapi.Losses.softmaxCrossEntropy)
  def l2Loss(): Layer = of(javaapi.Losses.l2)
}

/** A layer of your own. Its forward pass is written once, and runs on arrays and on symbols. */
abstract class CustomLayer extends Layer {
  private[moxie] final val peer = new Bridge

  /** The outputs, given this layer's own parameters. It runs in a scope of its own, and what it
    * throws comes out of the call that ran it.
    */
  protected def compute[T <: Tensor[T]](inputs: IndexedSeq[T], parameters: Map[String, T]): Seq[T]

  /** Makes a layer that `compute` calls a part of this one, and returns it. */
  protected final def child[L <: Layer](name: String, layer: L): L = {
    peer.adopt(name, layer.peer)
    layer
  }

  /** Adds a parameter with the options shape, dtype, init, grad_req, lr_mult and wd_mult. */
  protected final def parameter(name: String, options: (String, Any)*): Parameter =
    new Parameter(peer.declare(name, options))

  private[moxie] final class Bridge extends javaapi.CustomLayer {
    def adopt(name: String, layer: javaapi.Layer): Unit = this.child(name, layer)
    def declare(name: String, options: Seq[(String, Any)]): javaapi.Parameter =
      this.parameter(name, Java.options(options))

    // The type arguments are erased, so those for arrays serve symbols too.
    protected def compute[P <: javaapi.Tensor[P]](inputs: java.util.List[P],
        parameters: java.util.Map[String, P]): java.util.List[P] = {
      def run[T <: Tensor[T]] = {
        val named = Java.pairs(parameters).map { case (name, value) =>
          name -> Peers.wrap[T](value)
        }
        Peers.of[P](CustomLayer.this.compute[T](Java.seq(inputs).map(Peers.wrap[T]), named.toMap))
      }
      Symbol.broadcasts.withValue(true)(run[NDArray])
    }
  }
}

/** Tensors of either kind, for and from the Java package. */
private object Peers {
  def of[P](tensors: Seq[NativeResource]): java.util.List[P] =
    Java.list(tensors.map(_.peer.asInstanceOf[P]))

  def wrap[T](peer: Any): T = (peer match {
    case symbol: javaapi.Symbol => new Symbol(symbol)
    case array                  => NDArray.of(array.asInstanceOf[javaapi.NDArray])
  }).asInstanceOf[T]
}

/** An array that a [[Layer]] learns. */
final class Parameter private[nn] (private[moxie] val peer: javaapi.Parameter)
    extends NativeResource {
  def value: NDArray = NDArray.of(peer.value)
  def value_=(array: NDArray): Unit = peer.setValue(array.peer)
  def grad: NDArray = NDArray.of(peer.gradient)

  /** Changes an option. A grad_req of "null" freezes the parameter. */
  def set(option: String, value: Any): Unit = peer.set(option, value)
}

/** Applies an optimizer to a layer's parameters, and keeps its state. */
final class Trainer(layer: Layer, optimizer: Optimizer) extends CompoundResource {
  private val builtin = BuiltinOptimizer.of(optimizer)
  private val rule = owned(builtin.open(None))
  private val trainer = owned(new javaapi.Trainer(layer.peer, rule))
  private var updates = 0

  /** Updates the parameters from the last backward pass, dividing gradients by the batch size. */
  def step(batchSize: Int, ignoreStaleGradients: Boolean = false): Unit = {
    updates += 1
    builtin.prepare(rule, updates)
    trainer.step(batchSize, ignoreStaleGradients)
  }

  /** With a distributed store, has each step apply the gradients of all workers. */
  def setKVStore(store: KVStore): Unit = { val _ = trainer.setKVStore(store.peer) }

  def saveStates(path: String): Unit = trainer.save(path)
  def loadStates(path: String): Unit = trainer.load(path)
}
