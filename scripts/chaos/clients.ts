import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { compileProgram } from '../kafka/classpath.ts';
import { javaArguments } from '../kafka/jvm.ts';
import { runProgram } from '../kafka/run-program.ts';
import { PARTITION_COUNT } from './history.ts';

export interface Clients {
  /** Resolves once every send has been answered. */
  finish(): Promise<void>;
  kill(): void;
}

/** Kafka's Java client writes, reads in a group and commits. librdkafka, through kcat, follows the compacted topic. */
export async function startClients(servers: string, onEvent: (line: string) => void): Promise<Clients> {
  const program = await compileProgram(fileURLToPath(new URL('ChaosClients.java', import.meta.url)));
  const java = spawn('java', javaArguments(program, [servers, String(PARTITION_COUNT)]), {
    stdio: ['pipe', 'pipe', 'ignore'],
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
  const kcat = spawn('kcat', ['-b', servers, ...follow], { stdio: ['ignore', 'pipe', 'ignore'] });
  for (const { stdout } of [java, kcat]) createInterface(stdout).on('line', onEvent);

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
      kcat.kill();
      await kcatEnded;
    },
    kill() {
      isEnding = true;
      for (const child of [java, kcat]) child.kill('SIGKILL');
    },
  };
}

/** Lines of `offset key value`, with CRCs checked. */
export async function readPartition(servers: string, topic: string, partition: number): Promise<string[]> {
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
  ];
  const { stdout } = await runProgram('kcat', ['-b', servers, ...whole]);
  return stdout.split('\n').filter((line) => line !== '');
}
