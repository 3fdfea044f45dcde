import * as v from 'valibot';

const WHOLE = 'must be a whole number, 0 or more';
export const wholeNumber = v.pipe(v.number(WHOLE), v.safeInteger(WHOLE), v.minValue(0, WHOLE));
const index = v.optional(wholeNumber);
const search = v.optional(v.string());
const flag = v.optional(v.boolean());
const from = v.union([
  v.literal('start'),
  v.object({ offset: wholeNumber }),
  v.object({ timeMs: wholeNumber }),
]);

export const QUERY_SCHEMAS = {
  readings: v.object({}),
  groups: v.object({ search, first: index }),
  group: v.object({ groupId: v.string(), search, firstMember: index, firstPartition: index }),
  transactions: v.object({}),
  znode: v.object({ path: v.string(), isWhole: flag }),
  records: v.object({ topic: v.string(), partition: index, from: v.optional(from), search, isHex: flag }),
  record: v.object({ topic: v.string(), partition: wholeNumber, offset: wholeNumber, isHex: flag }),
};
