// Where a message names transactional ids, groups, topics and partitions. Kafka's schemas use the same few words for
// them throughout, so each API's schema is its statement, which ACLs, injected faults and the request trace all read.
import type { FieldSpec, Shape } from './fields.ts';

/** What one part of a message is about, with the names of the parts that enclose it. */
export interface Names {
  readonly transactionalId?: string;
  readonly group?: string;
  readonly topic?: string;
  /** In the versions that have one. It may stand in for `topic`. */
  readonly topicId?: string;
  readonly partition?: number;
}

export type NameKind = keyof Names;

/** Of a struct, or of an item in a list of plain names. */
export interface Layout {
  /** `field` is undefined where the item is itself the name. */
  readonly names: readonly { readonly kind: NameKind; readonly field?: string }[];
  readonly lists: readonly { readonly field: string; readonly item: Layout }[];
  /** Named here or further in. */
  readonly kinds: ReadonlySet<NameKind>;
}

export type Struct = Readonly<Record<string, unknown>>;

const FIELD_NAMES: readonly (readonly [NameKind, FieldSpec['type']['kind'], RegExp])[] = [
  ['transactionalId', 'string', /transactionalIds?$/i],
  ['group', 'string', /^(groupIds?|groups|groupsNames)$/],
  ['topic', 'string', /^topic$|topicNames?$/i],
  ['topicId', 'uuid', /^topicId$/],
  ['partition', 'int32', /^(index|partition(s|Id|Index|Indexes)?)$/],
];
/** These name what the request is not about. The partitions of a streams task are no topic's. */
const PASSED_OVER = /^(forgottenTopicsData|assignments|partitionsByUserEndpoint|\w+Tasks|task\w*Offsets)$/;

export function layoutOf(shape: Shape, version: number, listName = ''): Layout {
  // A bare `name` is a topic's in a list of topics, or of results.
  const isTopic = /topic|^(responses|results)$/i.test(listName);
  const names: Layout['names'][number][] = [];
  const lists: Layout['lists'][number][] = [];
  for (const [field, { spec }] of Object.entries(shape)) {
    if (version < spec.sinceVersion || version > spec.untilVersion || PASSED_OVER.test(field)) continue;
    const { type } = spec.type.kind === 'array' ? spec.type.element : spec;
    const word = isTopic && field === 'name' ? 'topic' : field;
    const kind = FIELD_NAMES.find(([, typeName, words]) => typeName === type.kind && words.test(word))?.[0];
    if (type === spec.type) {
      if (kind) names.push({ kind, field });
    } else if (kind) lists.push({ field, item: { names: [{ kind }], lists: [], kinds: new Set([kind]) } });
    else if (type.kind === 'struct') lists.push({ field, item: layoutOf(type.shape, version, field) });
  }
  const kinds = new Set([...names.map(({ kind }) => kind), ...lists.flatMap(({ item }) => [...item.kinds])]);
  return { names, lists: lists.filter(({ item }) => item.kinds.size > 0), kinds };
}

export function namesOf(layout: Layout, part: unknown, outer?: Names): Names {
  const names: Record<string, unknown> = { ...outer };
  for (const { kind, field } of layout.names)
    names[kind] = (field === undefined ? part : (part as Struct)[field]) ?? undefined;
  return names;
}

export const itemsOf = (part: unknown, field: string): readonly unknown[] =>
  ((part as Struct)[field] ?? []) as readonly unknown[];

export const mentions = ({ kinds }: Layout, kind: NameKind): boolean =>
  kinds.has(kind) || (kind === 'topic' && kinds.has('topicId'));

/** Parts a message in two of the same form, by asking about each part that names a `kind`. An empty side is absent. */
export function splitMessage<Part>(
  layout: Layout,
  part: Part,
  kind: NameKind,
  isPicked: (names: Names) => boolean,
  outer?: Names,
): { picked?: Part; rest?: Part } {
  const names = namesOf(layout, part, outer);
  if (kind in names || (kind === 'topic' && 'topicId' in names))
    return isPicked(names) ? { picked: part } : { rest: part };
  const picked: Record<string, unknown[]> = {};
  const rest: Record<string, unknown[]> = {};
  for (const { field, item } of layout.lists) {
    if (!mentions(item, kind)) continue;
    const halves = itemsOf(part, field).map((each) => splitMessage(item, each, kind, isPicked, names));
    picked[field] = halves.map((half) => half.picked).filter((each) => each !== undefined);
    rest[field] = halves.map((half) => half.rest).filter((each) => each !== undefined);
  }
  const isEmpty = (side: typeof rest): boolean => Object.values(side).every(({ length }) => length === 0);
  if (isEmpty(picked)) return { rest: part };
  return isEmpty(rest) ? { picked: part } : { picked: { ...part, ...picked }, rest: { ...part, ...rest } };
}

export function emptied<Part>(layout: Layout, part: Part): Part {
  return { ...part, ...Object.fromEntries(layout.lists.map(({ field }) => [field, []])) };
}

/** Adds the lists of `second` to those of `first`. A topic or a group that both have is listed once. */
export function joinMessages<Part>(layout: Layout, first: Part, second: Part): Part {
  const lists = layout.lists.map(({ field, item }) => {
    const items = [...itemsOf(first, field)];
    const keyOf = (each: unknown): string => JSON.stringify(namesOf(item, each));
    const indexes = new Map(items.map((each, index) => [keyOf(each), index]));
    for (const each of itemsOf(second, field)) {
      const index = item.names.length > 0 && item.lists.length > 0 ? indexes.get(keyOf(each)) : undefined;
      if (index === undefined) items.push(each);
      else items[index] = joinMessages(item, items[index], each);
    }
    return [field, items] as const;
  });
  return { ...first, ...Object.fromEntries(lists) };
}
