import { HANDLERS, NAME_KINDS, OPEN_TO_ALL, type Rule } from '@odradek/broker';
import type { Api } from '@odradek/protocol';
import { table } from './markdown.ts';

const NOUNS = { Topic: 'topic', Group: 'group', TransactionalId: 'transactional id', Cluster: 'cluster' };

function describeRule(api: Api, rule: Rule): string {
  const noun = NOUNS[rule.on];
  const alternative = rule.orOnCluster ? ` or ${rule.orOnCluster} on the cluster` : '';
  if (rule.isListing) return `${rule.needs} on a ${noun}${alternative}, to see it listed`;
  const { names } = api.request.layout(api.maxVersion);
  const isSingle = rule.on === 'Cluster' || names.map(({ kind }) => kind).includes(NAME_KINDS[rule.on]);
  if (!rule.askedByHandler) return `${rule.needs} on ${isSingle ? 'the' : 'each'} ${noun}${alternative}`;
  return `${rule.needs} on ${rule.on === 'Cluster' ? 'the' : 'a'} ${noun}${alternative}, ${rule.askedByHandler}`;
}

/** APIs that need the same share a row. */
export function aclTables(): Record<string, string> {
  const namesByNeeds = new Map<string, string[]>();
  for (const { api, authorization } of HANDLERS.toSorted((left, right) => left.api.key - right.api.key)) {
    const needs =
      authorization === OPEN_TO_ALL
        ? 'Nothing'
        : authorization.map((rule) => describeRule(api, rule)).join('; ');
    namesByNeeds.set(needs, [...(namesByNeeds.get(needs) ?? []), api.name]);
  }
  const rows = Array.from(namesByNeeds, ([needs, names]) => [names.join(', '), needs]);
  return { 'acl-rules': table(['API', 'Needs'], rows) };
}
