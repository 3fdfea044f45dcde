import { ConfigResourceType } from '@odradek/protocol';

export const UNKNOWN_TOPIC_ID = 'BBBBBBBBBBBBBBBBBBBBBA';

const NAME_FIELDS =
  /^(topic|(source|repartitionSink)Topics|(subscribed)?topicNames?|groups(Names)?|groupIds?|.*transactionalIds?|coordinatorKeys)$/i;
const PATTERN_FIELDS = /^(subscribedTopicRegex|transactionalIdPattern)$/;
/** A prefix would change what is wrong with any other name, or make an internal topic an ordinary one. */
const ORDINARY_NAME = /^[a-z][\w.-]{0,200}$/i;

type Struct = Record<string, unknown>;

/** Copies a message, passing each struct and the name of the field that holds it through `change`. */
function mapStructs(value, change: (struct: Struct, field: string) => Struct, field = '') {
  if (Array.isArray(value)) return value.map((element) => mapStructs(element, change, field));
  if (value?.constructor !== Object) return value;
  const entries = Object.entries(value).map(([name, inner]) => [name, mapStructs(inner, change, name)]);
  return change(Object.fromEntries(entries), field);
}

function mapStrings(message, change: (text: string, name: string, struct: Struct, field: string) => string) {
  return mapStructs(message, (struct, field) => {
    const changed = (value, name: string) => {
      if (Array.isArray(value)) return value.map((element) => changed(element, name));
      return typeof value === 'string' ? change(value, name, struct, field) : value;
    };
    return Object.fromEntries(Object.entries(struct).map(([name, value]) => [name, changed(value, name)]));
  });
}

function isName(name: string, struct: Struct, field: string) {
  if (name === 'name') return /topic/i.test(field);
  if (name === 'key') return field === '';
  if (name === 'resourceName') return struct.resourceType !== ConfigResourceType.BROKER;
  return NAME_FIELDS.test(name);
}

/** Puts a prefix before the topics, groups and transactional ids of a request. */
export function withPrefix<T>(request: T, prefix: string): T {
  return mapStrings(request, (text, name, struct, field) => {
    if (PATTERN_FIELDS.test(name) && text !== '') return `${prefix}(?:${text})`;
    return isName(name, struct, field) && ORDINARY_NAME.test(text) ? prefix + text : text;
  });
}

export function withoutPrefix<T>(response: T, prefix: string): T {
  return mapStrings(response, (text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text));
}

/** Gives each topic that a request only names its id too, for the versions that take nothing else. */
export function withTopicIds<T>(request: T, ids: ReadonlyMap<string, string>): T {
  return mapStructs(request, (struct, field) =>
    /topic/i.test(field)
      ? { topicId: ids.get(String(struct.name ?? struct.topic)) ?? UNKNOWN_TOPIC_ID, ...struct }
      : struct,
  );
}
