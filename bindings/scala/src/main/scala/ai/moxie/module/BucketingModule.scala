package ai.moxie.module

import ai.moxie._

/** Runs each batch on the symbol of its `bucketKey`. All buckets share the parameters.
  *
  * @param symGen
  *   gives a key's symbol, data names and label names, and is asked once for each key
  * @param defaultBucketKey
  *   that of the bucket that has every parameter, and is bound and saved
  */
class BucketingModule(symGen: AnyRef => (Symbol, IndexedSeq[String], IndexedSeq[String]),
    defaultBucketKey: AnyRef, contexts: Array[Context] = Context.cpu(),
    workLoadList: Option[IndexedSeq[Float]] = None, fixedParamNames: Option[Set[String]] = None,
    precision: DType.DType = DType.Float32)
    extends BaseModule {
  private val default = {
    val (symbol, data, labels) = symGen(defaultBucketKey)
    owned(new Module(symbol, data, labels, contexts, workLoadList, fixedParamNames, precision))
  }

  // The library knows a key by its position here.
  private var keys = Vector(defaultBucketKey)
  private var selected = defaultBucketKey

  def getSymbol: Symbol = default.getSymbol
  def dataNames: IndexedSeq[String] = default.dataNames
  private[module] def labelNames = default.labelNames

  /** Chooses the bucket for batches without a key. Their shapes are taken from the batches. */
  def switchBucket(bucketKey: AnyRef, dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]] = None): Unit = selected = bucketKey

  private[module] def build(wiring: Wiring) = javaapi.Module.bucketing(default.build(wiring), 0,
    position => symGen(keys(position.toInt))._1.peer)

  override private[module] def inBucket(batch: javaapi.DataBatch, key: AnyRef) = {
    val chosen = Option(key).getOrElse(selected)
    if (!keys.contains(chosen)) keys :+= chosen
    batch.inBucket(keys.indexOf(chosen).toLong)
  }
}
