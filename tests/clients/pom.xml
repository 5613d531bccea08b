<?xml version="1.0" encoding="UTF-8"?>
<!-- Only fetches what Mlp.java needs. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ai.moxie</groupId>
  <artifactId>moxie-clients</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>ai.djl.mxnet</groupId>
      <artifactId>mxnet-engine</artifactId>
      <version>0.33.0</version>
    </dependency>
  </dependencies>
</project>
