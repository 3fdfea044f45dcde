/** What a terminal obeys, what ends a line in some reader, and what reorders the text around it. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that shows `text`, whoever chose it. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}

/** For text whose line breaks are its own. JSON keeps its value, since only its strings can hold the rest. */
export function printableLines(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\n' ? character : escape(character)));
}
