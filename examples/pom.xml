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
  <artifactId>mpxy-examples</artifactId>
  <description>Short programs on the public API.</description>

  <properties>
    <module.name>io.mpxyd.examples</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-provider</artifactId>
    </dependency>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxyd</artifactId>
    </dependency>
    <!-- Only the examples of other libraries need these. -->
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-netty</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>okhttp</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The jars that an application gets from the dependencies above, to run the examples on. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
              <stripVersion>true</stripVersion>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
