package ai.moxie.spark

import org.apache.spark.ml.linalg.SQLDataTypes
import org.apache.spark.ml.param.shared.{HasFeaturesCol, HasOutputCol, HasPredictionCol}
import org.apache.spark.ml.param.{IntParam, ParamValidators}
import org.apache.spark.sql.types.{DoubleType, StructField, StructType}

/** The settings that an estimator hands on to its model. */
trait MoxieParams extends HasFeaturesCol with HasOutputCol with HasPredictionCol {
  final val predictionBatchSize = new IntParam(this, "predictionBatchSize",
    "the rows that a task scores at once", ParamValidators.gt(0))

  setDefault(outputCol -> "output", predictionBatchSize -> 128)

  final def getPredictionBatchSize: Int = $(predictionBatchSize)

  /** The schema after scoring. A column whose name is empty is left out. */
  private[spark] def scoredSchema(schema: StructType): StructType = {
    NumberColumn.locate($(featuresCol), schema)
    List($(outputCol) -> SQLDataTypes.VectorType, $(predictionCol) -> DoubleType)
      .filter(_._1.nonEmpty)
      .foldLeft(schema) { case (fields, (name, kind)) =>
        if (fields.fieldNames.exists(_.equalsIgnoreCase(name)))
          NumberColumn.fail(name, "a new name for a result", "one that is taken")
        fields.add(StructField(name, kind, nullable = false))
      }
  }
}
