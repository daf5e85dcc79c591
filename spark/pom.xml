<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>yosegi</groupId>
  <artifactId>yosegi-spark_2.13</artifactId>
  <version>0.1.0</version>
  <name>Yosegi for Spark</name>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <scala.version>2.13.18</scala.version>
    <!-- To run the compiled tests on another Spark: mvn scalatest:test -Dspark.version=4.3.0 -->
    <spark.version>4.2.1</spark.version>
    <yosegi.performance.enabled>false</yosegi.performance.enabled>
    <yosegi.performance.rows>20000</yosegi.performance.rows>
    <yosegi.performance.warmups>2</yosegi.performance.warmups>
    <yosegi.performance.iterations>5</yosegi.performance.iterations>
    <yosegi.performance.maxV2ToV1Ratio>5.0</yosegi.performance.maxV2ToV1Ratio>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala-library</artifactId>
      <version>${scala.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.scalatest</groupId>
      <artifactId>scalatest-funsuite_2.13</artifactId>
      <version>3.2.20</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>yosegi-spark</finalName>
    <sourceDirectory>src/main/scala</sourceDirectory>
    <testSourceDirectory>src/test/scala</testSourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireJavaVersion>
                  <version>25</version>
                </requireJavaVersion>
                <requireMavenVersion>
                  <version>3.10</version>
                </requireMavenVersion>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- With -Dyosegi.natives=DIR the jar takes DIR/OS-ARCH/LIBRARY as they are, and cargo does not run. -->
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <id>native-library</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target xmlns:if="ant:if" xmlns:unless="ant:unless">
                <property name="native" location="${project.build.outputDirectory}/native"/>
                <delete dir="${native}"/>
                <copy todir="${project.build.outputDirectory}/META-INF" file="${project.basedir}/../LICENSE"/>
                <copy if:set="yosegi.natives" todir="${native}">
                  <fileset dir="${yosegi.natives}"/>
                </copy>
                <sequential unless:set="yosegi.natives">
                  <property environment="shell"/>
                  <property name="shell.CARGO_TARGET_DIR" location="${project.basedir}/../target"/>
                  <condition property="system" value="macos" else="linux">
                    <os family="mac"/>
                  </condition>
                  <condition property="processor" value="x86_64" else="${os.arch}">
                    <os arch="amd64"/>
                  </condition>
                  <exec executable="cargo" failonerror="true">
                    <arg line="build --quiet --release --package yosegi-jni"/>
                  </exec>
                  <copy todir="${native}/${system}-${processor}">
                    <fileset dir="${shell.CARGO_TARGET_DIR}/release" includes="libyosegi_jni.so libyosegi_jni.dylib"/>
                  </copy>
                </sequential>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <skipMain>true</skipMain>
          <skip>true</skip>
        </configuration>
      </plugin>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
        <version>4.10.0</version>
        <configuration>
          <scalaVersion>${scala.version}</scalaVersion>
          <args>
            <arg>-release:25</arg>
            <arg>-deprecation</arg>
            <arg>-feature</arg>
            <arg>-unchecked</arg>
            <arg>-Xlint</arg>
            <arg>-Werror</arg>
          </args>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>compile</goal>
              <goal>testCompile</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <executions>
          <execution>
            <!-- Before the tests, since the cluster test submits this jar. -->
            <id>default-jar</id>
            <phase>process-classes</phase>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.7.0</version>
        <configuration>
          <skipTests>true</skipTests>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.scalatest</groupId>
        <artifactId>scalatest-maven-plugin</artifactId>
        <version>2.2.0</version>
        <configuration>
          <stdout>WDS</stdout>
          <!-- The tests run many small queries, on which the optimising compiler only costs time. -->
          <argLine>
            -Xmx2g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m
            --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow
            --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.invoke=ALL-UNNAMED
            --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED
            --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
            --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
            --add-opens=java.base/sun.util.calendar=ALL-UNNAMED
          </argLine>
          <environmentVariables>
            <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
            <LC_ALL>C.UTF-8</LC_ALL>
          </environmentVariables>
          <systemProperties>
            <yosegi.performance.enabled>${yosegi.performance.enabled}</yosegi.performance.enabled>
            <yosegi.performance.rows>${yosegi.performance.rows}</yosegi.performance.rows>
            <yosegi.performance.warmups>${yosegi.performance.warmups}</yosegi.performance.warmups>
            <yosegi.performance.iterations>${yosegi.performance.iterations}</yosegi.performance.iterations>
            <yosegi.performance.maxV2ToV1Ratio>${yosegi.performance.maxV2ToV1Ratio}</yosegi.performance.maxV2ToV1Ratio>
          </systemProperties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>test</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.12.0</version>
        <configuration>
          <scala>
            <scalafmt>
              <version>3.11.1</version>
              <file>${project.basedir}/.scalafmt.conf</file>
            </scalafmt>
          </scala>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
