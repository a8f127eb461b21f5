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
  <artifactId>mpxyd-packaging</artifactId>
  <packaging>pom</packaging>
  <description>The tarball and the Debian package.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <daemon.command>io.mpxyd.daemon.cli.Main</daemon.command>
    <tool.command>io.mpxyd.tools.Mpxy</tool.command>
    <suite.command>io.mpxyd.conformance.Conformance</suite.command>
    <completions>${project.build.directory}/completions</completions>
    <manual>${project.build.directory}/man</manual>
    <changelogs>${project.build.directory}/changelogs</changelogs>
    <checkout>${project.basedir}/..</checkout>
    <!-- The tarball, unpacked. -->
    <staged>${project.build.directory}/mpxyd-${project.version}/mpxyd-${project.version}</staged>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxy-tools</artifactId>
    </dependency>
    <!-- These two only so that the libraries and the agent are built first. -->
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-verbs</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mcm-disni</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.mpxyd</groupId>
      <artifactId>mpxy-conformance</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli-codegen</artifactId>
      <version>4.7.7</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>mpxyd-${project.version}</finalName>
    <plugins>
      <!-- Manual pages and completion come from the commands' own annotations. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <id>describe-commands</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${project.build.directory}/asciidoc"/>
                <delete dir="${project.build.directory}/mpxyd-${project.version}"/>
                <delete dir="${manual}"/>
                <mkdir dir="${completions}"/>
                <java classname="picocli.codegen.docgen.manpage.ManPageGenerator" fork="true"
                    classpathref="maven.compile.classpath" failonerror="true">
                  <arg value="--outdir=${project.build.directory}/asciidoc"/>
                  <arg line="--exit ${daemon.command} ${tool.command} ${suite.command}"/>
                </java>
                <java classname="picocli.AutoComplete" fork="true"
                    classpathref="maven.compile.classpath" failonerror="true">
                  <sysproperty key="picocli.autocomplete.systemExitOnError" value="true"/>
                  <arg value="--completionScript=${completions}/mpxyd"/>
                  <arg line="--force ${daemon.command}"/>
                </java>
                <java classname="picocli.AutoComplete" fork="true"
                    classpathref="maven.compile.classpath" failonerror="true">
                  <sysproperty key="picocli.autocomplete.systemExitOnError" value="true"/>
                  <arg value="--completionScript=${completions}/mpxy"/>
                  <arg line="--force ${tool.command}"/>
                </java>
              </target>
            </configuration>
          </execution>
          <!-- Ant's tar lists every folder, so their modes do not depend on root's umask. -->
          <execution>
            <id>tarball</id>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${changelogs}"/>
                <copy file="${checkout}/CHANGELOG.md" tofile="${changelogs}/changelog"/>
                <tstamp>
                  <format property="now" pattern="EEE, dd MMM yyyy HH:mm:ss Z" locale="en"/>
                </tstamp>
                <copy file="src/deb/changelog" tofile="${changelogs}/changelog.Debian">
                  <filterchain>
                    <expandproperties/>
                  </filterchain>
                </copy>
                <java sourcefile="src/build/Gzip.java" fork="true" failonerror="true">
                  <arg value="${changelogs}"/>
                  <arg value="${staged}/share/man/man1"/>
                </java>
                <patternset id="programs" includes="*/bin/mpxy*,*/init/mpxyd,*/verbs/*/probe"/>
                <tar destfile="${project.build.directory}/mpxyd-${project.version}.tar.gz"
                    compression="gzip" longfile="posix">
                  <tarfileset dir="${staged}/.." filemode="755">
                    <patternset refid="programs"/>
                  </tarfileset>
                  <tarfileset dir="${staged}/..">
                    <patternset>
                      <invert refid="programs"/>
                    </patternset>
                  </tarfileset>
                </tar>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.asciidoctor</groupId>
        <artifactId>asciidoctor-maven-plugin</artifactId>
        <version>3.0.0</version>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>process-asciidoc</goal>
            </goals>
            <configuration>
              <backend>manpage</backend>
              <sourceDirectory>${project.build.directory}/asciidoc</sourceDirectory>
              <outputDirectory>${manual}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/assembly/layout.xml</descriptor>
              </descriptors>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.vafer</groupId>
        <artifactId>jdeb</artifactId>
        <version>1.15</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>jdeb</goal>
            </goals>
            <configuration>
              <deb>${project.build.directory}/mpxyd_${project.version}_all.deb</deb>
              <skipPOMs>false</skipPOMs>
              <attach>false</attach>
              <dataSet>
                <data>
                  <type>directory</type>
                  <src>${staged}</src>
                  <includes>bin/mpxy*,verbs/*/probe</includes>
                  <mapper>
                    <type>perm</type>
                    <prefix>/usr/share/mpxyd</prefix>
                    <filemode>755</filemode>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}</src>
                  <includes>bin/*.sh,lib/*,agent/*,verbs/*/lib*,verbs/*/variables,verbs/*/*.conf</includes>
                  <mapper>
                    <type>perm</type>
                    <prefix>/usr/share/mpxyd</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}/share</src>
                  <mapper>
                    <type>perm</type>
                    <prefix>/usr/share</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}/docs</src>
                  <mapper>
                    <type>perm</type>
                    <prefix>/usr/share/doc/mpxyd</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${changelogs}</src>
                  <mapper>
                    <type>perm</type>
                    <prefix>/usr/share/doc/mpxyd</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}/conf</src>
                  <conffile>true</conffile>
                  <mapper>
                    <type>perm</type>
                    <prefix>/etc</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}/init</src>
                  <includes>mpxyd</includes>
                  <conffile>true</conffile>
                  <mapper>
                    <type>perm</type>
                    <prefix>/etc/init.d</prefix>
                    <filemode>755</filemode>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${staged}/init</src>
                  <includes>mpxyd.service</includes>
                  <mapper>
                    <type>perm</type>
                    <prefix>/lib/systemd/system</prefix>
                  </mapper>
                </data>
                <data>
                  <type>directory</type>
                  <src>${project.basedir}/src/deb/etc</src>
                  <conffile>true</conffile>
                  <mapper>
                    <type>perm</type>
                    <prefix>/etc</prefix>
                  </mapper>
                </data>
                <data>
                  <type>template</type>
                  <paths>
                    <path>etc/mpxyd</path>
                    <path>usr/bin</path>
                  </paths>
                </data>
                <data>
                  <type>link</type>
                  <linkName>/usr/bin/mpxy</linkName>
                  <linkTarget>../share/mpxyd/bin/mpxy</linkTarget>
                </data>
                <data>
                  <type>link</type>
                  <linkName>/usr/bin/mpxy-conformance</linkName>
                  <linkTarget>../share/mpxyd/bin/mpxy-conformance</linkTarget>
                </data>
                <data>
                  <type>link</type>
                  <linkName>/usr/bin/mpxyd</linkName>
                  <linkTarget>../share/mpxyd/bin/mpxyd</linkTarget>
                </data>
              </dataSet>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
