// What it means for a request to match: the same for a fault, in a broker, and for a filter on the trace.
import type { Names } from '@odradek/protocol';
import type { RequestMatch } from '../api.ts';

export interface Aim extends RequestMatch {
  readonly broker?: number;
}

/** They watch a cluster or work on it, and are not what a user is testing. */
const OWN_CLIENT_IDS = ['odradek-cli', 'odradek-dashboard', 'odradek-check'];

/** From the finest to the widest. */
export const AIMED_KINDS = ['partition', 'topic', 'group', 'transactionalId'] as const;

export function matchesHeader(aim: Aim, broker: number, api: string, clientId: string): boolean {
  if ((aim.api ?? api) !== api || (aim.broker ?? broker) !== broker) return false;
  if (aim.clientId !== undefined) return aim.clientId === clientId;
  return aim.ownClients === true || !OWN_CLIENT_IDS.includes(clientId);
}

/** Tells which parts of a request match. Undefined if the whole of it does, whatever it names. */
export function partMatcher(aim: Aim, clientId: string): ((names: Names) => boolean) | undefined {
  const { prefix = '' } = aim;
  const needsPrefix = !clientId.startsWith(prefix);
  const kinds = AIMED_KINDS.filter((kind) => aim[kind] !== undefined);
  if (kinds.length === 0 && !needsPrefix) return undefined;
  return (names) =>
    kinds.every((kind) => names[kind] === aim[kind]) &&
    (!needsPrefix ||
      [names.topic, names.group, names.transactionalId].some((name) => name?.startsWith(prefix)));
}
