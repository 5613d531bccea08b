<?xml version="1.0" encoding="UTF-8"?>
<!-- `make bindings` builds the native libraries and the generated sources, and then runs this. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ai.moxie</groupId>
  <artifactId>moxie-parent</artifactId>
  <version>${revision}</version>
  <packaging>pom</packaging>
  <name>Moxie for the JVM</name>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>java</module>
  </modules>

  <profiles>
    <profile>
      <id>bench</id>
      <modules>
        <module>../benchmarks/java</module>
      </modules>
    </profile>
  </profiles>

  <properties>
    <moxie.build>${maven.multiModuleProjectDirectory}/../build</moxie.build>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <directory>${moxie.build}/maven/${project.artifactId}</directory>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <failOnWarning>true</failOnWarning>
            <compilerArgs>
              <arg>-Xlint:all</arg>
            </compilerArgs>
            <testCompilerArgument>-Xlint:-try,-static</testCompilerArgument>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <!-- `make test` fails if the log has a warning. -->
            <argLine>
              -Xcheck:jni -XX:+UnlockDiagnosticVMOptions -XX:+LogVMOutput
              "-XX:LogFile=${project.build.directory}/jvm.log"
              -Djava.awt.headless=true -Duser.language=de -Duser.country=DE
            </argLine>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <!-- Installed descriptions then have the version number in place of the property. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <version>1.7.3</version>
        <configuration>
          <outputDirectory>${project.build.directory}</outputDirectory>
        </configuration>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <!-- These two see all the Java that is written by hand, inside a module or not. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.5.0</version>
        <inherited>false</inherited>
        <configuration>
          <baseDir>${project.basedir}/..</baseDir>
          <java>
            <includes>
              <include>benchmarks/**/*.java</include>
              <include>bindings/**/*.java</include>
              <include>examples/**/*.java</include>
              <include>tests/**/*.java</include>
            </includes>
            <googleJavaFormat>
              <version>1.28.0</version>
            </googleJavaFormat>
          </java>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <inherited>false</inherited>
        <configuration>
          <configLocation>${project.basedir}/checkstyle.xml</configLocation>
          <sourceDirectories>
            <directory>${project.basedir}/../benchmarks</directory>
            <directory>${project.basedir}</directory>
            <directory>${project.basedir}/../examples</directory>
            <directory>${project.basedir}/../tests</directory>
          </sourceDirectories>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>12.3.1</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
