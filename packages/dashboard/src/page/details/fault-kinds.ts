// What the form for a new fault offers. The table of operations checks the values, and says what is wrong with them.
import type { FaultChange } from '../../trace-messages.ts';

export interface FaultField {
  /** As the operation calls it. */
  readonly name: string;
  readonly label: string;
  /** What it means when it is left empty. */
  readonly placeholder?: string;
  readonly initial?: string;
  /** A name stays text, even if it is all digits. */
  readonly isName?: boolean;
  readonly suggestions?: readonly string[];
}

export interface FaultKind {
  readonly label: string;
  readonly operation: FaultChange['operation'];
  readonly fixed?: FaultChange['input'];
  readonly fields: readonly FaultField[];
}

export const COMMON_APIS = ['Produce', 'Fetch', 'Metadata', 'OffsetCommit', 'JoinGroup', 'EndTxn'];

const anyName = (name: string, label: string): FaultField => ({
  name,
  label,
  placeholder: 'any',
  isName: true,
});
const MATCH: readonly FaultField[] = [
  { ...anyName('api', 'API'), initial: 'Produce', suggestions: COMMON_APIS },
  anyName('topic', 'Topic'),
  anyName('group', 'Group'),
  anyName('clientId', 'Client id'),
  { name: 'broker', label: 'At broker', placeholder: 'any' },
  { name: 'count', label: 'How many', initial: '1', suggestions: ['unlimited'] },
  { name: 'probability', label: 'Probability', placeholder: '1' },
];
const ERROR: FaultField = {
  name: 'error',
  label: 'Error',
  initial: 'NOT_LEADER_OR_FOLLOWER',
  suggestions: [
    'NOT_LEADER_OR_FOLLOWER',
    'NOT_ENOUGH_REPLICAS',
    'REQUEST_TIMED_OUT',
    'REBALANCE_IN_PROGRESS',
  ],
};
const ENDS = ['brokers', 'zookeeper', 'clients'];
const LINK: readonly FaultField[] = [
  { name: 'from', label: 'Between', initial: '1', suggestions: ENDS },
  { name: 'to', label: 'And', initial: 'clients', suggestions: ENDS },
];
const DISK: readonly FaultField[] = [{ name: 'broker', label: 'Of broker', initial: '1' }];

const duration = (name: string): FaultField => ({ name, label: 'For how many ms', initial: '1000' });
const aimed = (action: string, label: string, ...settings: FaultField[]): FaultKind => ({
  label: `${action}: ${label}`,
  operation: 'inject',
  fixed: { action },
  fields: [...settings, ...MATCH],
});

export const FAULT_KINDS: readonly [FaultKind, ...FaultKind[]] = [
  aimed('dropResponse', 'do it, then hang up'),
  aimed('disconnect', 'hang up instead'),
  aimed('error', 'fail it', ERROR),
  aimed('errorAfter', 'do it, then fail it', ERROR),
  aimed('delay', 'answer late', duration('delayMs')),
  aimed('hold', 'wait until cleared'),
  aimed('throttle', 'slow the client', duration('throttleMs')),
  aimed('kill', 'do it, then die'),
  { label: 'Cut a link', operation: 'cut', fields: LINK },
  {
    label: 'Slow a link',
    operation: 'addLatency',
    fields: [...LINK, { name: 'latencyMs', label: 'By how many ms', initial: '100' }],
  },
  { label: 'Break a disk', operation: 'failLogDirectory', fixed: { mode: 'broken' }, fields: DISK },
  { label: 'Fill a disk', operation: 'failLogDirectory', fixed: { mode: 'full' }, fields: DISK },
];

/** `typed` holds the fields that were edited, by name. */
export function toChange(
  { operation, fixed, fields }: FaultKind,
  typed: Readonly<Record<string, string>>,
): FaultChange {
  const entries = fields.flatMap(({ name, initial = '', isName }) => {
    const text = (typed[name] ?? initial).trim();
    return text === ''
      ? []
      : [[name, isName || !Number.isFinite(Number(text)) ? text : Number(text)] as const];
  });
  return { operation, input: { ...fixed, ...Object.fromEntries(entries) } };
}
