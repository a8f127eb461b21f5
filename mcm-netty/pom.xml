<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.mpxyd</groupId>
    <artifactId>mpxyd-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>mcm-netty</artifactId>
  <description>A Netty transport on the client library's streams.</description>

  <properties>
    <module.name>io.mpxyd.netty</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-provider</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
    </dependency>
  </dependencies>
</project>
