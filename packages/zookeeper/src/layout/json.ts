export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isInteger(value: unknown): value is number {
  return Number.isSafeInteger(value);
}

export function isCount(value: unknown): value is number {
  return isInteger(value) && value >= 0;
}

export function isIntegerList(value: unknown): value is number[] {
  return Array.isArray(value) && value.every(isInteger);
}

/** Anyone can write a znode. What is not a JSON object reads as one with no fields. */
export function parseFields(data: Buffer): Fields {
  try {
    const value: unknown = JSON.parse(data.toString());
    return isFields(value) ? value : {};
  } catch {
    return {};
  }
}
