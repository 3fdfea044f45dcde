// Checks every form of every application under many seeds, and prints a line for each check and a tally.
//   npx tsx test/interop/check/all-seeds.ts [--first 1] [--last 20] [--jobs 4] [--only REGEX]
import { parseArgs } from 'node:util';
import { check } from '@odradek/cluster';
import { CLIENTS, FORMS } from './forms.ts';

const { values } = parseArgs({
  options: {
    first: { type: 'string', default: '1' },
    last: { type: 'string', default: '20' },
    jobs: { type: 'string', default: '4' },
    only: { type: 'string', default: '' },
  },
});

const commands = {};
for (const [client, prepare] of Object.entries(CLIENTS)) commands[client] = await prepare();

const queue = [];
for (let seed = Number(values.first); seed <= Number(values.last); seed++) {
  for (const client of Object.keys(CLIENTS))
    for (const form of Object.keys(FORMS)) queue.push({ seed, client, form, name: `${client} ${form}` });
}
const wanted = queue.filter(({ name }) => new RegExp(values.only).test(name));

const tally = {};
async function work() {
  for (let job = wanted.shift(); job; job = wanted.shift()) {
    const { seed, client, form, name } = job;
    const { options, cause } = FORMS[form];
    const command = [...commands[client], form];
    // Several share the machine, so each gets longer than the default.
    const result = await check({ ...options, command, seed, failFast: Boolean(cause), timeoutMs: 240_000 });
    const isRight = result.verdict === (cause ? 'fail' : 'pass');
    const isNamed = result.findings.some((it) => cause?.test(it.cause ?? ''));
    tally[name] ??= { right: 0, wrong: 0, 'planted cause named': 0 };
    tally[name][isRight ? 'right' : 'wrong']++;
    if (isNamed) tally[name]['planted cause named']++;
    const outcome = `${result.verdict} in ${result.durationMs} ms`;
    console.log(`${isRight ? 'right' : 'WRONG'} ${name}, seed ${seed}: ${outcome}`);
    if (!isRight || (cause && !isNamed)) console.log(result.faults, result.report);
  }
}
await Promise.all(Array.from({ length: Number(values.jobs) }, work));
console.table(tally);
