import { readFileSync } from 'node:fs';
import * as protocol from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { lacks } from '../../support/requirements.ts';
import { compareFields } from './fields.ts';
import { explain, KNOWN_DIFFERENCES } from './known-differences.ts';
import { type Script, Session, type TargetBroker } from './session.ts';
import { RELEASES, type Setup, SETUPS, type Target } from './setups.ts';

type Answers = Session['answers'];

const SCRIPTS = SETUPS.flatMap((setup) =>
  Object.entries(setup.scripts).map(([name, script]) => [name, script, setup] as const),
);

async function run(script: Script, brokers: readonly TargetBroker[], { user }: Setup): Promise<Answers> {
  const session = new Session(brokers, user);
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
  /** By setup: Odradek, then each release. */
  const targets = new Map<Setup, Target[]>(SETUPS.map((setup) => [setup, []]));
  /** By script: the answers of each of those. */
  const runs = new Map<Script, Promise<Answers[]>>();

  /** Runs a script on first use, so that any test can be run alone. */
  function answersTo(script: Script, setup: Setup) {
    if (!runs.has(script))
      runs.set(script, Promise.all(targets.get(setup).map(({ brokers }) => run(script, brokers, setup))));
    return runs.get(script);
  }

  async function allAnswers() {
    const all = [];
    for (const [, script, setup] of SCRIPTS) all.push(await answersTo(script, setup));
    return all;
  }

  beforeAll(async () => {
    for (const [setup, started] of targets) {
      started.push(await setup.startOdradek());
      for (const version of RELEASES) started.push(await setup.startKafka(version));
    }
  });
  afterAll(() => Promise.all([...targets.values()].flat().map((target) => target.close())));

  it.each(SCRIPTS)('get the same answers in the script %s', async (_, script, setup) => {
    const unexplained = differences(await answersTo(script, setup))
      .filter(({ known }) => !known)
      .map(
        ({ step, path, ours, theirs, release }) =>
          `${step}: ${path} is ${ours}, in Kafka ${release} ${theirs}`,
      );
    expect(unexplained).toEqual([]);
  });

  it('cover every API that Odradek serves', async () => {
    const [odradek] = targets.get(SETUPS[0]);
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
