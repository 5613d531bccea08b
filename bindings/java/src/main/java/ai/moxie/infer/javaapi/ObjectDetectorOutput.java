package ai.moxie.infer.javaapi;

import java.util.Arrays;

/** An object that was found. Its edges are fractions of the image's width and height. */
public class ObjectDetectorOutput extends Classification {
  private final float[] edges;

  /** Makes one from its score, xmin, ymin, xmax and ymax. */
  public ObjectDetectorOutput(String className, float[] values) {
    super(className, values[0]);
    edges = new float[] {values[1], values[2], values[3], values[4]};
  }

  /** Returns the left edge. */
  public float getXMin() {
    return edges[0];
  }

  /** Returns the top edge. */
  public float getYMin() {
    return edges[1];
  }

  /** Returns the right edge. */
  public float getXMax() {
    return edges[2];
  }

  /** Returns the bottom edge. */
  public float getYMax() {
    return edges[3];
  }

  @Override
  public String toString() {
    return super.toString() + " " + Arrays.toString(edges);
  }
}
