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
  <artifactId>mpxy-conformance</artifactId>
  <description>The mpxy-conformance command. Internal.</description>

  <properties>
    <module.name>io.mpxyd.conformance</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-channel</artifactId>
    </dependency>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxyd</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- The suite quotes the requirements, and reads the vectors. -->
      <resource>
        <directory>../docs/protocol</directory>
        <targetPath>io/mpxyd/conformance/specification</targetPath>
      </resource>
    </resources>
  </build>
</project>
