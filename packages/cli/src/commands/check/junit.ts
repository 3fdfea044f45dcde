import { type CheckFinding, type CheckResult, formatFinding } from '@odradek/cluster';
import { printableLines } from '@odradek/platform';

const CLAIMS = {
  lost: 'no record is lost',
  repeated: 'no record is stored twice',
  'out-of-order': 'the records of a key keep their order',
  stuck: 'the application does not get stuck',
  crashing: 'the application does not keep crashing',
} satisfies Record<CheckFinding['kind'], string>;

/** XML cannot hold control characters, lone surrogates or the last two of the basic plane, even as references. */
const escape = (text: string): string =>
  printableLines(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** One test case for each claim. Only a check that ran to its end can pass any. */
export function formatJUnit(result: CheckResult, repeat: string): string {
  const { verdict, expect, findings, reason, durationMs } = result;
  const claims = Object.entries(CLAIMS).filter(([kind]) => kind !== 'repeated' || expect === 'exactly-once');
  const cases = claims.map(([kind, claim]) => {
    const finding = findings.find((each) => each.kind === kind);
    const unproven = `<${verdict === 'undecided' ? 'error' : 'skipped'} message="${escape(reason ?? '')}"/>`;
    const body = finding
      ? `<failure message="${escape(finding.summary)}">${escape([...formatFinding(finding), repeat].join('\n'))}</failure>`
      : reason === undefined
        ? ''
        : unproven;
    return `  <testcase classname="odradek.check" name="${claim}">${body}</testcase>`;
  });
  const errorCount = verdict === 'undecided' ? claims.length : 0;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuite name="odradek check" tests="${claims.length}" failures="${findings.length}" errors="${errorCount}" time="${durationMs / 1000}">`,
    ...cases,
    `  <system-out>${escape(`${result.report}\n\n${repeat}`)}</system-out>`,
    '</testsuite>\n',
  ].join('\n');
}
