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
  <artifactId>mpxy-bench</artifactId>
  <description>Runs mpxyd, Aeron and UCX side by side.</description>

  <properties>
    <module.name>io.mpxyd.bench</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-provider</artifactId>
    </dependency>
    <dependency>
      <groupId>io.aeron</groupId>
      <artifactId>aeron-all</artifactId>
      <version>1.47.4</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The rest of the class path is that of bin/mpxy. Aeron's jar holds its own Agrona. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeArtifactIds>aeron-all</includeArtifactIds>
              <outputFile>${project.build.directory}/aeron-path</outputFile>
              <regenerateFile>true</regenerateFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
