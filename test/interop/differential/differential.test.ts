import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { lacks } from '../../support/requirements.ts';
import { compareFields } from './fields.ts';
import { explain, KNOWN_DIFFERENCES } from './known-differences.ts';
import { type Script, SERVED_APIS, Session, versionsOf } from './session.ts';
import { type Setup, SETUPS, type Target } from './setups.ts';

const SCRIPTS = SETUPS.flatMap((setup) =>
  Object.entries(setup.scripts).map(([name, script]) => [name, script, setup] as const),
);

async function run(script: Script, { brokers }: Target, { user, prefix, sessionClass = Session }: Setup) {
  const session = new sessionClass(brokers, user, prefix);
  await session.open();
  await script(session);
  return session;
}

function differences([odradek, kafka]: Session[]) {
  return [...new Set([...odradek.answers.keys(), ...kafka.answers.keys()])].flatMap((step) =>
    compareFields(odradek.answers.get(step) ?? {}, kafka.answers.get(step) ?? {}).map((difference) => ({
      ...difference,
      step,
      known: explain(step, difference),
    })),
  );
}

// Clusters start and scripts run on first use, so that a test that is run alone pays for nothing else.
describe.skipIf(lacks('java'))(
  'the same requests to Odradek and to Apache Kafka',
  { timeout: 400_000 },
  () => {
    const targets = new Map<Setup, Promise<Target>[]>();
    const runs = new Map<Script, Promise<Session[]>>();

    function sessionsOf(script: Script, setup: Setup) {
      if (!targets.has(setup)) targets.set(setup, [setup.startOdradek(), setup.startKafka()]);
      if (!runs.has(script))
        runs.set(
          script,
          Promise.all(targets.get(setup).map(async (target) => run(script, await target, setup))),
        );
      return runs.get(script);
    }

    async function allSessions() {
      const all: Session[][] = [];
      for (const [, script, setup] of SCRIPTS) all.push(await sessionsOf(script, setup));
      return all;
    }

    afterAll(() =>
      Promise.allSettled([...targets.values()].flat().map(async (target) => (await target).close())),
    );

    it.each(SCRIPTS)('get the same answers in the script %s', async (_, script, setup) => {
      const unexplained = differences(await sessionsOf(script, setup))
        .filter(({ known }) => !known)
        .map(({ step, path, ours, theirs }) => `${step}: ${path} is ${ours}, in Kafka ${theirs}`);
      expect(unexplained).toEqual([]);
    });

    it('cover every version of every API that Odradek serves', async () => {
      const served = SERVED_APIS.flatMap((api) =>
        versionsOf(api, api.minVersion).map((version) => `${api.name} v${version}`),
      );
      const asked = new Set((await allSessions()).flatMap(([odradek]) => [...odradek.asked]));
      expect(served.filter((version) => !asked.has(version))).toEqual([]);
    });

    it('show every known difference, so that none is listed that has gone', async () => {
      const seen = new Set((await allSessions()).flatMap(differences).map(({ known }) => known));
      expect(KNOWN_DIFFERENCES.filter((known) => !seen.has(known))).toEqual([]);
    });
  },
);

it('docs/differences.md has a row for each known difference in an answer, and for no other', () => {
  const page = readFileSync(new URL('../../../docs/differences.md', import.meta.url), 'utf8');
  const section = page.split(/^## /m).find((text) => text.startsWith('Answers'));
  const subjects = [...section.matchAll(/^\| (.+?) +\|/gm)].map(([, subject]) => subject).slice(2);
  expect(new Set(subjects)).toEqual(new Set(KNOWN_DIFFERENCES.map(({ subject }) => subject)));
});
