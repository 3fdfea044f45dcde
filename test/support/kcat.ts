import { runProgram, type RunOptions } from '../../scripts/kafka/run-program.ts';

/** Runs kcat against these brokers. */
export function kcat(bootstrapServers: readonly string[], args: readonly string[], options?: RunOptions) {
  return runProgram('kcat', ['-b', bootstrapServers.join(), ...args], options);
}

/** Reads a topic from its start to its end, checking CRCs. `format` is kcat's; the default gives a value a line. */
export async function kcatReadAll(bootstrapServers: readonly string[], topic: string, format = '%s\\n') {
  const args = ['-C', '-t', topic, '-o', 'beginning', '-e', '-q', '-f', format];
  const settings = ['-X', 'check.crcs=true', '-X', 'fetch.wait.max.ms=10'];
  return (await kcat(bootstrapServers, [...args, ...settings])).stdout;
}
