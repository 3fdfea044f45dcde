// Turns the fields of an operation's input into flags and arguments, and what was typed back into that input.
import { resolve } from 'node:path';
import { Argument, type CommandUnknownOpts, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { flagName } from '../admin/common/usage.ts';
import { collectOverride } from '../cluster/arguments.ts';
import type { View } from './views.ts';

/** As much of JSON Schema as the table of operations uses. */
export interface JsonSchema {
  readonly type?: string;
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly const?: unknown;
  readonly anyOf?: readonly JsonSchema[];
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
}

type Kind = 'switch' | 'number' | 'text' | 'pairs' | 'json';

function alternativesOf(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf?.flatMap(alternativesOf) ?? [schema];
}

function kindOf({ type, properties, const: only }: JsonSchema): Kind {
  const name = type ?? typeof only;
  if (name === 'boolean') return 'switch';
  if (name === 'integer' || name === 'number') return 'number';
  if (name === 'object' && !properties) return 'pairs';
  return name === 'object' || name === 'array' ? 'json' : 'text';
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Expected JSON.');
  }
}

/** It only converts. What does not fit stays text, for the operation's own check to refuse. */
function parserFor(kinds: readonly Kind[]): (text: string, earlier?: unknown) => unknown {
  if (kinds.includes('json')) return parseJson;
  if (kinds.includes('pairs'))
    return (text, earlier) => collectOverride(text, earlier as Record<string, string>);
  return (text) => (kinds.includes('number') && /^-?(\d+|\d*\.\d+)$/.test(text) ? Number(text) : text);
}

const PLACEHOLDERS: Record<Kind, string> = {
  switch: '',
  number: 'number',
  text: 'text',
  pairs: 'key=value',
  json: 'json',
};

/** The table's descriptions are Markdown sentences, and name fields as the library does. */
export function toHelp(sentence: string, flags: readonly string[] = []): string {
  return sentence.replaceAll(/`([^`]*)`/g, (_, word: string) =>
    flags.includes(word) ? flagName(word) : word,
  );
}

export interface Fields {
  /** The input that was typed. */
  read(): Record<string, unknown>;
  /** Rewords a message about the input, so that it names what was typed. */
  reword(message: string): string;
}

/** The fields in `positional` become arguments, in that order, and the others flags. */
export function addFields(
  command: CommandUnknownOpts,
  input: JsonSchema,
  { positional = [], paths = [] }: Pick<View, 'positional' | 'paths'>,
): Fields {
  const { properties = {}, required = [] } = input;
  const flags = Object.keys(properties).filter((key) => !positional.includes(key));
  const nameOf = (key: string): string =>
    flags.includes(key) ? flagName(key) : `<${flagName(key).slice(2)}>`;

  for (const key of [...positional, ...flags]) {
    const schema = properties[key] ?? {};
    const alternatives = alternativesOf(schema);
    const kinds = [...new Set(alternatives.map(kindOf))];
    const choices = schema.enum && `One of ${schema.enum.join(', ')}.`;
    const help = [
      toHelp(schema.description ?? '', flags),
      choices,
      kinds.includes('pairs') && 'May be repeated.',
    ]
      .filter(Boolean)
      .join(' ');
    const placeholder = kinds
      .map((kind) => PLACEHOLDERS[kind])
      .filter(Boolean)
      .join('|');
    const parse = paths.includes(key) ? (path: string): unknown => resolve(path) : parserFor(kinds);
    const isRequired = required.includes(key);
    if (!flags.includes(key)) {
      const name = flagName(key).slice(2);
      command.addArgument(new Argument(isRequired ? `<${name}>` : `[${name}]`, help).argParser(parse));
    } else if (placeholder === '') {
      command.addOption(new Option(flagName(key), help));
      command.addOption(
        new Option(flagName(key).replace('--', '--no-')).hideHelp(!help.includes('Default: true')),
      );
    } else {
      const value = kinds.includes('switch') ? `[${placeholder}]` : `<${placeholder}>`;
      command.addOption(
        new Option(`${flagName(key)} ${value}`, help).argParser(parse).makeOptionMandatory(isRequired),
      );
    }
  }

  return {
    read() {
      const entries = [
        ...positional.map((key, index): [string, unknown] => [key, command.processedArgs[index]]),
        ...flags.map((key): [string, unknown] => [key, command.getOptionValue(key)]),
      ];
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    },
    // A field's name may be a plain word too, so it is replaced only as the subject, or if it is of several words.
    reword: (message) =>
      message.replaceAll(/^(?:\w+\.)?(\w+)(?= must|[.[])|\b[a-z]+[A-Z]\w*/g, (whole, subject?: string) =>
        Object.hasOwn(properties, subject ?? whole) ? nameOf(subject ?? whole) : whole,
      ),
  };
}
