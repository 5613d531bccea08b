# The Spark package, which builds on the Java and Scala ones as jvm.mk installs them.

SPARK = $(MAVEN) --activate-profiles spark --projects :moxie-spark_2.13

bindings-spark: bindings-jvm
	$(SPARK) -Dmaven.test.skip install

test-spark: test-jvm
	$(SPARK) install

test-long-spark: bindings-spark install-oracle
	$(PYTEST) tests/spark/long_cluster.py

# Those of the JVM see every Scala file.
lint-spark: lint-jvm
format-spark: format-jvm
