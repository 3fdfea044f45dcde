import { printable } from '@odradek/platform';
import type { CheckFinding, CheckResult } from '../check-api.ts';
import { counted } from './verdict.ts';

const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

export function formatFinding({ summary, record, story, cause, remedy }: CheckFinding): string[] {
  return [
    record === undefined ? `${summary}:` : `${summary}, such as ${record}:`,
    ...indent(story),
    ...(cause === undefined ? [] : [`Cause: ${cause}`]),
    `Usual fix: ${remedy}`,
  ].map(printable);
}

export function formatReport(result: Omit<CheckResult, 'report'>): string {
  const { verdict, reason, expect, recordCount, faults, findings, output, durationMs } = result;
  const extent = `${counted(recordCount, 'record')} and ${counted(faults.length, 'fault')} in ${Math.round(durationMs / 1000)} s`;
  const heading = { pass: `PASS: ${expect} held`, fail: `FAIL: not ${expect}`, undecided: 'UNDECIDED' }[
    verdict
  ];
  const needsOutput =
    verdict === 'undecided' || findings.some(({ kind }) => kind === 'stuck' || kind === 'crashing');
  const blocks = [
    [`${heading}, after ${extent}.`, ...(reason === undefined ? [] : [printable(reason)])],
    ...findings.map(formatFinding),
    ...(needsOutput && output.length > 0
      ? [["The application's last lines:", ...indent(output).map(printable)]]
      : []),
  ];
  return blocks.map((lines) => lines.join('\n')).join('\n\n');
}
