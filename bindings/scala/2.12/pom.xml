<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>ai.moxie</groupId>
    <artifactId>moxie-scala-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>moxie-scala_2.12</artifactId>
  <name>Moxie for Scala 2.12</name>

  <properties>
    <scala.binary>2.12</scala.binary>
    <scala.version>2.12.20</scala.version>
    <!-- `make test-long` runs them. -->
    <maven.test.skip>true</maven.test.skip>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <groupId>org.scalatest</groupId>
        <artifactId>scalatest-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
