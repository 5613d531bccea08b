package ai.moxie

import java.io.IOException
import java.nio.file.{Files, Paths}

/** Pictures and tables of networks, with the shapes that follow from those of the inputs. */
object Visualization {

  /** A drawing in Graphviz's language. */
  final class Dot private[Visualization] (val source: String) {

    /** Writes the source to `path/fileName`, and has Graphviz draw it into `path/fileName.format`.
      */
    def render(
        engine: String = "dot", format: String = "pdf", fileName: String, path: String): Unit = {
      val file = Files.createDirectories(Paths.get(path)).resolve(fileName).toAbsolutePath
      Files.writeString(file, source)
      val status = new ProcessBuilder("dot", s"-K$engine", s"-T$format", "-O",
        file.toString).inheritIO.start.waitFor
      if (status != 0)
        throw new IOException(s"Graphviz could not draw $file: it ended with $status")
    }

    override def toString: String = source
  }

  /** A drawing, whose nodes have Graphviz's attributes `nodeAttrs`. */
  def plotNetwork(symbol: Symbol, title: String = "plot", shape: Map[String, Shape] = null,
      nodeAttrs: Map[String, String] = Map.empty, hideWeights: Boolean = true): Dot = {
    val style = Java.orEmpty(nodeAttrs).map { case (key, value) => s"node.$key" -> value }
    val options = Map[String, Any]("title" -> title, "hide_weights" -> hideWeights) ++ style
    new Dot(symbol.peer.toDot(inputs(shape), Java.options(options)))
  }

  /** A table of the layers, their shapes and their parameters. */
  def summary(symbol: Symbol, shape: Map[String, Shape] = null): String =
    symbol.peer.summary(inputs(shape))

  private def inputs(shapes: Map[String, Shape]) = Java.inputs(DataDesc.of(Java.orEmpty(shapes)))
}
