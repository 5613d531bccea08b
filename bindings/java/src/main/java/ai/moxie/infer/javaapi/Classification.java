package ai.moxie.infer.javaapi;

/** A class, and the model's score for it. */
public class Classification {
  private final String className;
  private final float probability;

  /** Makes one. */
  public Classification(String className, float probability) {
    this.className = className;
    this.probability = probability;
  }

  /** Returns the class's line of synset.txt. */
  public String getClassName() {
    return className;
  }

  /** Returns the model's output, which is a probability if the model ends in a softmax. */
  public float getProbability() {
    return probability;
  }

  @Override
  public String toString() {
    return className + " " + probability;
  }
}
