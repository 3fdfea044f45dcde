import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { compileProgram } from '../../kafka/classpath.ts';
import { javaArguments } from '../../kafka/jvm.ts';
import type { Stage } from '../stage.ts';
import type { BenchBroker } from '../cluster.ts';

const PROBE_TIMEOUT_MS = 120_000;

export interface ProbeGroup {
  readonly id: string;
  readonly protocol: 'classic' | 'consumer';
}

/**
 * Kills a broker under a Java client that writes to a one-partition topic, or with a group also consumes and
 * commits. Returns the client's longest pause, once the topic is seen to hold exactly what was acknowledged.
 */
export async function pauseAfterKill(
  stage: Stage,
  victim: BenchBroker,
  topic: string,
  group?: ProbeGroup,
): Promise<number> {
  const program = await compileProgram(join(import.meta.dirname, 'java/PauseProbe.java'));
  const args = [stage.bootstrapServers, topic, ...(group ? [group.id, group.protocol] : [])];
  const probe = spawn('java', javaArguments(program, args), {
    timeout: PROBE_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const closed = once(probe, 'close');
  let stderr = '';
  probe.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-2000)));

  let result = '';
  for await (const line of createInterface(probe.stdout)) {
    if (line === 'ready') {
      await victim.kill();
      probe.stdin.end();
    }
    result = line;
  }
  await closed;
  assert.equal(probe.exitCode, 0, `The probe failed:\n${stderr}`);

  const [records, pauseMs] = result.split(' ');
  assert.equal(
    await stage.countRecords(topic, 1),
    Number(records),
    'The topic must hold what was acknowledged',
  );
  return Number(pauseMs);
}
