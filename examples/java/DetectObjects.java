import ai.moxie.infer.javaapi.ObjectDetector;
import ai.moxie.infer.javaapi.ObjectDetectorOutput;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Image;
import ai.moxie.javaapi.Shape;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;

/** Prints the five likeliest objects that an SSD finds, and draws them on a copy of the image. */
public class DetectObjects {
  public static void main(String[] args) throws IOException {
    if (args.length != 5) {
      System.err.println("usage: java DetectObjects.java PREFIX EPOCH SIDE IMAGE OUTPUT.png");
      System.exit(2);
    }
    int side = Integer.parseInt(args[2]);
    List<DataDesc> inputs = List.of(new DataDesc("data", Shape.of(1, 3, side, side)));
    BufferedImage image = ObjectDetector.loadImageFromFile(args[3]);
    try (ObjectDetector detector =
        new ObjectDetector(args[0], inputs, List.of(Context.cpu()), Integer.parseInt(args[1]))) {
      for (ObjectDetectorOutput found : detector.imageObjectDetect(image, 5).get(0)) {
        System.out.println(found);
        Map<String, Integer> box =
            Map.of(
                "xmin", Math.round(found.getXMin() * image.getWidth()),
                "xmax", Math.round(found.getXMax() * image.getWidth()),
                "ymin", Math.round(found.getYMin() * image.getHeight()),
                "ymax", Math.round(found.getYMax() * image.getHeight()));
        Image.drawBoundingBox(image, List.of(box), List.of(found.getClassName()));
      }
    }
    ImageIO.write(image, "png", new File(args[4]));
  }
}
