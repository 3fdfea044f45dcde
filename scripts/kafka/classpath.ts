import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { cachedDirectory } from './cache.ts';
import { runProgram } from './run-program.ts';

/** The release whose tools and client the tests use. It keeps its metadata with KRaft. */
export const CURRENT_KAFKA = '4.4.0';
/** The last line of releases that keeps its metadata in ZooKeeper. */
export const ZOOKEEPER_KAFKA = '3.9.2';
export type KafkaVersion = typeof CURRENT_KAFKA | typeof ZOOKEEPER_KAFKA;

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';

function dependency(group: string, artifact: string, version: string): string {
  return `<dependency>
    <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
    <exclusions>
      <exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></exclusion>
    </exclusions>
  </dependency>`;
}

/** One of Kafka's by its name, or any other as group:artifact:version. */
function dependencyOn(artifact: string, kafkaVersion: KafkaVersion): string {
  const [group = '', name, version] = artifact.split(':');
  return name && version
    ? dependency(group, name, version)
    : dependency('org.apache.kafka', artifact, kafkaVersion);
}

/** Logging goes to slf4j-simple, which needs no configuration file and starts faster than Log4j. */
function pom(version: KafkaVersion, artifacts: readonly string[]): string {
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>odradek</groupId><artifactId>kafka-classpath</artifactId><version>1</version>
  <dependencies>
  ${artifacts.map((artifact) => dependencyOn(artifact, version)).join('\n  ')}
  ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;
}

function digest(content: string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 12);
}

/** The classpath of Kafka's artifacts, by default the broker, tools and client. Maven fetches it on first use. */
export async function kafkaClasspath(
  version: KafkaVersion = CURRENT_KAFKA,
  artifacts: readonly string[] = ['kafka_2.13', 'kafka-tools'],
): Promise<string> {
  const project = pom(version, artifacts);
  const directory = await cachedDirectory(`${version}-${digest(project)}`, async (draft) => {
    const pomFile = join(draft, 'pom.xml');
    await writeFile(pomFile, project);
    const args = ['--batch-mode', '--quiet', '--file', pomFile, COPY_DEPENDENCIES, '-DoutputDirectory=libs'];
    await runProgram('mvn', args, { timeoutMs: 600_000 });
  });
  return join(directory, 'libs', '*');
}

export interface JavaProgram {
  classpath: string;
  mainClass: string;
}

/** Compiles a single-file program in the default package against Kafka, once for each content. */
export async function compileProgram(
  sourceFile: string,
  version: KafkaVersion = CURRENT_KAFKA,
  artifacts?: readonly string[],
): Promise<JavaProgram> {
  const libraries = await kafkaClasspath(version, artifacts);
  const mainClass = basename(sourceFile, '.java');
  const name = `${mainClass}-${digest(version + (await readFile(sourceFile, 'utf8')))}`;
  const classes = await cachedDirectory(name, async (draft) => {
    const args = ['-J-XX:TieredStopAtLevel=1', '-proc:none', '-encoding', 'UTF-8', '-cp', libraries];
    await runProgram('javac', [...args, '-d', draft, sourceFile]);
  });
  return { classpath: classes + delimiter + libraries, mainClass };
}
