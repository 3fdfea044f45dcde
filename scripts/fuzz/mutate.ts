import type { Dice } from './dice.ts';

/** Where lengths, counts and offsets go wrong: fixed-width integers and varints at their edges. */
const EDGES = [
  ...['00', '01', '7f', '80', 'ff', '7fff', '8000', 'ffff', '00000000', '7fffffff', '80000000', 'ffffffff'],
  ...['7fffffffffffffff', '8000000000000000', 'ffffffffffffffff', '0020000000000001'],
  ...['feffffff0f', 'ffffffff7f', 'feffffffffffffffff01', 'ffffffffffffffffff7f'],
];
const NUMBERS = [0, 1, -1, 7, 0.5, 2 ** 31 - 1, 2 ** 31, 2 ** 53, 1e30];
const JSON_VALUES: unknown[] = [...NUMBERS, null, true, '', 'x', [], [[]], {}, { toString: 0 }, undefined];

function spliced(bytes: Buffer, start: number, removedBytes: number, inserted: Buffer): Buffer {
  return Buffer.concat([bytes.subarray(0, start), inserted, bytes.subarray(start + removedBytes)]);
}

function mutateOnce(dice: Dice, bytes: Buffer): Buffer {
  const at = dice.below(bytes.length);
  const edge = Buffer.from(dice.pick(EDGES), 'hex');
  const replaceByte = (byte: number): Buffer => spliced(bytes, at, 1, Buffer.of(byte));
  return dice.pick([
    () => replaceByte((bytes[at] ?? 0) ^ (1 << dice.below(8))),
    () => replaceByte((bytes[at] ?? 0) + dice.pick([-2, -1, 1, 2])),
    () => replaceByte(dice.below(256)),
    () => spliced(bytes, at, edge.length, edge),
    () => spliced(bytes, at, edge.length, edge),
    () => spliced(bytes, at, 1, edge),
    () => spliced(bytes, at, 1 + dice.below(8), Buffer.alloc(0)),
    () => spliced(bytes, at, 0, bytes.subarray(dice.below(bytes.length))),
    () => Buffer.from(bytes.subarray(0, at)),
  ])();
}

/** A copy with a few changes. */
export function mutateBytes(dice: Dice, bytes: Buffer): Buffer {
  const once = mutateOnce(dice, bytes);
  return dice.chance(0.3) ? mutateBytes(dice, once) : once;
}

/** A copy of a text in which one number is another. */
export function mutateNumber(dice: Dice, bytes: Buffer): Buffer {
  const numbers = [...bytes.toString('latin1').matchAll(/-?\d+/g)];
  if (numbers.length === 0) return mutateBytes(dice, bytes);
  const { index, 0: digits } = dice.pick(numbers);
  const number = dice.chance(0.5) ? dice.pick(NUMBERS) : Number(digits) + dice.pick([-9, -1, 1, 9]);
  return spliced(bytes, index, digits.length, Buffer.from(String(number)));
}

/** A copy in which one field, at any depth, is missing or holds something else. */
export function mutateJson(dice: Dice, value: object): object {
  const entries: [string, unknown][] = Object.entries(value);
  const [key, field] = dice.pick(entries);
  const canDescend = typeof field === 'object' && field !== null && Object.keys(field).length > 0;
  return {
    ...value,
    [key]: canDescend && dice.chance(0.5) ? mutateJson(dice, field) : dice.pick(JSON_VALUES),
  };
}
