<?xml version="1.0" encoding="UTF-8"?>
<!-- Lets `mvn install` work in a fresh clone. The real build, bindings/pom.xml, needs the native
     library and the version number, which `make` gives it. This project is never installed. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ai.moxie</groupId>
  <artifactId>moxie-checkout</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.1</version>
        <executions>
          <execution>
            <phase>install</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>make</executable>
              <arguments>
                <argument>maven-install</argument>
                <argument>MAVEN_REPOSITORY=${settings.localRepository}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
