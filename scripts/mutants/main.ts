import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { messageOf } from '@odradek/platform';
import { hasTransactions } from '@odradek/simulator';
import { program } from 'commander';
import type { Plugin } from 'esbuild';
import { bundleSimulator, ROOT } from '../simulate/bundle.ts';
import { runInJobs, type SeedSummary } from '../simulate/jobs.ts';
import { type Mutant, MUTANTS } from './mutants.ts';

/** A mutant that this many seeds do not catch has survived. */
const MAX_SEEDS = 600;
const MAX_REASON_LENGTH = 150;

/** The fault goes into a scratch bundle. The source on disk is never changed. */
function mutation({ file, edits }: Mutant): Plugin {
  const path = join(ROOT, 'packages', file);
  let contents = readFileSync(path, 'utf8');
  for (const [text, replacement] of edits) {
    const parts = contents.split(text);
    if (parts.length !== 2)
      throw new Error(`it no longer applies: ${file} has "${text}" ${parts.length - 1} times`);
    contents = parts.join(replacement);
  }
  return {
    name: 'mutation',
    setup: (build) =>
      build.onLoad({ filter: /\.ts$/ }, (loaded) =>
        loaded.path === path ? { contents, loader: 'ts' } : undefined,
      ),
  };
}

/** Only a checker's verdict counts, not an assertion in the broker itself. Throws if the mutant survives. */
async function hunt(mutant: Mutant): Promise<string> {
  const script = await bundleSimulator(`mutant-${MUTANTS.indexOf(mutant)}`, [mutation(mutant)]);
  const catches: SeedSummary[] = [];
  function* seeds(): Generator<number> {
    for (let seed = 1, count = 0; count < MAX_SEEDS && catches.length === 0; seed++) {
      if (hasTransactions(seed) !== mutant.name.startsWith('transactions:')) continue;
      count++;
      yield seed;
    }
  }
  await runInJobs(script, seeds(), 1, (summary) => {
    if (summary.failure?.startsWith('Violation') && (mutant.verdict?.test(summary.failure) ?? true))
      catches.push(summary);
  });
  const [caught] = catches;
  if (!caught) throw new Error(`it survived ${MAX_SEEDS} seeds`);
  const reason = caught.failure?.split('\n')[0]?.slice(0, MAX_REASON_LENGTH);
  return `  ${reason ?? ''}\n  replay: node ${relative(ROOT, script)} --seed ${caught.seed}`;
}

const [filter = ''] = program
  .name('npm run mutants --')
  .description("Puts deliberate faults into the broker, and shows that the simulator's checkers catch each.")
  .argument('[name]', 'only the mutants whose names contain this')
  .parse().args;
const waiting = MUTANTS.filter(({ name }) => name.includes(filter));
const total = waiting.length;
if (total === 0) program.error(`No mutant has "${filter}" in its name`);

let caughtCount = 0;
async function work(): Promise<void> {
  for (let mutant = waiting.shift(); mutant; mutant = waiting.shift()) {
    try {
      console.log(`caught: ${mutant.name}\n${await hunt(mutant)}`);
      caughtCount++;
    } catch (error) {
      console.log(`NOT CAUGHT: ${mutant.name}: ${messageOf(error)}`);
    }
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, work));
console.log(`mutants: ${caughtCount} of ${total} caught`);
process.exitCode = caughtCount === total ? 0 : 1;
