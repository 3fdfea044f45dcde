import { readFileSync } from 'node:fs';
import * as protocol from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { CURRENT_KAFKA, ZOOKEEPER_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { type KafkaCluster, startKafkaCluster } from '../../../scripts/kafka/cluster.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { lacks } from '../../support/requirements.ts';
import { compareFields } from './fields.ts';
import { explain, KNOWN_DIFFERENCES } from './known-differences.ts';
import * as scripts from './scripts/index.ts';
import { type Script, Session, type TargetBroker } from './session.ts';

/** Two brokers are enough for a follower, and for a broker that is not the coordinator. */
const SHAPE = { brokers: 2, logDirectories: 2 };
const PROPERTIES = {
  'num.partitions': 1,
  'default.replication.factor': 2,
  'min.insync.replicas': 1,
  'offsets.topic.num.partitions': 1,
  'offsets.topic.replication.factor': 2,
  'group.initial.rebalance.delay.ms': 0,
  'auto.leader.rebalance.enable': false,
};
const RELEASES = [CURRENT_KAFKA, ZOOKEEPER_KAFKA] as const;

type Answers = Session['answers'];

async function run(script: Script, { brokers }: { brokers: readonly TargetBroker[] }): Promise<Answers> {
  const session = new Session(brokers);
  await session.open();
  await script(session);
  return session.answers;
}

/** Each step's differences from the release of Kafka whose whole answer is nearest to Odradek's. */
function differences([ours, ...kafkas]: Answers[]) {
  return [...ours].flatMap(([step, fields]) => {
    const candidates = kafkas.map((theirs, index) =>
      compareFields(fields, theirs.get(step)).map((difference) => ({
        ...difference,
        step,
        release: RELEASES[index],
        known: explain(step, difference),
      })),
    );
    const unexplained = (list: (typeof candidates)[number]) => list.filter(({ known }) => !known).length;
    return candidates.sort((a, b) => unexplained(a) - unexplained(b) || a.length - b.length)[0];
  });
}

describe.skipIf(lacks('java'))('the same requests to Odradek and to Apache Kafka', () => {
  let odradek: Awaited<ReturnType<typeof startTestCluster>>;
  const kafkas: KafkaCluster[] = [];
  /** By script: the answers of Odradek, then of each release. */
  const runs = new Map<Script, Promise<Answers[]>>();

  /** Runs a script on first use, so that any test can be run alone. */
  function answersTo(script: Script) {
    if (!runs.has(script))
      runs.set(script, Promise.all([odradek, ...kafkas].map((cluster) => run(script, cluster))));
    return runs.get(script);
  }

  async function allAnswers() {
    const all = [];
    for (const script of Object.values(scripts)) all.push(await answersTo(script));
    return all;
  }

  beforeAll(async () => {
    odradek = await startTestCluster({ ...SHAPE, overrides: PROPERTIES, zookeeper: 'embedded' });
    for (const version of RELEASES)
      kafkas.push(await startKafkaCluster({ ...SHAPE, version, properties: PROPERTIES }));
  });
  afterAll(() => Promise.all([odradek, ...kafkas].map((cluster) => cluster?.close())));

  it.each(Object.entries(scripts))('get the same answers in the script %s', async (_, script) => {
    const unexplained = differences(await answersTo(script))
      .filter(({ known }) => !known)
      .map(
        ({ step, path, ours, theirs, release }) =>
          `${step}: ${path} is ${ours}, in Kafka ${release} ${theirs}`,
      );
    expect(unexplained).toEqual([]);
  });

  it('cover every API that Odradek serves', async () => {
    const { apiKeys } = await new Session(odradek.brokers).send(protocol.ApiVersionsApi, {}, { version: 0 });
    const apis = Object.entries(protocol).flatMap(([name, value]) =>
      name.endsWith('Api') ? [value as protocol.Api] : [],
    );
    const served = apiKeys.map(({ apiKey }) => apis.find(({ key }) => key === apiKey).name);
    const asked = (await allAnswers()).flatMap(([ours]) =>
      [...ours.keys()].map((step) => step.split(':')[0]),
    );
    expect(new Set(asked)).toEqual(new Set(served));
  });

  it('show every known difference, so that none is listed that has gone', async () => {
    const seen = new Set((await allAnswers()).flatMap(differences).map(({ known }) => known));
    expect(KNOWN_DIFFERENCES.filter((known) => !seen.has(known))).toEqual([]);
  });
});

it('docs/differences.md has a row for each known difference in an answer, and for no other', () => {
  const page = readFileSync(new URL('../../../docs/differences.md', import.meta.url), 'utf8');
  const section = page.split(/^## /m).find((text) => text.startsWith('Answers'));
  const subjects = [...section.matchAll(/^\| (.+?) +\|/gm)].map(([, subject]) => subject).slice(2);
  expect(new Set(subjects)).toEqual(new Set(KNOWN_DIFFERENCES.map(({ subject }) => subject)));
});
