import assert from 'node:assert/strict';
import { runProgram } from '../../kafka/run-program.ts';
import { producerPerformance, RECORD_BYTES } from '../clients.ts';
import { cpuSeconds } from '../processes.ts';
import { defineScenario } from '../scenario.ts';
import { sum } from '../statistics.ts';
import { AT_DEFAULTS } from '../systems.ts';

const TOPIC = 'throughput';
const PARTITIONS = 6;
const WARM_UP_RECORDS = 300_000;
const RECORDS = 400_000;
const SUMMARY = /^(\d+) records sent, ([\d.]+) records\/sec.* \d+ ms 99th/m;

export const throughput = defineScenario({
  name: 'throughput',
  systems: AT_DEFAULTS,
  figures: {
    rate: { title: 'Producer throughput', unit: 'MB/s' },
    cpu: { title: "Brokers' CPU time for a gigabyte produced", unit: 's' },
  },
  async run(stage, report) {
    const produce = async (records: number) =>
      (await runProgram('java', await producerPerformance(stage, TOPIC, records))).stdout;
    const brokerCpuSeconds = () => sum(stage.brokers.map(({ pid }) => cpuSeconds(pid ?? 0)));
    const [warmUpRecords, records] = [stage.scaled(WARM_UP_RECORDS), stage.scaled(RECORDS)];
    await stage.createTopic(TOPIC, stage.spreadReplicas(PARTITIONS));
    await produce(warmUpRecords);

    const cpuBefore = brokerCpuSeconds();
    const output = await produce(records);
    const cpu = brokerCpuSeconds() - cpuBefore;

    const [, sent, recordsPerSecond] = SUMMARY.exec(output) ?? [];
    assert.equal(Number(sent), records, output);
    assert.equal(await stage.countRecords(TOPIC, PARTITIONS), warmUpRecords + records);
    report('rate', (Number(recordsPerSecond) * RECORD_BYTES) / 1e6);
    report('cpu', cpu / ((records * RECORD_BYTES) / 1e9));
    await stage.deleteTopic(TOPIC);
  },
});
