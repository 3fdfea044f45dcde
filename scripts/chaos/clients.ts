import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { compileProgram } from '../kafka/classpath.ts';
import { javaArguments } from '../kafka/jvm.ts';
import { runProgram } from '../kafka/run-program.ts';
import { PARTITION_COUNT } from './history.ts';

export interface Clients {
  /** Resolves once every send has been answered, and no transaction is open. */
  finish(): Promise<void>;
  kill(): void;
}

/** Kafka's Java client writes, reads in a group, commits and runs transactions. kcat follows the compacted topic. */
export async function startClients(
  servers: string,
  logFile: string,
  onEvent: (line: string) => void,
): Promise<Clients> {
  const program = await compileProgram(fileURLToPath(new URL('ChaosClients.java', import.meta.url)));
  const java = spawn('java', javaArguments(program, [servers, String(PARTITION_COUNT)]), {
    stdio: 'pipe',
  });
  const follow = [
    '-C',
    '-t',
    'table',
    '-o',
    'beginning',
    '-u',
    '-E',
    '-f',
    'read %t %p %o %k %s\\n',
    '-X',
    'socket.timeout.ms=3000',
  ];
  const kcat = spawn('kcat', ['-b', servers, ...follow], { stdio: ['ignore', 'pipe', 'pipe'] });
  const log = createWriteStream(logFile);
  for (const { stderr } of [java, kcat]) stderr.pipe(log, { end: false });
  createInterface(java.stdout).on('line', onEvent);
  const kcatLines = createInterface(kcat.stdout).on('line', onEvent);

  let isEnding = false;
  const ended = (name: string, child: ChildProcess): Promise<void> =>
    once(child, 'close').then(
      ([code]) => {
        if (!isEnding) onEvent(`failed ${name} exited with ${String(code)}`);
      },
      (error: unknown) => onEvent(`failed ${name}: ${String(error)}`),
    );
  const [javaEnded, kcatEnded] = [ended('java', java), ended('kcat', kcat)];
  return {
    async finish() {
      isEnding = true;
      java.stdin.end();
      await javaEnded;
      // Its last line may be cut short.
      kcatLines.off('line', onEvent);
      kcat.kill('SIGKILL');
      await kcatEnded;
    },
    kill() {
      isEnding = true;
      for (const child of [java, kcat]) child.kill('SIGKILL');
    },
  };
}

/** Lines of `offset key value`, with CRCs checked. */
export async function readPartition(
  servers: string,
  topic: string,
  partition: number,
  isolationLevel = 'read_uncommitted',
): Promise<string[]> {
  const whole = [
    '-C',
    '-t',
    topic,
    '-p',
    String(partition),
    '-o',
    'beginning',
    '-e',
    '-f',
    '%o %k %s\\n',
    '-X',
    'check.crcs=true',
    '-X',
    `isolation.level=${isolationLevel}`,
  ];
  const { stdout } = await runProgram('kcat', ['-b', servers, ...whole]);
  return stdout.split('\n').filter((line) => line !== '');
}
