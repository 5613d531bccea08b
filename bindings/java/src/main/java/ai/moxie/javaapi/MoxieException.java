package ai.moxie.javaapi;

/** An error of the engine. The message names the operator or file, and what was wrong. */
public class MoxieException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public MoxieException(String message) {
    super(message);
  }
}
