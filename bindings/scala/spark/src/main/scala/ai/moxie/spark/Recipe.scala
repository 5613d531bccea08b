package ai.moxie.spark

import scala.jdk.CollectionConverters._

import ai.moxie.{ResourceScope, javaapi}

/** A variable of the network, the column that feeds it, and the shape of one row's numbers. */
private final case class Input(name: String, column: String, shape: Array[Int]) {
  def batchShape(rows: Int): javaapi.Shape = new javaapi.Shape(rows +: shape: _*)
  def reader: NumberColumn = NumberColumn(column, batchShape(1).product)
}

/** All that a process needs to make the module that is being trained. */
private final case class Recipe(symbolJson: String, features: Input, label: Option[Input],
    fixedNames: Array[String], metric: Option[String]) {
  def inputs: List[Input] = features :: label.toList
  def columns: List[NumberColumn] = inputs.map(_.reader)

  def module(device: javaapi.Context): javaapi.Module = javaapi.Module
    .builder(javaapi.Symbol.fromJson(symbolJson))
    .dataNames(features.name)
    .labelNames(label.map(_.name).toList: _*)
    .fixedNames(fixedNames: _*)
    .contexts(device)
    .build()
    .bind(inputs.map(each => new javaapi.DataDesc(each.name, each.batchShape(Input.Rows))).asJava)
}

private object Input {

  /** The size of a batch that only serves to find shapes. An axis of 1 could be anything. */
  val Rows = 2
}

private object Recipe {

  /** Finds the label's shape from that of the features. */
  def apply(symbolJson: String, features: Input, labelName: Option[String], labelColumn: String,
      fixedNames: Array[String], metric: Option[String]): Recipe = ResourceScope.using() {
    val symbol = javaapi.Symbol.fromJson(symbolJson)
    val names = symbol.listArguments
    require(names.contains(features.name),
      s"expected a dataName among $names, found ${features.name}")
    metric.foreach(javaapi.Metric.create(_))

    def misfit(why: String) = NumberColumn.fail(features.column, "a shape that fits the network",
      s"${features.shape.mkString("(", ",", ")")}: $why")
    val shapes =
      try symbol.inferShape(Map(features.name -> features.batchShape(Input.Rows)).asJava).arguments
      catch { case error: javaapi.MoxieException => misfit(error.getMessage) }
    val label = labelName.map { name =>
      val shape = Option(shapes.get(names.indexOf(name)))
        .filter(_.head == Input.Rows)
        .getOrElse(misfit(s"it does not give $name a row for each example"))
      Input(name, labelColumn, shape.toArray.tail)
    }
    Recipe(symbolJson, features, label, fixedNames, metric)
  }
}
