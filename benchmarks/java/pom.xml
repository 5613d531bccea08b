<?xml version="1.0" encoding="UTF-8"?>
<!-- `make bench` builds this, through the profile "bench" of its parent. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>ai.moxie</groupId>
    <artifactId>moxie-parent</artifactId>
    <version>${revision}</version>
    <relativePath>../../bindings</relativePath>
  </parent>
  <artifactId>benchmarks</artifactId>

  <dependencies>
    <dependency>
      <groupId>ai.moxie</groupId>
      <artifactId>moxie</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.microsoft.onnxruntime</groupId>
      <artifactId>onnxruntime</artifactId>
      <version>1.29.0</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>${project.basedir}</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
