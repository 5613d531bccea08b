package ai.moxie.spark

import java.nio.charset.StandardCharsets.UTF_8

import org.apache.spark.ml.param.{Param, ParamMap}
import org.apache.spark.ml.util.{MLReader, MLWriter}
import org.json4s.JsonDSL._
import org.json4s.jackson.JsonMethods.{compact, parse}
import org.json4s.{DefaultFormats, Formats, JObject, JValue, jvalue2extractable, jvalue2monadic}

/** The folder of a saved model, which docs/formats.md describes. */
private object SavedModel {
  private val Version = 1

  /** Where a pipeline looks for the class of a stage. */
  private val MetadataFile = "metadata/part-00000"

  final class Writer(model: MoxieModel) extends MLWriter {
    // Spark's own deletes the old model before it writes the new one.
    override def save(path: String): Unit =
      new Store(sparkSession).writeFolder(path, shouldOverwrite)(saveImpl)

    override protected def saveImpl(path: String): Unit = {
      val network = model.network
      val settings = model.extractParamMap().toSeq.toList.sortBy(_.param.name).map { pair =>
        pair.param.name -> parse(pair.param.asInstanceOf[Param[Any]].jsonEncode(pair.value))
      }
      val metadata = ("class" -> classOf[MoxieModel].getName) ~
        ("timestamp" -> System.currentTimeMillis) ~
        ("sparkVersion" -> sparkSession.version) ~
        ("uid" -> model.uid) ~
        ("paramMap" -> JObject(settings)) ~
        ("defaultParamMap" -> JObject()) ~
        ("formatVersion" -> Version) ~
        ("dataName" -> network.dataName) ~
        ("featureShape" -> network.featureShape.toList)
      val store = new Store(sparkSession)
      store.write(s"$path/$MetadataFile", s"${compact(metadata)}\n".getBytes(UTF_8))
      store.write(s"$path/${Network.SymbolFile}", network.symbolJson.getBytes(UTF_8))
      store.write(s"$path/${Network.ParametersFile}", network.parameters)
    }
  }

  final class Reader extends MLReader[MoxieModel] {
    private implicit val formats: Formats = DefaultFormats

    override def load(path: String): MoxieModel = Store.blaming(path) {
      val store = new Store(sparkSession)
      def text(name: String) = new String(store.read(s"$path/$name"), UTF_8)
      val metadata = parse(text(MetadataFile))
      def field[A: Manifest](name: String): A = (metadata \ name).extractOpt[A].getOrElse {
        throw new IllegalArgumentException(s"expected a valid $name in $MetadataFile")
      }
      val (kind, wanted) = (field[String]("class"), classOf[MoxieModel].getName)
      require(kind == wanted, s"expected the class $wanted, found $kind")
      val version = field[Int]("formatVersion")
      require(version == Version, s"expected version $Version of the format, found $version")

      val network =
        new Network(text(Network.SymbolFile), store.read(s"$path/${Network.ParametersFile}"),
          field[String]("dataName"), field[List[Int]]("featureShape").toArray)
      val model = new MoxieModel(field[String]("uid"), network, Array.empty[Double])
      val settings = field[Map[String, JValue]]("paramMap").toList.map { case (name, value) =>
        val param = model.getParam(name)
        param -> param.jsonDecode(compact(value))
      }
      model.copy(ParamMap(settings: _*))
    }
  }
}
