import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { compileProgram, CURRENT_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { javaArguments } from '../../../scripts/kafka/jvm.ts';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { lacks } from '../../support/requirements.ts';

const SOURCE = fileURLToPath(new URL('Standbys.java', import.meta.url));

it.skipIf(lacks('java'))(
  'Kafka Streams finds a key by its endpoint, and its standby takes over',
  { timeout: 400_000 },
  async () => {
    const program = await compileProgram(SOURCE, CURRENT_KAFKA, ['kafka-streams']);
    const state = mkdtempSync(join(tmpdir(), 'odradek-streams-'));
    const cluster = await startTestCluster({
      brokers: 1,
      topics: [{ name: 'votes', partitions: 4 }],
      overrides: { 'group.streams.num.standby.replicas': 1 },
      zookeeper: 'embedded',
    });
    onTestFinished(async () => {
      await cluster.close();
      rmSync(state, { recursive: true, force: true });
    });
    await cluster.produce(
      'votes',
      ['yes', 'no', 'yes', 'yes'].map((key) => ({ key, value: 'vote' })),
    );
    const args = [cluster.bootstrapServers.join(), 'votes', state, 'yes', '3'];
    const { stdout } = await runProgram('java', javaArguments(program, args), { timeoutMs: 200_000 });
    expect(stdout).toBe('3\n');
  },
);
