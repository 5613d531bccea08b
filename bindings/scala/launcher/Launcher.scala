package ai.moxie.launcher

import java.io.File
import java.lang.invoke.{MethodHandles, MethodType}
import java.lang.reflect.Modifier

import scala.reflect.internal.util.AbstractFileClassLoader
import scala.reflect.io.{AbstractFile, VirtualDirectory}
import scala.tools.nsc.reporters.{ConsoleReporter, StoreReporter}
import scala.tools.nsc.{Global, MainGenericRunner, Settings}

/** The `scala` command. It compiles a source file in memory and runs it in this JVM. Scala's own
  * runner, which gets every other command line, refuses a file with a package.
  */
object Launcher {
  private val ScriptObject = "Main"

  def main(args: Array[String]): Unit =
    if (args.headOption.exists(_.endsWith(".scala"))) run(args.head, args.tail)
    else MainGenericRunner.main("-usejavacp" +: args)

  private def run(file: String, args: Array[String]): Unit = {
    if (!new File(file).isFile) fail(s"expected a source file, found nothing at $file")
    val classes = new VirtualDirectory("classes", None)
    compile(file, classes)
    val loader = new AbstractFileClassLoader(classes, getClass.getClassLoader)
    val program = mainClass(file, classNames(classes).map(loader.loadClass))
    Thread.currentThread.setContextClassLoader(loader)
    val signature = MethodType.methodType(classOf[Unit], classOf[Array[String]])
    // Unlike reflection, a handle leaves the program's exceptions as they are.
    MethodHandles.publicLookup.findStatic(program, "main", signature).invoke(args)
  }

  private def compile(file: String, classes: VirtualDirectory): Unit = {
    val settings = new Settings
    settings.processArgumentString("-usejavacp -encoding UTF-8 -Wconf:any:silent")
    settings.outputDirs.setSingleOutput(classes)
    val compiler = new Global(settings, new ConsoleReporter(settings))
    val run = new compiler.Run
    if (hasStatements(compiler, file)) settings.script.value = ScriptObject
    run.compile(List(file))
    if (compiler.reporter.hasErrors) fail(s"$file does not compile")
  }

  /** Whether the file parses only as a script, which the compiler then wraps in an object. */
  private def hasStatements(compiler: Global, file: String): Boolean = {
    val console = compiler.reporter
    val trial = new StoreReporter(compiler.settings)
    compiler.reporter = trial
    compiler.newUnitParser(new compiler.CompilationUnit(compiler.getSourceFile(file))).parse()
    compiler.reporter = console
    trial.infos.exists(_.msg.startsWith("expected class or object definition"))
  }

  private def classNames(folder: AbstractFile): List[String] = folder.toList.flatMap { entry =>
    if (entry.isDirectory) classNames(entry).map(name => s"${entry.name}.$name")
    else List(entry.name.stripSuffix(".class"))
  }

  /** Of several that have a `main`, that named as the file. */
  private def mainClass(file: String, classes: List[Class[_]]): Class[_] = {
    val stem = new File(file).getName.stripSuffix(".scala")
    val found = classes.filter(_.getDeclaredMethods.exists { method =>
      method.getName == "main" && Modifier.isStatic(method.getModifiers)
    })
    found.find(each => found.size == 1 || each.getSimpleName == stem).getOrElse {
      fail(s"$file: expected one object with a main method, found ${found.size}")
    }
  }

  private def fail(message: String): Nothing = {
    System.err.println(s"scala: $message")
    sys.exit(1)
  }
}
