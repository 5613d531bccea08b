# Java and Scala, which Maven builds together.

# The one on the PATH knows the site's proxies and certificates, so it comes before our own.
JDK ?= $(or $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))),$(abspath .deps/jvm/lib/jvm))
MAVEN = JAVA_HOME=$(JDK) .deps/jvm/bin/mvn --batch-mode --quiet --file bindings/pom.xml \
  -Drevision=$(file <VERSION) -Dmoxie.build=$(abspath $(BUILD))
JAVADOC = $(JDK)/bin/javadoc -quiet -Xdoclint:all,-missing -Xwerror -encoding UTF-8 -d $(BUILD)/javadoc \
  -sourcepath bindings/java/src/main/java:$(BUILD)/generated/java -subpackages ai.moxie >/dev/null
# Of most misuse, -Xcheck:jni only warns. grep gives 1 if it read the logs and found nothing.
CHECK_JNI = grep -i -A8 '^warning' $(BUILD)/maven/*/jvm.log && exit 1 || [ $$? = 1 ]

.PHONY: jvm-sources

bindings-jvm: jvm-sources
	$(MAVEN) -DskipTests install
	$(JAVADOC)

test-jvm: jvm-sources
	$(MAVEN) install
	$(CHECK_JNI)

test-long-jvm: bindings-jvm install-oracle
	$(MAVEN) test -Dtest=MemoryTest -Dmoxie.arrays=1000000
	$(CHECK_JNI)
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) tests/java/long_lenet.py

lint-jvm: jvm-sources
	$(MAVEN) --non-recursive spotless:check checkstyle:check
	$(JAVADOC)

format-jvm: install-jvm
	$(MAVEN) --non-recursive spotless:apply

# What Maven needs and does not make: the native half, and the generated sources.
jvm-sources: install-bindings install-jvm library
	@$(TOOLS)/cmake -B $(BUILD) -S . -DMOXIE_JDK=$(JDK) >/dev/null
	@$(COMPILE) --target bindings/java/all
	@$(GENERATE) java
