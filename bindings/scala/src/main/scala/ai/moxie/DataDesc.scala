package ai.moxie

import scala.collection.immutable.ListMap
import scala.language.implicitConversions

import ai.moxie.DType.DType

/** Describes an input. The layout has a letter for each axis, unless it is undefined. */
final case class DataDesc(name: String, shape: Shape, dtype: DType = DType.Float32,
    layout: String = Layout.UNDEFINED) {
  @transient
  private[moxie] lazy val peer = new javaapi.DataDesc(name, shape.peer, DType.peerOf(dtype), layout)
  locally(peer) // checks the layout

  override def toString: String = peer.toString
}

object DataDesc {

  /** Where a layout has its N: 0 if it is undefined, and -1 if it has none. */
  def getBatchAxis(layout: Option[String]): Int = javaapi.DataDesc.getBatchAxis(layout.orNull)

  implicit def ListMap2Descs(shapes: ListMap[String, Shape]): IndexedSeq[DataDesc] =
    if (shapes == null) null else of(shapes)

  private[moxie] def of(shapes: Iterable[(String, Shape)]): IndexedSeq[DataDesc] =
    shapes.toVector.map { case (name, shape) => DataDesc(name, shape) }

  private[moxie] def shapes(inputs: IndexedSeq[DataDesc]): ListMap[String, Shape] =
    if (inputs == null) null else ListMap(inputs.map(input => input.name -> input.shape): _*)
}

/** Names for the order of an input's axes: batch, channel, height, width and time. */
object Layout {
  val UNDEFINED: String = javaapi.Layout.UNDEFINED
  val NCHW = "NCHW"
  val NHWC = "NHWC"
  val NTC = "NTC"
  val TNC = "TNC"
  val NT = "NT"
  val N = "N"
}
