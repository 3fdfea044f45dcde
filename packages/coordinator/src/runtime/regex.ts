// Clients send regular expressions in RE2's syntax. Unlike JavaScript's, they match in time linear in the text.
import { ErrorCode, KafkaError, lazyLibrary } from '@odradek/protocol';
import type * as Re2 from 're2js';

const MAX_SOURCE_LENGTH = 8192;
/** A match takes up to this many steps for each character. */
const MAX_PROGRAM_SIZE = 20_000;
/** Bounds the compiler's work, which comes before the program can be measured. */
const MAX_UNROLLED_LENGTH = 500_000;
/** RE2's own limit, for nested counts too. */
const MAX_REPEATS = 1000;
/** To ignore case in a range of Unicode, the compiler visits each of its characters. */
const MAX_FOLDED_RANGES = 16;

const re2 = lazyLibrary('re2js') as () => typeof Re2;

export interface Regex {
  /** Whether the whole text matches. */
  matches(text: string): boolean;
  readonly stepsPerCharacter: number;
}

/** Throws INVALID_REGULAR_EXPRESSION, with a message that names the request's field. */
export function compileRegex(source: string, fieldName: string): Regex {
  const invalid = (reason: string): KafkaError =>
    new KafkaError(
      ErrorCode.INVALID_REGULAR_EXPRESSION,
      `${fieldName} \`${source.slice(0, 1000)}\` is not a valid regular expression: ${reason}.`,
    );
  if (isSlowToCompile(source)) throw invalid('expression too large');
  const { RE2JS, RE2JSSyntaxException } = re2();
  let pattern: Re2.RE2JS;
  try {
    pattern = RE2JS.compile(source);
  } catch (error) {
    throw error instanceof RE2JSSyntaxException ? invalid(error.getDescription()) : error;
  }
  const stepsPerCharacter = pattern.programSize();
  if (stepsPerCharacter > MAX_PROGRAM_SIZE) throw invalid('expression too large');
  return { matches: (text) => pattern.matches(text), stepsPerCharacter };
}

function isSlowToCompile(source: string): boolean {
  if (source.length > MAX_SOURCE_LENGTH || source.length * mostRepeats(source) > MAX_UNROLLED_LENGTH)
    return true;
  const ignoresCase = /\(\?[msU]*i/.test(source);
  return ignoresCase && (source.match(/-(\\x\{|\\?[\u0100-\uffff])/g)?.length ?? 0) > MAX_FOLDED_RANGES;
}

/** At least as often as counts such as {2,5} can repeat any part of the expression. */
function mostRepeats(source: string): number {
  let product = 1;
  for (const [, least, most = least] of source.matchAll(/\{(\d+)(?:,(\d+)?)?\}/g)) {
    product = Math.min(product * Math.max(Number(most), 1), MAX_REPEATS);
  }
  return product;
}
