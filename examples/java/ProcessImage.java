import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.Image;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.ResourceScope;
import java.util.Arrays;

/** Prepares a photo as most ImageNet models expect it, and prints each channel's mean. */
public class ProcessImage {
  private static NDArray prepare(String path) {
    try (ResourceScope scope = new ResourceScope()) {
      NDArray middle =
          Image.fixedCrop(Image.imResize(Image.imRead(path), 256, 256), 16, 16, 224, 224);
      NDArray mean = NDArray.of(new float[] {0.485f, 0.456f, 0.406f});
      NDArray deviation = NDArray.of(new float[] {0.229f, 0.224f, 0.225f});
      NDArray scaled = middle.asType(DType.FLOAT32).div(255).subtract(mean).div(deviation);
      return scope.keep(Ops.transpose(scaled).axes(2, 0, 1).get().reshape(1, 3, 224, 224));
    }
  }

  public static void main(String[] args) {
    if (args.length != 1) {
      System.err.println("usage: java ProcessImage.java IMAGE");
      System.exit(2);
    }
    try (NDArray batch = prepare(args[0])) {
      System.out.println(Arrays.toString(Ops.mean(batch).axis(0, 2, 3).get().toArray()));
    }
  }
}
