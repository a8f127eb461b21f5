<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.mpxyd</groupId>
    <artifactId>mpxyd-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>mpxy-test</artifactId>
  <description>System tests and the simulation.</description>

  <properties>
    <module.name>io.mpxyd.test</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxy-tools</artifactId>
    </dependency>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxy-examples</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.4.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- System tests spend much of their time waiting for other processes. -->
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>list-jars-for-the-scripts</id>
            <phase>test-compile</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeArtifactIds>assertj-core,awaitility,byte-buddy,hamcrest,jazzer,jazzer-api</includeArtifactIds>
              <outputFile>${project.build.directory}/class-path</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
