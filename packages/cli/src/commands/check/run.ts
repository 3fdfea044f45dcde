import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { inspect } from 'node:util';
import { check, type CheckResult } from '@odradek/cluster';
import { messageOf, UserError } from '@odradek/platform';
import { notify, report } from '../admin/common/output.ts';
import { UsageError } from '../admin/common/usage.ts';
import { readStartOptions } from '../cluster/start-options.ts';
import { hideSecretArguments } from '../hide-arguments.ts';
import type { CheckFlags } from './flags.ts';
import { formatJUnit } from './junit.ts';
import { readRecordsFile } from './records-file.ts';
import { repeatCommand } from './repeat.ts';

const EXIT_CODES = { pass: 0, fail: 1, undecided: 3 };

async function writeReport(path: string, write: () => Promise<void>): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await write();
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}

async function runAndReport(command: readonly string[], flags: CheckFlags): Promise<CheckResult['verdict']> {
  const { input, output, match, inputId, expect, seed, failFast, junit } = flags;
  // An earlier run's report must not pass for this one's.
  if (junit !== undefined) await writeReport(junit, () => rm(junit, { force: true }));
  const result = await check({
    ...{ command, input, output, match, inputId, expect, seed, failFast },
    timeoutMs: flags.timeout && flags.timeout * 1000,
    records:
      flags.records === undefined ? undefined : await readRecordsFile(flags.records, flags.fromJson === true),
    cluster: await readStartOptions(flags, {}),
    onProgress: notify,
    onOutput: flags.verbose && ((line) => notify(`| ${line}`)),
  });
  const repeat = repeatCommand([
    ...(seed === undefined ? ['--seed', String(result.seed)] : []),
    ...process.argv.slice(3),
  ]);
  const advice = ['To repeat these faults in this order (timing is not replayed):', `  ${repeat}`];
  await report(flags, { ...result, repeat }, ['', ...result.report.split('\n'), '', ...advice]);
  if (junit !== undefined)
    await writeReport(junit, () => writeFile(junit, formatJUnit(result, advice.join('\n'))));
  return result.verdict;
}

/** Exit code 1 means a finding here, so no failure of the check itself may end with it. */
export async function run(command: readonly string[], flags: CheckFlags): Promise<void> {
  hideSecretArguments('check');
  if (flags.fromJson && flags.records === undefined) throw new UsageError('--from-json needs --records');
  if (flags.name !== undefined) throw new UsageError("--name cannot be used: a check's cluster is its own");
  try {
    process.exitCode = EXIT_CODES[await runAndReport(command, flags)];
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const [first, ...further] = (error instanceof UserError ? error.message : inspect(error)).split('\n');
    notify(`odradek: ${String(first)}`, further);
    process.exitCode = EXIT_CODES.undecided;
  }
}
