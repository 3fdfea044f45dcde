import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import type { KafkaTool } from '../../../scripts/kafka/jvm.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { runKafkaTool } from '../../support/java.ts';
import { kcat } from '../../support/kcat.ts';

/** Starts one cluster for the enclosing suite, and gives the means to point Kafka's tools at it. */
export function useCluster(options: Parameters<typeof startTestCluster>[0]) {
  let cluster: Awaited<ReturnType<typeof startTestCluster>>;
  let directory: string;
  let files = 0;

  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'odradek-tools-'));
    cluster = await startTestCluster(options);
  });
  afterAll(async () => {
    await cluster?.close();
    rmSync(directory, { recursive: true });
  });

  const run = (name: KafkaTool, flags: string, rest: string[], runOptions = {}) =>
    runKafkaTool(
      name,
      ['--bootstrap-server', cluster.bootstrapServers.join(), ...flags.split(' ').filter(Boolean), ...rest],
      runOptions,
    );

  return {
    cluster: () => cluster,

    /** Returns what the tool prints, with runs of blanks as one space. `flags` is split at spaces. */
    async tool(name: KafkaTool, flags = '', ...rest: string[]) {
      return (await run(name, flags, rest)).stdout.replaceAll(/[ \t]+/g, ' ');
    },

    /** Returns all that a tool prints when it is expected to fail. */
    async refusal(name: KafkaTool, flags: string, ...rest: string[]) {
      const { exitCode, stdout, stderr } = await run(name, flags, rest, { mayFail: true });
      expect(exitCode, stdout).not.toBe(0);
      return stdout + stderr;
    },

    jsonFile(content: unknown) {
      const file = join(directory, `${files++}.json`);
      writeFileSync(file, JSON.stringify(content));
      return file;
    },

    async produce(topic: string, values: readonly unknown[], ...flags: string[]) {
      await kcat(cluster.bootstrapServers, ['-P', '-t', topic, ...flags], {
        input: `${values.join('\n')}\n`,
      });
    },

    /** The topic's partitions, as kcat sees them. */
    async partitions(topic: string) {
      const { topics } = JSON.parse((await kcat(cluster.bootstrapServers, ['-L', '-J'])).stdout);
      const ids = (brokers) => brokers.map(({ id }) => id);
      return topics
        .find((listed) => listed.topic === topic)
        ?.partitions.sort((a, b) => a.partition - b.partition)
        .map(({ leader, replicas, isrs }) => ({ leader, replicas: ids(replicas), isr: ids(isrs).sort() }));
    },
  };
}

export const numbers = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);
