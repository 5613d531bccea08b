import ai.moxie.infer.javaapi.Predictor;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Finds the answer to a question in a passage, with a model like BERT. Its three inputs are the
 * tokens, their segments and their count; it scores each token as the answer's start and end. The
 * vocabulary has a token on each line. For brevity, rare words are not split into pieces.
 */
public class AnswerQuestion {
  private static final int LENGTH = 384;

  private static List<String> words(String text) {
    return List.of(
        text.toLowerCase(Locale.ROOT).replaceAll("\\p{Punct}", " $0 ").strip().split("\\s+"));
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 5) {
      System.err.println(
          "usage: java AnswerQuestion.java PREFIX EPOCH VOCABULARY QUESTION PASSAGE");
      System.exit(2);
    }
    List<String> tokens = new ArrayList<>(List.of("[CLS]"));
    tokens.addAll(words(args[3]));
    tokens.add("[SEP]");
    int passage = tokens.size();
    tokens.addAll(words(args[4]));
    tokens.add("[SEP]");
    if (tokens.size() > LENGTH) {
      throw new IllegalArgumentException(
          "expected at most " + LENGTH + " tokens, found " + tokens.size());
    }

    List<String> vocabulary = Files.readAllLines(Path.of(args[2]));
    float[][] input = {new float[LENGTH], new float[LENGTH], {tokens.size()}};
    for (int i = 0; i < tokens.size(); i++) {
      input[0][i] =
          vocabulary.indexOf(vocabulary.contains(tokens.get(i)) ? tokens.get(i) : "[UNK]");
      input[1][i] = i < passage ? 0 : 1;
    }
    try (Predictor predictor =
        new Predictor(
            args[0],
            Integer.parseInt(args[1]),
            new DataDesc("data0", Shape.of(1, LENGTH)),
            new DataDesc("data1", Shape.of(1, LENGTH)),
            new DataDesc("data2", Shape.of(1)))) {
      float[] scores = predictor.predict(input)[0];
      int start = best(scores, 0, passage, tokens.size() - 1);
      int end = best(scores, 1, start, tokens.size() - 1);
      System.out.println(String.join(" ", tokens.subList(start, end + 1)));
    }
  }

  private static int best(float[] pairs, int column, int from, int until) {
    int best = from;
    for (int i = from; i < until; i++) {
      best = pairs[2 * i + column] > pairs[2 * best + column] ? i : best;
    }
    return best;
  }
}
