<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>ai.moxie</groupId>
    <artifactId>moxie-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>moxie</artifactId>
  <name>Moxie for Java</name>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${moxie.build}/lib</directory>
        <targetPath>ai/moxie/javaapi/Linux-amd64</targetPath>
        <includes>
          <include>libmoxie*.so</include>
        </includes>
        <excludes>
          <exclude>libmoxie_cuda.so</exclude>
          <exclude>libmoxie_mpi.so</exclude>
        </excludes>
      </resource>
      <!-- `make package` writes these. -->
      <resource>
        <directory>${moxie.build}/licenses</directory>
        <targetPath>META-INF</targetPath>
      </resource>
      <resource>
        <directory>${moxie.build}/bindings/java</directory>
        <targetPath>ai/moxie/javaapi/Linux-amd64</targetPath>
        <includes>
          <include>libraries.txt</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <configuration>
          <sources>
            <source>${moxie.build}/generated/java</source>
          </sources>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
