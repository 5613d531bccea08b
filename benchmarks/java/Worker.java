import ai.moxie.infer.javaapi.Predictor;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.Shape;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;

/**
 * A contestant in Java, which speaks as worker.py does, and predicts for a batch of one. Arguments:
 * ENGINE SETTINGS CASE FOLDER PREFIX
 */
public class Worker {
  private static final double WARM_UP_SECONDS = 3;

  /** Takes the input from a float[], and returns the output in one. */
  private interface Run {
    float[] on(float[] input) throws OrtException;
  }

  private static Run moxie(String prefix, long[] shape) {
    Predictor predictor = new Predictor(prefix, 0, new DataDesc("data", Shape.of(shape)));
    return input -> predictor.predict(new float[][] {input})[0];
  }

  private static FloatBuffer direct(int count) {
    return ByteBuffer.allocateDirect(count * Float.BYTES)
        .order(ByteOrder.nativeOrder())
        .asFloatBuffer();
  }

  /** With an input tensor that is made once, which is faster than one for each call. */
  private static Run onnxRuntime(String prefix, long[] shape, int count, boolean hasOneThread)
      throws OrtException {
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    OrtSession.SessionOptions options = new OrtSession.SessionOptions();
    options.setIntraOpNumThreads(hasOneThread ? 1 : Runtime.getRuntime().availableProcessors());
    OrtSession session = environment.createSession(prefix + ".onnx", options);
    FloatBuffer buffer = direct(count);
    Map<String, OnnxTensor> inputs =
        Map.of("data", OnnxTensor.createTensor(environment, buffer, shape));
    return input -> {
      buffer.clear().put(input);
      try (OrtSession.Result result = session.run(inputs)) {
        return ((OnnxTensor) result.get(0)).getFloatBuffer().array();
      }
    };
  }

  /** The elements are the end of a .npy file. */
  private static float[] readInput(Path file, int count) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
    float[] input = new float[count];
    bytes.position(bytes.limit() - count * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().get(input);
    return input;
  }

  private static long memoryMib(String field) throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split(field + ":\\s*")[1].split(" ")[0]) / 1024;
  }

  private static double secondsPerCall(Run run, float[] input, double seconds) throws OrtException {
    long start = System.nanoTime();
    long calls = 0;
    double elapsed;
    do {
      run.on(input);
      calls++;
      elapsed = (System.nanoTime() - start) / 1e9;
    } while (elapsed < seconds);
    return elapsed / calls;
  }

  public static void main(String[] args) throws IOException, OrtException {
    long[] shape =
        Files.readAllLines(Path.of(args[3], "shape.txt")).stream()
            .mapToLong(Long::parseLong)
            .toArray();
    float[] input = readInput(Path.of(args[3], "data.npy"), Shape.of(shape).product());
    boolean isMoxie = args[0].equals("moxie-java");
    String version = isMoxie ? Moxie.version() : OrtEnvironment.getEnvironment().getVersion();
    long importsMib = memoryMib("VmRSS");
    Run run =
        isMoxie
            ? moxie(args[4], shape)
            : onnxRuntime(args[4], shape, input.length, args[1].equals("one thread"));
    secondsPerCall(run, input, WARM_UP_SECONDS);
    System.out.printf(
        Locale.ROOT,
        "{\"version\": \"%s\", \"imports_mib\": %d, \"output\": [%s]}%n",
        version,
        importsMib,
        Arrays.toString(run.on(input)));

    BufferedReader turns =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = turns.readLine(); line != null; line = turns.readLine()) {
      double seconds = secondsPerCall(run, input, Double.parseDouble(line));
      System.out.printf(
          Locale.ROOT,
          "{\"seconds_per_call\": %s, \"peak_mib\": %d}%n",
          seconds,
          memoryMib("VmHWM"));
    }
  }
}
