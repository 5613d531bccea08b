import ai.moxie.infer.javaapi.Classification;
import ai.moxie.infer.javaapi.ImageClassifier;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Shape;
import java.util.List;

/** Prints the three likeliest classes of each image. The model needs a synset.txt beside it. */
public class ClassifyImages {
  public static void main(String[] args) {
    if (args.length < 4) {
      System.err.println("usage: java ClassifyImages.java PREFIX EPOCH SIDE IMAGE...");
      System.exit(2);
    }
    int side = Integer.parseInt(args[2]);
    List<DataDesc> inputs = List.of(new DataDesc("data", Shape.of(1, 3, side, side)));
    List<String> paths = List.of(args).subList(3, args.length);
    try (ImageClassifier classifier =
        new ImageClassifier(args[0], inputs, List.of(Context.cpu()), Integer.parseInt(args[1]))) {
      List<List<Classification>> results =
          classifier.classifyImageBatch(ImageClassifier.loadInputBatch(paths), 3);
      for (int i = 0; i < paths.size(); i++) {
        System.out.println(paths.get(i) + ": " + results.get(i));
      }
    }
  }
}
