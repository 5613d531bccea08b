import java.net.InetSocketAddress
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.Executors

import scala.util.Try
import scala.util.control.NonFatal

import com.sun.net.httpserver.{HttpExchange, HttpServer}

import ai.moxie.infer.Predictor
import ai.moxie.{DataDesc, Shape}

/** Serves a checkpoint whose input is "data". POST to /predict the numbers of one or more examples,
  * between commas or spaces, and get a JSON object whose "outputs" has a flat row for each output.
  * {{{
  * scala PredictionService.scala lenet 6 1,28,28 8080
  * curl --data-binary @pixels.txt http://127.0.0.1:8080/predict
  * }}}
  */
object PredictionService {
  private val MostBytes = 8 << 20
  private val MostExamples = 256
  private val Threads = 16

  private final class Service(predictor: Predictor, example: Shape) {
    def answer(exchange: HttpExchange): (Int, String) =
      if (exchange.getRequestURI.getPath != "/predict") 404 -> "expected the path /predict"
      else if (exchange.getRequestMethod != "POST") 405 -> "expected a POST"
      else predict(exchange.getRequestBody.readNBytes(MostBytes + 1))

    private def predict(body: Array[Byte]) =
      try {
        if (body.length > MostBytes) 413 -> s"expected at most $MostBytes bytes"
        else 200 -> toJson(predictor.predict(Vector(parse(new String(body, UTF_8)))))
      } catch {
        case mistake: IllegalArgumentException => 400 -> mistake.getMessage
        case NonFatal(failure) =>
          failure.printStackTrace()
          500 -> "the prediction failed"
      }

    private def parse(text: String): Array[Float] = {
      val words =
        "[^,\\s\ufeff]+".r.findAllIn(text).take(MostExamples * example.product + 1).toArray
      require(words.length <= MostExamples * example.product,
        s"expected at most $MostExamples examples")
      Array.tabulate(words.length) { i =>
        Try(words(i).toFloat).getOrElse(
          throw new IllegalArgumentException(s"item ${i + 1} is not a number"))
      }
    }
  }

  private def toJson(outputs: Seq[Array[Float]]): String = {
    def number(value: Float) = if (java.lang.Float.isFinite(value)) value.toString else "null"
    outputs.map(_.map(number).mkString("[", ", ", "]")).mkString("""{"outputs": [""", ", ", "]}")
  }

  private def reply(exchange: HttpExchange, status: Int, text: String): Unit = {
    val bytes = s"$text\n".getBytes(UTF_8)
    val kind = if (status == 200) "application/json" else "text/plain; charset=utf-8"
    exchange.getResponseHeaders.set("Content-Type", kind)
    exchange.getResponseHeaders.set("Allow", "POST")
    exchange.sendResponseHeaders(status, bytes.length.toLong)
    try exchange.getResponseBody.write(bytes)
    finally exchange.close()
  }

  def main(args: Array[String]): Unit = {
    if (args.length != 4 && args.length != 5) {
      Console.err.println(
        "usage: scala PredictionService.scala PREFIX EPOCH EXAMPLE_SHAPE PORT [HOST]")
      sys.exit(2)
    }
    val example = Shape(1 +: args(2).split(",").toVector.map(_.toInt))
    val predictor =
      new Predictor(args(0), Vector(DataDesc("data", example)), epoch = Some(args(1).toInt))
    val service = new Service(predictor, example)

    // A client that stalls gives its thread back after so many seconds.
    sys.props("sun.net.httpserver.maxReqTime") = "30"
    sys.props("sun.net.httpserver.maxRspTime") = "60"
    sys.props("sun.net.httpserver.nodelay") = "true"
    // The service checks no passwords, so only this machine can reach it unless you say otherwise.
    val host = args.lift(4).getOrElse("127.0.0.1")
    val server = HttpServer.create(new InetSocketAddress(host, args(3).toInt), 0)
    server.createContext("/").setHandler { exchange =>
      val (status, text) = service.answer(exchange)
      reply(exchange, status, text)
    }
    server.setExecutor(Executors.newFixedThreadPool(Threads))
    server.start()
    println(s"Serving http://$host:${server.getAddress.getPort}/predict")
  }
}
