import { splitAssignment, UsageError } from './usage.ts';

const ESCAPES: Readonly<Record<string, string>> = {
  '\\t': '\t',
  '\\n': '\n',
  '\\r': '\r',
  '\\0': '\0',
  '\\\\': '\\',
};

type Defaults = Readonly<Record<string, string | boolean | null>>;
export type Properties<D extends Defaults> = {
  readonly [Key in keyof D]: D[Key] extends boolean ? boolean : string | (D[Key] & null);
};

/** Applies --property flags to `defaults`, which names the keys. A shell makes a tab hard to type, so `\t` is one. */
export function parseProperties<D extends Defaults>(
  assignments: readonly string[],
  defaults: D,
): Properties<D> {
  const properties: Record<string, string | boolean | null> = { ...defaults };
  for (const assignment of assignments) {
    const [key, value] = splitAssignment(assignment, '--property');
    if (!Object.hasOwn(defaults, key)) {
      throw new UsageError(`"${key}" is not a property. These are: ${Object.keys(defaults).join(', ')}`);
    }
    if (typeof defaults[key] !== 'boolean')
      properties[key] = value.replaceAll(/\\[tnr0\\]/g, (escape) => ESCAPES[escape] ?? escape);
    else if (/^(true|false)$/i.test(value)) properties[key] = value.toLowerCase() === 'true';
    else throw new UsageError(`${key} must be true or false, not "${value}"`);
  }
  return properties as Properties<D>;
}
