import { fileURLToPath } from 'node:url';
import { runProgram } from '../../scripts/kafka/run-program.ts';

const SCRIPT = fileURLToPath(new URL('../../dist/kafka-script.js', import.meta.url));

/** Runs one of the image's scripts on the host, where an application would be. The line is split at spaces. */
export async function onHost(server: string, line: string, input = ''): Promise<string> {
  const args = [SCRIPT, ...line.split(' '), '--bootstrap-server', server];
  return (await runProgram(process.execPath, args, { input })).stdout.trim();
}

/** The next record of `orders` for the group `billing`, which commits it. */
export function readOrder(server: string, flags = ''): Promise<string> {
  const line = `kafka-console-consumer --topic orders --group billing --from-beginning --max-messages 1 ${flags}`;
  return onHost(server, line.trim());
}
