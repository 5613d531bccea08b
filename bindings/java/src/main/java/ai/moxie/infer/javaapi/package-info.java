/**
 * Prediction, classification and detection with saved models. Any number of threads may share each
 * object, and a batch may have any size.
 */
package ai.moxie.infer.javaapi;
