# Java and Scala, which Maven builds together.

# The one on the PATH knows the site's proxies and certificates, so it comes before our own.
JDK ?= $(or $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))),$(abspath .deps/jvm/lib/jvm))
MAVEN = JAVA_HOME=$(JDK) .deps/jvm/bin/mvn --batch-mode --quiet --file bindings/pom.xml \
  -Drevision=$(file <VERSION) -Dmoxie.build=$(abspath $(BUILD))
JAVADOC = $(JDK)/bin/javadoc -quiet -Xdoclint:all,-missing -Xwerror -encoding UTF-8 -d $(BUILD)/javadoc \
  -sourcepath bindings/java/src/main/java:$(BUILD)/generated/java -subpackages ai.moxie >/dev/null
SCALA_HOME = $(abspath $(BUILD))/bindings/scala
SCALA_SOURCES = $(shell find bindings/scala/src/main -name '*.scala') \
  $(addprefix $(BUILD)/generated/scala/ai/moxie/,NDArrayOperators.scala SymbolOperators.scala)
# Of most misuse, -Xcheck:jni only warns. grep gives 1 if it read the logs and found nothing.
CHECK_JNI = grep -i -A8 '^warning' $(BUILD)/maven/*/jvm.log && exit 1 || [ $$? = 1 ]

.PHONY: jvm-sources

bindings-jvm: jvm-sources
	$(MAVEN) -Dmaven.test.skip install
	$(JAVADOC)
	@$(MAKE) --silent $(BUILD)/scaladoc/index.html

test-jvm: jvm-sources
	$(MAVEN) install
	$(CHECK_JNI)

test-long-jvm: bindings-jvm install-oracle
	$(MAVEN) --projects :moxie test -Dtest=MemoryTest -Dmoxie.arrays=1000000
	$(MAVEN) --projects :moxie-scala_2.12 test -Dmaven.test.skip=false
	$(CHECK_JNI)
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) tests/java/long_lenet.py tests/scala/long_projects.py

# Javadoc and Scaladoc fail on a warning, as the compilers do.
lint-jvm: bindings-jvm install-lint
	$(MAVEN) --non-recursive spotless:check checkstyle:check
	$(LINT)/shellcheck bindings/scala/launcher/scala

format-jvm: install-jvm
	$(MAVEN) --non-recursive spotless:apply

# What Maven needs and does not make: the native half, the generated sources and the scala command.
jvm-sources: install-bindings install-jvm library $(SCALA_HOME)/activate
	@$(TOOLS)/cmake -B $(BUILD) -S . -DMOXIE_JDK=$(JDK) >/dev/null
	@$(COMPILE) --target bindings/java/all
	@$(GENERATE) java scala

$(SCALA_HOME)/activate: bindings/scala/launcher/scala
	@install -D $< $(@D)/bin/scala
	@ln -sf scala $(@D)/bin/scalac
	@echo 'export PATH="$(@D)/bin:$$PATH"' >$@

$(BUILD)/scaladoc/index.html: $(SCALA_SOURCES)
	mkdir -p $(@D)
	$(JDK)/bin/java -XX:TieredStopAtLevel=1 -Xss4m -cp '$(SCALA_HOME)/lib/*' scala.tools.nsc.ScalaDoc \
	  -usejavacp -encoding UTF-8 -Werror -doc-title Moxie -d $(@D) $^
