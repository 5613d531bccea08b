<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>ai.moxie</groupId>
    <artifactId>moxie-scala-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>moxie-spark_2.13</artifactId>
  <name>Moxie for Spark</name>

  <properties>
    <!-- Of the oldest line that the jar is to run on. -->
    <spark.version>4.0.5</spark.version>
    <spark.output>${moxie.build}/bindings/spark</spark.output>
    <!-- No -Xcheck:jni, which would judge Spark's own native libraries too. -->
    <moxie.testOptions>
      -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.language=de -Duser.country=DE
      --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
      --add-opens=java.base/java.lang.invoke=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
    </moxie.testOptions>
  </properties>

  <dependencies>
    <dependency>
      <groupId>ai.moxie</groupId>
      <artifactId>moxie-scala_2.13</artifactId>
      <version>${revision}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-mllib_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>src/main/scala</sourceDirectory>
    <testSourceDirectory>src/test/scala</testSourceDirectory>
    <plugins>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
        <configuration>
          <!-- Spark names an earlier patch release of Scala than ours. -->
          <checkMultipleScalaVersions>false</checkMultipleScalaVersions>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.scalatest</groupId>
        <artifactId>scalatest-maven-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
            <SPARK_LOCAL_HOSTNAME>127.0.0.1</SPARK_LOCAL_HOSTNAME>
          </environmentVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>for-spark-submit</id>
            <phase>package</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>ai.moxie</groupId>
                  <artifactId>moxie</artifactId>
                </artifactItem>
                <artifactItem>
                  <groupId>ai.moxie</groupId>
                  <artifactId>moxie-scala_2.13</artifactId>
                </artifactItem>
                <artifactItem>
                  <groupId>ai.moxie</groupId>
                  <artifactId>${project.artifactId}</artifactId>
                  <version>${revision}</version>
                </artifactItem>
              </artifactItems>
              <outputDirectory>${spark.output}/jars</outputDirectory>
              <overWriteReleases>true</overWriteReleases>
              <stripVersion>true</stripVersion>
            </configuration>
          </execution>
          <!-- tests/spark makes an installation of Spark from these. -->
          <execution>
            <id>for-tests</id>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>compile</includeScope>
              <excludeGroupIds>ai.moxie</excludeGroupIds>
              <outputFile>${spark.output}/spark.classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
