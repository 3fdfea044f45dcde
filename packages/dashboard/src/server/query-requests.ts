import * as v from 'valibot';

const WHOLE = 'must be a whole number, 0 or more';
export const wholeNumber = v.pipe(v.number(WHOLE), v.safeInteger(WHOLE), v.minValue(0, WHOLE));

export const QUERY_SCHEMAS = {
  groups: v.object({}),
  transactions: v.object({}),
  znode: v.object({ path: v.string() }),
  records: v.object({ topic: v.string(), partition: v.optional(wholeNumber) }),
};
