import { readFileSync } from 'node:fs';
import { buildBatch, ErrorCode, FetchApi, ProduceApi, readRecords } from '@odradek/protocol';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../support/connect.ts';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';
import { refusals, socketsTo } from './support.ts';

const range = (length: number) => Array.from({ length }, (_, index) => index);

function startNode(openFiles: number, ...args: string[]) {
  const program = startProgram('sh', [
    '-c',
    `ulimit -n ${openFiles} && exec "$@"`,
    'sh',
    process.execPath,
    ...args,
  ]);
  onTestFinished(async () => {
    program.child.kill('SIGKILL');
    await program.exitCode;
  });
  return program;
}

describe.skipIf(lacks('linux'))('with few open files', () => {
  it('a broker serves 1,200 partitions under a limit of 1,024, beside all the connections that it takes', async () => {
    const options = { brokers: 1, zookeeper: 'embedded', topics: [{ name: 'wide', partitions: 1200 }] };
    const script = `
      const cluster = await (await import('./dist/index.js')).startCluster(${JSON.stringify(options)});
      const { address, httpAddress, logFile } = cluster.broker(1);
      console.log(JSON.stringify({ address, httpAddress, logFile }));
      setInterval(() => {}, 1000);`;
    const [line] = await startNode(1024, '--input-type=module', '-e', script).waitForOutput(/^\{.*\}$/m);
    const broker = JSON.parse(line);
    const connection = await connect(broker.address);
    await Promise.all(range(700).map(socketsTo(broker.address)));
    await Promise.all(range(300).map(socketsTo(broker.httpAddress)));
    await expect.poll(() => refusals(broker, 'max.connections')).toBeGreaterThan(0);

    const partitions = range(1200);
    const partitionData = partitions.map((index) => ({
      index,
      records: buildBatch([{ value: Buffer.from(String(index)) }]),
    }));
    const produced = await connection.send(ProduceApi, {
      acks: -1,
      timeoutMs: 30_000,
      topicData: [{ name: 'wide', partitionData }],
    });
    expect(
      produced.responses[0].partitionResponses.filter(({ errorCode }) => errorCode !== ErrorCode.NONE),
    ).toEqual([]);

    const wanted = partitions.map((partition) => ({ partition, partitionMaxBytes: 1000 }));
    const fetched = await connection.send(
      FetchApi,
      {
        replicaId: -1,
        maxBytes: 1_000_000,
        sessionEpoch: -1,
        topics: [{ topic: 'wide', partitions: wanted }],
      },
      11,
    );
    const values = fetched.responses[0].partitions.map(({ records }) =>
      Number(readRecords(records)[0].value),
    );
    expect(values).toEqual(partitions);
    expect(readFileSync(broker.logFile, 'utf8')).not.toContain('EMFILE');
  });

  it('the disk goes on working when others have taken every descriptor', async () => {
    const fixture = 'test/integration/limits/fixtures/starved-disk.ts';
    const program = startNode(256, '--import', 'tsx', fixture, makeTemporaryDirectory());
    const [line] = await program.waitForOutput(/^\{.*\}$/m);
    expect(JSON.parse(line)).toEqual({
      contents: range(100),
      replaced: 'replaced',
      entryCount: 101,
      isRemoved: true,
    });
  });
});
