import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { compileProgram, type KafkaVersion } from '../../scripts/kafka/classpath.ts';
import { javaArguments, kafkaTool, type KafkaTool } from '../../scripts/kafka/jvm.ts';
import { runProgram, type RunOptions } from '../../scripts/kafka/run-program.ts';

const compile = (source: URL | string, version?: KafkaVersion) =>
  compileProgram(source instanceof URL ? fileURLToPath(source) : source, version);

/** Runs what Kafka ships as `kafka-NAME.sh`. */
export async function runKafkaTool(name: KafkaTool, args: readonly string[], options?: RunOptions) {
  return runProgram('java', javaArguments(await kafkaTool(name), args), options);
}

/** Runs a single-file program, given its source file, with Kafka's jars on the classpath. */
export async function runJavaProgram(
  source: URL | string,
  args: readonly string[],
  options?: RunOptions & { version?: KafkaVersion },
) {
  return runProgram('java', javaArguments(await compile(source, options?.version), args), options);
}

/** Starts such a program with piped standard streams. The caller reads them and ends it. */
export async function startJavaProgram(source: URL | string, args: readonly string[]) {
  return spawn('java', javaArguments(await compile(source), args));
}
