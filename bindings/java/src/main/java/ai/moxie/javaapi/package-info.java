/**
 * Arrays, networks and training.
 *
 * <p>Objects that hold native memory are {@link ai.moxie.javaapi.NativeResource}s, which the
 * garbage collector frees unless a {@link ai.moxie.javaapi.ResourceScope} does so sooner. Errors
 * are unchecked.
 */
package ai.moxie.javaapi;
