<?xml version="1.0" encoding="UTF-8"?>
<!-- What the managed database is made of. After a change, run list_jars.py. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>cotgraph</groupId>
  <artifactId>server</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <neo4j.version>5.26.30</neo4j.version>
    <gds.version>2.13.9</gds.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>${neo4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>proc</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>proc-sysinfo</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>opengds-extension</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>open-model-catalog</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>open-write-services</artifactId>
      <version>${gds.version}</version>
    </dependency>
  </dependencies>
</project>
