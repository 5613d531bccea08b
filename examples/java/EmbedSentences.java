import ai.moxie.javaapi.Checkpoint;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.ResourceScope;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Serves sentence embeddings from a model like all-MiniLM-L6-v2. POST a text, and get a vector of
 * length 1; the dot product of two says how alike their texts are. Hugging Face has both files in
 * Xenova/all-MiniLM-L6-v2.
 *
 * <pre>
 * java EmbedSentences.java onnx/model.onnx vocab.txt 8080
 * curl --data-binary 'A cat sat on the mat.' http://127.0.0.1:8080/
 * </pre>
 */
public class EmbedSentences {
  private static final int MOST_BYTES = 1 << 16;
  private static final int MOST_TOKENS = 256;
  private static final int LONGEST_WORD = 100;

  private final Module module;
  private final Map<String, Integer> vocabulary = new HashMap<>();

  private EmbedSentences(String modelFile, String vocabularyFile) throws IOException {
    try (Checkpoint model = Checkpoint.loadOnnx(modelFile)) {
      module =
          Module.builder(model.symbol())
              .dataNames("input_ids", "attention_mask", "token_type_ids")
              .build()
              .setParams(model.params(), false, false);
    }
    List<String> tokens = Files.readAllLines(Path.of(vocabularyFile));
    for (int i = 0; i < tokens.size(); i++) {
      vocabulary.put(tokens.get(i), i);
    }
  }

  /** Cuts a word into the longest pieces that the vocabulary has. */
  private List<String> pieces(String word) {
    List<String> pieces = new ArrayList<>();
    for (int start = 0; start < word.length(); ) {
      String mark = start == 0 ? "" : "##";
      int end = word.length() <= LONGEST_WORD ? word.length() : start;
      while (end > start && !vocabulary.containsKey(mark + word.substring(start, end))) {
        end--;
      }
      if (end == start) {
        return List.of("[UNK]");
      }
      pieces.add(mark + word.substring(start, end));
      start = end;
    }
    return pieces;
  }

  private long[] tokenize(String text) {
    String plain =
        Normalizer.normalize(text.toLowerCase(Locale.ROOT), Normalizer.Form.NFD)
            .replaceAll("[\\p{Mn}\\p{Cf}]", "")
            .replaceAll("[\\p{P}\\p{Punct}\\p{IsHan}]", " $0 ");
    List<String> tokens = new ArrayList<>(List.of("[CLS]"));
    for (String word : plain.split("(?U)\\s+")) {
      tokens.addAll(pieces(word));
    }
    tokens.subList(Math.min(tokens.size(), MOST_TOKENS - 1), tokens.size()).clear();
    tokens.add("[SEP]");
    return tokens.stream().mapToLong(vocabulary::get).toArray();
  }

  @SuppressWarnings("try")
  private float[] embed(String text) {
    long[] tokens = tokenize(text);
    int count = tokens.length;
    try (ResourceScope scope = new ResourceScope()) {
      float[] states =
          module
              .predict(
                  NDArray.of(tokens, 1, count), NDArray.ones(1, count), NDArray.zeros(1, count))
              .toArray();
      float[] sum = new float[states.length / count];
      for (int i = 0; i < states.length; i++) {
        sum[i % sum.length] += states[i];
      }
      double squares = 0;
      for (float value : sum) {
        squares += value * value;
      }
      for (int i = 0; i < sum.length; i++) {
        sum[i] /= (float) Math.sqrt(squares);
      }
      return sum;
    }
  }

  private void handle(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readNBytes(MOST_BYTES + 1);
    boolean isValid = exchange.getRequestMethod().equals("POST") && body.length <= MOST_BYTES;
    String text =
        isValid
            ? Arrays.toString(embed(new String(body, StandardCharsets.UTF_8)))
            : "\"expected a POST of at most " + MOST_BYTES + " bytes\"";
    byte[] reply = (text + "\n").getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(isValid ? 200 : 400, reply.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(reply);
    }
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 3) {
      System.err.println("usage: java EmbedSentences.java MODEL.onnx VOCABULARY PORT");
      System.exit(2);
    }
    EmbedSentences service = new EmbedSentences(args[0], args[1]);
    System.setProperty("sun.net.httpserver.maxReqTime", "30");
    // It takes one text at a time, on all cores, and only from this machine.
    HttpServer server =
        HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[2])), 0);
    server.createContext("/", service::handle);
    server.start();
    System.out.println("Serving http://127.0.0.1:" + server.getAddress().getPort() + "/");
  }
}
