import ai.moxie.infer.javaapi.Predictor;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Shape;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.StringTokenizer;
import java.util.concurrent.Executors;

/**
 * Serves a checkpoint whose input is "data". POST to /predict the numbers of one or more examples,
 * between commas or spaces, and get {"outputs": [[...]]}, with a flat row for each output.
 *
 * <pre>
 * java PredictionService.java lenet 6 1,28,28 8080
 * curl --data-binary @pixels.txt http://127.0.0.1:8080/predict
 * </pre>
 */
public class PredictionService {
  private static final int MOST_BYTES = 8 << 20;
  private static final int MOST_EXAMPLES = 256;
  private static final int THREADS = 16;

  private final Predictor predictor;

  private PredictionService(Predictor predictor) {
    this.predictor = predictor;
  }

  private void handle(HttpExchange exchange) throws IOException {
    if (!exchange.getRequestURI().getPath().equals("/predict")) {
      reply(exchange, 404, "expected the path /predict");
    } else if (!exchange.getRequestMethod().equals("POST")) {
      exchange.getResponseHeaders().set("Allow", "POST");
      reply(exchange, 405, "expected a POST");
    } else {
      predict(exchange, exchange.getRequestBody().readNBytes(MOST_BYTES + 1));
    }
  }

  private void predict(HttpExchange exchange, byte[] body) throws IOException {
    if (body.length > MOST_BYTES) {
      reply(exchange, 413, "expected at most " + MOST_BYTES + " bytes");
      return;
    }
    try {
      float[][] input = {parse(new String(body, StandardCharsets.UTF_8))};
      reply(exchange, 200, toJson(predictor.predict(input)));
    } catch (IllegalArgumentException mistake) {
      reply(exchange, 400, mistake.getMessage());
    } catch (RuntimeException failure) {
      failure.printStackTrace();
      reply(exchange, 500, "the prediction failed");
    }
  }

  private float[] parse(String text) {
    StringTokenizer words = new StringTokenizer(text, ", \t\r\n\uFEFF");
    float[] numbers = new float[words.countTokens()];
    if (numbers.length > MOST_EXAMPLES * predictor.inputs().get(0).shape().count()) {
      throw new IllegalArgumentException("expected at most " + MOST_EXAMPLES + " examples");
    }
    for (int i = 0; i < numbers.length; i++) {
      try {
        numbers[i] = Float.parseFloat(words.nextToken());
      } catch (NumberFormatException error) {
        throw new IllegalArgumentException("item " + (i + 1) + " is not a number", error);
      }
    }
    return numbers;
  }

  private static String toJson(float[][] outputs) {
    StringJoiner json = new StringJoiner(", ", "{\"outputs\": [", "]}");
    for (float[] output : outputs) {
      StringJoiner row = new StringJoiner(", ", "[", "]");
      for (float value : output) {
        row.add(Float.isFinite(value) ? Float.toString(value) : "null");
      }
      json.add(row.toString());
    }
    return json.toString();
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    byte[] bytes = (text + "\n").getBytes(StandardCharsets.UTF_8);
    String type = status == 200 ? "application/json" : "text/plain; charset=utf-8";
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(status, bytes.length);
    try (OutputStream body = exchange.getResponseBody()) {
      body.write(bytes);
    }
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 4 && args.length != 5) {
      System.err.println(
          "usage: java PredictionService.java PREFIX EPOCH EXAMPLE_SHAPE PORT [HOST]");
      System.exit(2);
    }
    long[] batchOfOne =
        Arrays.stream(("1," + args[2]).split(",")).mapToLong(Long::parseLong).toArray();
    DataDesc input = new DataDesc("data", Shape.of(batchOfOne));
    Predictor predictor = new Predictor(args[0], Integer.parseInt(args[1]), input);

    // A client that stalls gives its thread back after so many seconds.
    System.setProperty("sun.net.httpserver.maxReqTime", "30");
    System.setProperty("sun.net.httpserver.maxRspTime", "60");
    System.setProperty("sun.net.httpserver.nodelay", "true");
    // The service checks no passwords, so only this machine can reach it unless you say otherwise.
    String host = args.length == 5 ? args[4] : "127.0.0.1";
    HttpServer server =
        HttpServer.create(new InetSocketAddress(host, Integer.parseInt(args[3])), 0);
    server.createContext("/", new PredictionService(predictor)::handle);
    server.setExecutor(Executors.newFixedThreadPool(THREADS));
    server.start();
    System.out.println("Serving http://" + host + ":" + server.getAddress().getPort() + "/predict");
  }
}
